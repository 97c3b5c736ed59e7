// Classifies a value by its characters alone, without regard to its name or position.
import { isPlaceholder } from '../../shared/secrets.ts';

/** This many characters of a value are enough to classify it. */
const ENOUGH = 200;

const lengthOf = (text: string, pattern: RegExp): number => text.length - text.replace(pattern, '').length;

/** Whether it looks like a random mix of upper and lower case. `TestBase64DecodeWithPadding` is words, so it is not. */
export function isRandom(value: string): boolean {
  const text = value.slice(0, ENOUGH);
  const [lower, upper] = [lengthOf(text, /[a-z]+/g), lengthOf(text, /[A-Z]+/g)];
  if (Math.min(lower, upper) < text.length * 0.12 || lengthOf(text, /[_.-]/g) > text.length * 0.16) return false;
  const words = (text.match(/[A-Z]?[a-z]{2,}/g) ?? []).filter((word) => /[aeiouy]/i.test(word));
  const inWords = words.filter((word) => word.length > 2 && !/[^aeiouy]{4}|q[^u]/i.test(word)).join('').length;
  const changes = text.match(/[a-z]+|[A-Z]+|\d+/g)?.length ?? 0;
  return inWords < text.length * (/\d/.test(text) ? 0.5 : 0.35) && changes > text.length * 0.33;
}

export const isUuid = (value: string): boolean => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value);

/** Whether it looks randomly generated, in any alphabet. This is true of hashes as well as keys. */
export function isGenerated(value: string): boolean {
  if (value.length < 16 || /\s/.test(value)) return false;
  const runs = value.slice(0, ENOUGH).match(/[a-z\d]{16,}/gi) ?? [];
  return isRandom(value) || runs.some((run) => (run.match(/\d+/g)?.length ?? 0) >= 3 && /[a-z]/i.test(run));
}

/** Whether it mixes letters with digits or symbols, as passwords do and ordinary words do not. */
export const isMadeUp = (value: string): boolean =>
  /[a-z]/i.test(value) && (/\d|[!@#$%^&*+]/.test(value) || (value.length >= 16 && isRandom(value)));

export function isPath(value: string): boolean {
  const text = value.slice(0, 500);
  if (/^(\.{1,2}|~|\$\w+|[a-z]:)[\\/]/i.test(text)) return true;
  // Matches `certs/server.pem`, not `hunter2.pem!`.
  if (/^[\w./\\@-]+\.(pem|key|crt|pub|p8|p12|pfx|jks|json|ya?ml|toml|txt|env|gpg|asc|csv|[jt]sx?|py|sh)$/i.test(text))
    return true;
  const parts = text.split('/');
  const plain = parts.filter((part) => /^\.?[a-z][a-z_.-]+\d{0,5}$|^[A-Z][a-z]{3,}$/.test(part)).length;
  return (
    parts.filter(Boolean).length > (text.startsWith('/') ? 0 : 1) &&
    /^[\w./@*-]+$/.test(text) &&
    plain >= (isRandom(text) ? 2 : 1)
  );
}

/**
 * Whether it is only a placeholder, such as `$TOKEN`, `<password>` or a mask. A real password may still contain `$`.
 */
export function isStandIn(value: string): boolean {
  const text = value.slice(0, 300);
  // Matches `$TOKEN`, not `pa$$word`.
  if (/^\\?\$(env:\w+|[A-Z_][A-Z\d_]*|[a-z_]+\d?|[a-z][A-Za-z_]+|\d)(?![\w!#$%^&*])|\$\(|^`|#\{|<%/.test(text))
    return true;
  // Matches `<password>`, not `hunter2`.
  if (/^\{[\w.]*\}$|^%[sv]$|^%\(|^\[(secret|masked|hidden|filtered)|^[•●*#.…_-]+$|^<[a-z]|x{5}|\*{3}|…/i.test(text))
    return true;
  return !/^\$\w/.test(text) && (isPlaceholder(text) || /^(arn:|(vault|secretsmanager|ssm|env|file):)/.test(text));
}
