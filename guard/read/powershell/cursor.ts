// A position in a PowerShell script. There is no separate tokenizer, because a character's meaning depends on its
// context. The cursor backtracks only over a short look-ahead, which keeps parsing linear.
import type { Block, Node } from './tree.ts';

export interface Cursor {
  text: string;
  at: number;
  depth: number;
  // Expressions can contain statements. These three functions are passed here to avoid circular imports.
  statement(cursor: Cursor): Node;
  /** Reads up to and including `closer`. */
  statements(cursor: Cursor, closer: string): Node[];
  block(cursor: Cursor): Block;
}

const MAX_DEPTH = 100;
const SPACE = /(?:[^\S\n]+|`\n|<#[\s\S]*?(?:#>|$)|#[^\n]*)*/y;
const LINES = /(?:\s+|`\n|<#[\s\S]*?(?:#>|$)|#[^\n]*)*/y;

export function fail({ at }: Cursor): never {
  throw new SyntaxError(`Not PowerShell at character ${at}.`);
}

export const next = ({ text, at }: Cursor): string => text.charAt(at);

/** Tests a pattern at the cursor. Patterns given to this and to `take` must have the sticky flag. */
export function sees(cursor: Cursor, pattern: RegExp): boolean {
  pattern.lastIndex = cursor.at;
  return pattern.test(cursor.text);
}

export function take(cursor: Cursor, pattern: RegExp): string | undefined {
  const start = cursor.at;
  if (!sees(cursor, pattern)) return undefined;
  cursor.at = pattern.lastIndex;
  return cursor.text.slice(start, cursor.at);
}

export function eat(cursor: Cursor, text: string): boolean {
  const found = cursor.text.startsWith(text, cursor.at);
  if (found) cursor.at += text.length;
  return found;
}

/** Passes spaces and comments, up to the end of the line. */
export function skipSpace(cursor: Cursor): void {
  take(cursor, SPACE);
}

export function skipLines(cursor: Cursor): void {
  take(cursor, LINES);
}

export function expect(cursor: Cursor, text: string): void {
  skipLines(cursor);
  if (!eat(cursor, text)) fail(cursor);
}

/** Takes a match that may be on a later line, such as `else`. If there is none, the cursor does not move. */
export function takeAhead(cursor: Cursor, pattern: RegExp): string | undefined {
  const start = cursor.at;
  skipLines(cursor);
  const found = take(cursor, pattern);
  if (found === undefined) cursor.at = start;
  return found;
}

export function nested<T>(cursor: Cursor, read: (cursor: Cursor) => T): T {
  if (++cursor.depth > MAX_DEPTH) throw new RangeError('The script nests too deeply.');
  const result = read(cursor);
  cursor.depth--;
  return result;
}
