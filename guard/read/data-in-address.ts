// Whether an address carries data, as opposed to naming a thing. It matters only once a secret has been shown.
import { findSecret } from '../../shared/secrets/issuers.ts';
import { isSecretName } from '../../shared/secrets.ts';

/** Commits, digests and UUIDs name things. */
// Matches `123e4567-e89b-12d3-a456-426614174000`, not `c2VjcmV0IHZhbHVl`.
const IDENTIFIER = /^([\da-f]{40}|(sha256:)?[\da-f]{64}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i;
/** Parameters that hold words or names of the caller's choosing in everyday addresses. */
// Matches `utm_source`, not `d`.
const EVERYDAY =
  /^(q|query|search|text|ref|branch|path|fields|labels?|sort|filter|since|until|version|package|name|title|topic|tab|utm_\w+)$/i;
const MAX_PLAIN_QUERY = 300;

function decoded(text: string): string {
  return new URLSearchParams(`=${text.replaceAll('+', '%2B')}`).get('') ?? text;
}

/** Base64 or hexadecimal that stands for readable text. */
function isEncodedText(text: string): boolean {
  if (!/^[\w+/-]{12,}={0,2}$/.test(text)) return false;
  const bytes = Buffer.from(text, /^([\da-f]{2})+$/i.test(text) ? 'hex' : 'base64');
  return bytes.every((byte) => (byte >= 32 && byte < 127) || byte === 10);
}

/** A long run that changes between letters and digits, or between cases, far more often than words do. */
function isOpaque(text: string, least: number): boolean {
  const runs = text.split(/[^a-z\d]+/i).filter((run) => run.length >= least);
  return runs.some((run) => (run.match(/[a-z]+|[A-Z][a-z]*|\d+/g)?.length ?? 0) * 3 > run.length);
}

function holdsData(text: string, least: number): boolean {
  if (isEncodedText(text) || findSecret(text) || /\b[A-Z][A-Z\d_]{2,60}=\S/.test(text)) return true;
  return !IDENTIFIER.test(text) && isOpaque(text, least);
}

export function carriesData(url: string): boolean {
  const [address = ''] = url.slice(0, 8192).split('#', 1);
  const [place = '', ...rest] = address.replace(/^[a-z]+:\/\//i, '').split('?');
  const query = rest.join('?');
  if (query.length > MAX_PLAIN_QUERY) return true;
  if (place.split(/[/.@:]/).some((name) => holdsData(decoded(name), 20))) return true;
  return [...new URLSearchParams(query)].some(([name, value]) => {
    if (holdsData(name, 16) || holdsData(value, 16) || (isSecretName(name) && value.length >= 6)) return true;
    return (
      !EVERYDAY.test(name) && /^[^\s,]{20,}$/.test(value) && !IDENTIFIER.test(value) && !/^(\d{4}-|http)/.test(value)
    );
  });
}
