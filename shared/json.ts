import { CodedError } from './errors.ts';
import { checkDepth } from './limits.ts';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return value !== null && typeof value === 'object' && !Array.isArray(value);
}

// These three read a value whose shape has not been checked, and return an empty value if it has the wrong type.
export const objectIn = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textIn = (value: unknown): string => (typeof value === 'string' ? value : '');

/** The parsed value, or undefined for text that is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Parses JSON from outside. The engine's own message quotes the text, so only its position is passed on. */
export function parseJson(text: string, what: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)(?: \(.*\))?$/.exec(String(error))?.[1];
    const where = position ? ` near line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new CodedError('bad_json', `${what} is not valid JSON${where}. Check that it is whole and saved as UTF-8.`);
  }
  checkDepth(value, what);
  return value;
}

/** A value and all that is inside it. It does not recurse, so no depth can overflow the stack. */
export function* valuesIn(root: unknown): Generator<unknown> {
  for (const pending = [root]; pending.length > 0; ) {
    const value = pending.pop();
    yield value;
    if (value !== null && typeof value === 'object') for (const child of Object.values(value)) pending.push(child);
  }
}

/**
 * Whether a JSON text gives a member twice. That can mislead, since parsers keep the last and a person reads the first.
 */
export function repeatsMember(text: string, value: unknown): boolean {
  let [colons, inString] = [0, false];
  for (let i = 0; i < text.length; i++) {
    if (text[i] === '\\') i++;
    else if (text[i] === '"') inString = !inString;
    else if (text[i] === ':' && !inString) colons++;
  }
  for (const inner of valuesIn(value)) if (isObject(inner)) colons -= Object.keys(inner).length;
  return colons !== 0;
}

/** A copy without the named members. Unlike assignment, this keeps a member named `__proto__` as content. */
export function without(object: JsonObject, ...names: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}

/**
 * Canonical JSON: no whitespace, members sorted by UTF-16 code unit, undefined members skipped. For ordinary JSON this
 * is RFC 8785. The text is emitted directly, because a rebuilt object would move integer-like names to the front.
 * A format that writes strings or numbers its own way passes `scalar`.
 */
export function canonical(value: unknown, scalar: (value: unknown) => string = JSON.stringify): string {
  if (value === null || typeof value !== 'object') return scalar(value);
  // Plain loops are used for speed, because every hash and signature goes through this function.
  let text = '';
  if (Array.isArray(value)) {
    for (const item of value) text += `${text && ','}${canonical(item ?? null, scalar)}`;
    return `[${text}]`;
  }
  for (const name of Object.keys(value).sort()) {
    const member = (value as JsonObject)[name];
    if (member !== undefined) text += `${text && ','}${scalar(name)}:${canonical(member, scalar)}`;
  }
  return `{${text}}`;
}

export function sameJson(a: unknown, b: unknown): boolean {
  return canonical(a) === canonical(b);
}
