// Reads PowerShell's expressions: chapter 7 of the language specification.
import { type Cursor, eat, expect, fail, nested, next, sees, skipLines, skipSpace, take } from './cursor.ts';
import { readExpansion, readString, text } from './strings.ts';
import type { Node } from './tree.ts';

// Matches `1.5kb`, not `kb`.
export const NUMBER = /(?:0x[\da-f]+|0b[01]+|(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?)(?:u?[lsy]|[dnu])?(?:[kmgtp]b)?/iy;
export const UNARY = /-(?:not|bnot|join|[ic]?split)(?![a-z])|\+\+|--|[!+-]/iy;
// Matches `-notlike`, not `-Force`.
const BINARY =
  /-(?:b?(?:and|x?or)|sh[lr]|is(?:not)?|as|join|f|[ic]?(?:eq|ne|[gl][te]|(?:not)?(?:like|match|contains|in)|replace|split))(?![a-z])|\.\.|\?\?(?!=)|\*(?![=>])|[+/%](?!=)|-(?![=a-z-])/iy;
/** The operators by precedence, tightest last. The empty level is for all the others, which are comparisons. */
const LEVELS = [
  ['-and', '-or', '-xor'],
  ['-band', '-bor', '-bxor'],
  [],
  ['??'],
  ['+', '-'],
  ['*', '/', '%'],
  ['-f'],
  ['..'],
];
const PRECEDENCE = new Map(LEVELS.flatMap((operators, level) => operators.map((operator) => [operator, level])));
const COMPARISON = 2;
/** If one of these follows `[type]`, it starts the operand of a cast. */
const OPERAND = /[$@("'[{!\d\ufdd0-\ufdef]|[+-][\d$(]|-(?:not|bnot)\b/iy;
/** A placeholder character that the guard left where an outer shell would have expanded something. */
const MARKED = /[\ufdd0-\ufdef]+(?::\w+)?/y;

/** Skips a pair of brackets and returns their content. Use it only where that content cannot run anything. */
export function skipBrackets(cursor: Cursor, open: string, close: string): string {
  const start = cursor.at;
  let depth = 0;
  do {
    if (readString(cursor)) continue;
    const character = next(cursor) || fail(cursor);
    depth += Number(character === open) - Number(character === close);
    cursor.at++;
  } while (depth > 0);
  return cursor.text.slice(start + 1, cursor.at - 1);
}

export const typeName = (written: string): string =>
  written
    .trim()
    .toLowerCase()
    .replace(/^system\./, '');

function readTable(cursor: Cursor): Node {
  const entries: [Node, Node][] = [];
  for (;;) {
    do skipLines(cursor);
    while (eat(cursor, ';'));
    if (eat(cursor, '}')) return { kind: 'table', entries };
    const name = take(cursor, /[\p{L}\w][\p{L}\w.-]*/uy);
    const key = name ? text(name) : readUnary(cursor);
    expect(cursor, '=');
    entries.push([key, cursor.statement(cursor)]);
  }
}

export function readPrimary(cursor: Cursor): Node {
  if (eat(cursor, '(')) return { kind: 'group', body: cursor.statements(cursor, ')') };
  if (eat(cursor, '@(')) return { kind: 'list', items: cursor.statements(cursor, ')') };
  if (eat(cursor, '@{')) return nested(cursor, readTable);
  if (next(cursor) === '{') return cursor.block(cursor);
  return (
    readExpansion(cursor) ?? readString(cursor) ?? text(take(cursor, NUMBER) ?? take(cursor, MARKED) ?? fail(cursor))
  );
}

function readMethodArguments(cursor: Cursor): Node[] | undefined {
  if (next(cursor) === '{') return [cursor.block(cursor)];
  if (!eat(cursor, '(')) return undefined;
  const args: Node[] = [];
  for (skipLines(cursor); !eat(cursor, ')'); skipLines(cursor)) {
    if (args.length > 0) expect(cursor, ',');
    args.push(readExpression(cursor, false));
  }
  return args;
}

/** The members and indexes that follow a value with no space between. */
export function readAccess(cursor: Cursor, start: Node, access = /(?:\??\.(?!\.)|::)\s*(?=[\p{L}\w$("'])/uy): Node {
  let target = start;
  for (;;) {
    if (take(cursor, /\??\[/y)) {
      target = { kind: 'index', target, index: readExpression(cursor) };
      expect(cursor, ']');
    } else if (take(cursor, access)) {
      const word = take(cursor, /[\p{L}\w]+/uy);
      const name = word ? text(word) : readPrimary(cursor);
      target = { kind: 'member', target, name, args: readMethodArguments(cursor) };
    } else return target;
  }
}

function readUnary(cursor: Cursor): Node {
  skipLines(cursor);
  if (eat(cursor, ',')) return { kind: 'list', items: [nested(cursor, readUnary)] };
  const operator = take(cursor, UNARY)?.toLowerCase();
  if (operator) return { kind: 'unary', operator, operand: nested(cursor, readUnary) };
  if (next(cursor) !== '[') {
    const value = readAccess(cursor, readPrimary(cursor));
    return take(cursor, /[^\S\n]*(\+\+|--)(?![\w$(-])/y) ? { kind: 'unary', operator: '++', operand: value } : value;
  }
  if (!sees(cursor, /\[\s*[a-z_]/iy)) fail(cursor);
  const name = typeName(skipBrackets(cursor, '[', ']'));
  if (sees(cursor, /::|\.\w/y)) return readAccess(cursor, { kind: 'type', name });
  skipSpace(cursor);
  return sees(cursor, OPERAND)
    ? { kind: 'cast', type: name, operand: nested(cursor, readUnary) }
    : { kind: 'type', name };
}

function readOperand(cursor: Cursor, commas: boolean): Node {
  const first = readUnary(cursor);
  const items = [first];
  for (skipSpace(cursor); commas && eat(cursor, ','); skipSpace(cursor)) items.push(readUnary(cursor));
  return items.length > 1 ? { kind: 'list', items } : first;
}

function readOperations(cursor: Cursor, commas: boolean, least: number): Node {
  let left = readOperand(cursor, commas);
  for (;;) {
    const start = cursor.at;
    const operator = take(cursor, BINARY)?.toLowerCase();
    const level = PRECEDENCE.get(operator ?? '') ?? COMPARISON;
    if (!operator || level < least) {
      cursor.at = start;
      return left;
    }
    left = { kind: 'binary', operator, left, right: readOperations(cursor, commas, level + 1) };
  }
}

/** `commas` is false inside a method's arguments, where a comma separates arguments instead of building a list. */
export function readExpression(cursor: Cursor, commas = true): Node {
  return nested(cursor, () => {
    const condition = readOperations(cursor, commas, 0);
    if (!take(cursor, /\?(?![?.])/y)) return condition;
    const left = readExpression(cursor, false);
    expect(cursor, ':');
    const right: Node = { kind: 'list', items: [left, readExpression(cursor, false)] };
    return { kind: 'binary', operator: '?', left: condition, right };
  });
}
