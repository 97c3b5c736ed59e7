import { CodedError } from './errors.ts';

export const MIB = 1024 * 1024;

/** The most bytes in one message, file or inflated PNG chunk. */
export const MAX_BYTES = 10 * MIB;
export const MAX_DEPTH = 64;

/** The most JSON that a reply should hold. Clients warn at 10,000 tokens, and hashes cost about two bytes a token. */
export const REPLY_BYTES = 20_000;

export function tooLarge(what: string, limit: string): CodedError {
  return new CodedError('too_large', `${what} is over the limit of ${limit}. Use a smaller one.`);
}

export function checkSize(bytes: number, what: string): void {
  if (bytes > MAX_BYTES) throw tooLarge(what, `${MAX_BYTES / MIB} MiB`);
}

/** Refuses nesting past the limit, so that no later recursion can overflow the stack. */
export function checkDepth(value: unknown, what: string, depth = 1): void {
  if (value === null || typeof value !== 'object') return;
  if (depth > MAX_DEPTH) throw tooLarge(`The nesting of ${what}`, `${MAX_DEPTH} levels`);
  for (const child of Array.isArray(value) ? value : Object.values(value)) checkDepth(child, what, depth + 1);
}
