// Which sources of outside text may be named in public. No network is asked, so this goes by the name alone.
import { parse } from 'tldts';

/** Subdomains that companies use for internal services, as in `jira.example.com`. */
const INTERNAL_LABEL =
  /(^|[.-])(internal|intranet|intra|int|corp|lan|local|priv|private|vpn|office|staging|stage|stg|qa|uat|prod|dev|test|admin|ci|git|gitlab|ghe|jira|confluence|jenkins|grafana|kibana|vault|artifactory|nexus)\d*([.-]|$)/;
/** Public domains whose subdomains stand for a private address or for one customer. */
const PRIVATE_DOMAIN =
  /^((ts|atlassian|azurewebsites|windows)\.net|(nip|sslip|ngrok)\.io|(amazonaws|sharepoint|ghe)\.com|.*\.arpa)$/;
/** Matches `acme-corp.net` and `10-0-0-5.example.com`, and the names that lead to one's own machine. */
const INTERNAL_NAME = /(^|[.-])(internal|intranet|corp|localhost|localtest|lvh|\d+([.-]\d+){3})[.-]/;

export function isPublicHost(source: string): boolean {
  const { hostname, domain, subdomain, isIcann, isIp } = parse(source);
  if (hostname !== source || !domain || !isIcann || isIp) return false;
  return !PRIVATE_DOMAIN.test(domain) && !INTERNAL_NAME.test(source) && !INTERNAL_LABEL.test(subdomain ?? '');
}
