// Where a URL leads, from its spelling alone. No name is looked up, so a public name may still point inside.
import ipaddr from 'ipaddr.js';

export type AddressKind = 'public' | 'loopback' | 'private' | 'link-local' | 'metadata';

/** The services that hand a cloud machine its credentials: AWS (EC2, ECS, EKS), Google, Alibaba, Oracle, Azure, Tencent. */
const METADATA = new Set(
  `169.254.169.254 fd00:ec2::254 169.254.170.2 169.254.170.23 fd00:ec2::23 instance-data instance-data.ec2.internal
  metadata metadata.google.internal metadata.goog fd20:ce::254 100.100.100.200 192.0.0.192 168.63.129.16
  metadata.tencentyun.com`.split(/\s+/),
);
// Matches `a.localhost`, not `localhost.example.org`.
const LOOPBACK_NAME = /(^|\.)(localhost|localhost\.localdomain|ip6-localhost|ip6-loopback|localtest\.me|lvh\.me)$/;
const PRIVATE_NAME = /^[^.]+$|\.(local|localdomain|internal|intranet|lan|home|corp|svc|home\.arpa)$/;
/** Public DNS services that answer with the address written in the name. */
const ADDRESS_IN_NAME = /(?:^|[.-])(\d{1,3}(?:[.-]\d{1,3}){3})\.(?:nip|sslip|xip)\.io$/;

/** The IPv4 address that an IPv6 one carries: mapped, compatible, translated, NAT64 or 6to4. */
function carried(address: ipaddr.IPv6): ipaddr.IPv4 | undefined {
  const bytes = address.toByteArray();
  const range = address.range();
  if (range === '6to4') return new ipaddr.IPv4(bytes.slice(2, 6));
  const compatible = range !== 'loopback' && bytes.slice(0, 12).every((byte) => byte === 0);
  if (compatible || ['ipv4Mapped', 'rfc6145', 'rfc6052'].includes(range)) return new ipaddr.IPv4(bytes.slice(12));
  return undefined;
}

function classifyAddress(address: ipaddr.IPv4 | ipaddr.IPv6): AddressKind {
  if (METADATA.has(address.toString())) return 'metadata';
  const inner = address instanceof ipaddr.IPv6 ? carried(address) : undefined;
  if (inner) return classifyAddress(inner);
  const range = address.range();
  if (range === 'loopback' || range === 'unspecified') return 'loopback';
  if (range === 'linkLocal') return 'link-local';
  return range === 'unicast' ? 'public' : 'private';
}

/**
 * The host of a URL, in the URL Standard's one spelling (`0x7f.1` is `127.0.0.1`), or undefined if it has none.
 * Text without a scheme is read as curl reads it, host first.
 */
export function hostOf(url: string): string | undefined {
  const text = url.trim().replace(/[\t\r\n]/g, '');
  if (/^(file|data|about|mailto|blob|javascript):/i.test(text)) return undefined;
  // Only the web's schemes have their hosts normalised, so every scheme is read as http. A URL may not hold a zone.
  const rest = text
    .replace(/^(?:(?:https?|wss?|ftp):|[a-z][a-z0-9+.-]*:(?=\/\/))/i, '')
    .replace(/(\[[0-9a-f:.]{2,45})%[\w.%-]{1,40}\]/i, '$1]');
  const web = `http://${rest}`;
  return URL.canParse(web) ? new URL(web).hostname.replace(/^\[|\]$|\.$/g, '') : undefined;
}

/** What kind of place a URL names, or undefined if it names no host. */
export function classifyHost(url: string): AddressKind | undefined {
  const host = hostOf(url);
  if (!host) return undefined;
  if (/^[\d.]+$|:/.test(host) && ipaddr.isValid(host)) return classifyAddress(ipaddr.parse(host));
  if (METADATA.has(host)) return 'metadata';
  if (LOOPBACK_NAME.test(host)) return 'loopback';
  const written = ADDRESS_IN_NAME.exec(host)?.[1];
  if (written) return classifyHost(written.replaceAll('-', '.')) ?? 'public';
  return PRIVATE_NAME.test(host) ? 'private' : 'public';
}

export function portOf(url: string): string {
  const rest = url.replace(/^[a-z][a-z\d+.-]*:\/\//i, '');
  // The parser drops a scheme's own port, so one of two schemes keeps whichever was written.
  const ports = [`http://${rest}`, `https://${rest}`].map((web) => (URL.canParse(web) ? new URL(web).port : ''));
  return ports.find(Boolean) ?? (/^(https|wss):/i.test(url) ? '443' : '80');
}

/** Whether a URL leads to a host that the policy names, as `localhost`, `localhost:3000` or `*.corp`. */
export function fitsHost(pattern: string, url: string): boolean {
  const [, wildcard, name = '', port] = /^(\*\.)?(.*?)(?::(\d+))?$/.exec(pattern) ?? [];
  const host = hostOf(url);
  const fits = wildcard ? host?.endsWith(`.${name.toLowerCase()}`) : host !== undefined && host === hostOf(name);
  return Boolean(fits) && (port === undefined || port === portOf(url));
}
