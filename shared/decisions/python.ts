// JevGuard is written in Python, so its fingerprints depend on how Python trims, sorts and spells.
import { isObject } from '../json.ts';

/** Unlike `\s`, this has U+001C to U+001F and U+0085, and lacks U+FEFF. */
const SPACE = '[\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000]';
const ONE_SPACE = new RegExp(SPACE);
/** Any run but a lone plain space, which is most of them and needs no change. */
const SPACES = new RegExp(`${SPACE}{2,}|(?! )${SPACE}`, 'g');

export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && ONE_SPACE.test(text.charAt(start))) start++;
  while (start < end && ONE_SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export function collapseSpaces(text: string): string {
  return trim(text).replace(SPACES, ' ');
}

/** The default sort compares UTF-16 units, which puts an emoji before U+FF5E. */
export function byCodePoint(a: string, b: string): number {
  for (let at = 0; at < a.length && at < b.length; at++) {
    const difference = (a.codePointAt(at) as number) - (b.codePointAt(at) as number);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

function scalarJson(value: unknown): string {
  if (typeof value === 'number' && value !== 0 && Math.abs(value) < 1e-4) {
    return value.toExponential().replace(/e-(\d)$/, 'e-0$1');
  }
  const asEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value ?? null).replace(/[\x7f-\uffff]/g, asEscape);
}

/** Python's JSON with bare separators, sorted keys and ASCII output. It is not RFC 8785, whose key order differs. */
export function pythonJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(pythonJson).join(',')}]`;
  if (!isObject(value)) return scalarJson(value);
  const names = Object.keys(value).sort(byCodePoint);
  return `{${names.map((name) => `${scalarJson(name)}:${pythonJson(value[name])}`).join(',')}}`;
}

/** The length of `pythonJson(value)`, whose text would take many times the value's own memory to build. */
export function pythonJsonLength(value: unknown): number {
  if (typeof value === 'string') {
    let length = JSON.stringify(value.replace(/\p{Surrogate}/gu, '\x80')).length;
    for (let at = 0; at < value.length; at++) if (value.charCodeAt(at) >= 0x7f) length += 'uXXXX'.length;
    return length;
  }
  // Each child is followed by a comma or the closing bracket.
  let length = 0;
  if (Array.isArray(value)) for (const item of value) length += pythonJsonLength(item) + 1;
  else if (!isObject(value)) return scalarJson(value).length;
  else for (const name of Object.keys(value)) length += pythonJsonLength(name) + 1 + pythonJsonLength(value[name]) + 1;
  return 1 + Math.max(length, 1);
}

/** A scalar as Python's `str` spells it. Anything else is its JSON. */
export function pythonString(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value === null ? 'None' : pythonJson(value);
}

/** How a type, a model or a name is compared. */
export function folded(value: unknown): string {
  return trim(pythonString(value ?? '')).toLowerCase();
}
