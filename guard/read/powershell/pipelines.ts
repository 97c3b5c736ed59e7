// Parses PowerShell's pipelines and commands. An argument is a bare word unless it starts like a value, as `$a` does.
import { type Cursor, eat, fail, next, sees, skipLines, skipSpace, take, takeAhead } from './cursor.ts';
import { NUMBER, readAccess, readExpression, readPrimary, UNARY } from './expressions.ts';
import { readEscape, readExpansion, readString, text } from './strings.ts';
import type { Argument, Node, Redirection, Stage } from './tree.ts';

export const END = /[\n;|&)}]|$/y;
const REDIRECTION = /[1-6*]?>>?(?:&[12])?/y;
/** Matches `-Force` and `-Path:`, and not `--force` or `-Dkey=value`. */
const PARAMETER = /-[a-z_?][\w-]*(?::|(?=[\s;|&(){}]|$))/iy;
/** Git's `HEAD@{1}` is kept whole, as its author meant. */
const LETTERS = /(?:[@^]\{[\w.-]{0,40}\}|[^\s;|&(){},<>'"`$])+/y;
const MEMBER = /(?:\.|::)(?=[\p{L}_$])/uy;
/**
 * Recognises the start of an expression: `2 + 3` is one, but `7z` and `2to3` are programs. A placeholder for expanded
 * text starts one only if an operator or a member access follows.
 */
const EXPRESSION = new RegExp(
  `[$("'[{,]|@[({"']|${UNARY.source}|${NUMBER.source}(?![\\w\\\\]|[./-][a-z])|\ufdd0(:\\w+)?(?=[.[)+]| *[-+=|)])`,
  'iy',
);

function readWord(cursor: Cursor): Node {
  if (sees(cursor, /[({]|@[({]/y)) return readAccess(cursor, readPrimary(cursor), MEMBER);
  const first = readExpansion(cursor) ?? readString(cursor);
  const parts = first ? [readAccess(cursor, first, MEMBER)] : [];
  for (;;) {
    const letters = take(cursor, LETTERS);
    if (letters) parts.push({ kind: 'text', value: letters, bare: true });
    else if (take(cursor, /`(?!\n)/y)) parts.push(text(readEscape(cursor)));
    else if (sees(cursor, /[$'"]/y))
      parts.push(readExpansion(cursor) ?? readString(cursor) ?? text(take(cursor, /\$/y) ?? ''));
    else return parts.length > 1 ? { kind: 'template', parts } : (parts[0] ?? fail(cursor));
  }
}

function readWords(cursor: Cursor): Node {
  if (eat(cursor, ',')) skipLines(cursor);
  const first = readWord(cursor);
  const items = [first];
  for (skipSpace(cursor); eat(cursor, ','); skipSpace(cursor)) {
    skipLines(cursor);
    items.push(readWord(cursor));
  }
  return items.length > 1 ? { kind: 'list', items } : first;
}

function readArguments(cursor: Cursor): Argument[] {
  // After `--%` the rest of the line goes to the program as it stands.
  const verbatim = take(cursor, /--%(?=\s)[^\n|]*/y)?.slice(3);
  if (verbatim) return (verbatim.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => text(word.replaceAll('"', '')));
  const splat = take(cursor, /@\w+(?=[\s;|)}]|$)/y);
  if (splat) return [{ kind: 'splat', name: splat.slice(1).toLowerCase() }];
  const name = take(cursor, PARAMETER)?.slice(1);
  if (!name) return [readWords(cursor)];
  if (!name.endsWith(':')) return [{ kind: 'parameter', name, value: undefined }];
  skipSpace(cursor);
  return [{ kind: 'parameter', name: name.slice(0, -1), value: sees(cursor, END) ? text('') : readWords(cursor) }];
}

/** Reads a redirection if one is next, and returns whether it did. */
function readRedirection(cursor: Cursor, redirections: Redirection[]): boolean {
  const operator = take(cursor, REDIRECTION);
  if (operator && !operator.includes('&')) {
    skipSpace(cursor);
    redirections.push({ target: readWord(cursor), append: operator.endsWith('>>'), isOutput: /^[1*>]/.test(operator) });
  }
  return operator !== undefined;
}

function readCommand(cursor: Cursor, name: Node): Stage {
  const args: Argument[] = [];
  const redirections: Redirection[] = [];
  for (skipSpace(cursor); !sees(cursor, END); skipSpace(cursor)) {
    if (!readRedirection(cursor, redirections)) args.push(...readArguments(cursor));
  }
  return { node: { kind: 'command', name, args }, redirections };
}

function readStage(cursor: Cursor): Stage {
  const isCalled = take(cursor, /&(?!&)|\.(?=[\s$("'{])/y);
  skipSpace(cursor);
  if (isCalled || !sees(cursor, EXPRESSION)) return readCommand(cursor, readWord(cursor));
  const node = readExpression(cursor);
  const operator = take(cursor, /(?:[-+*/%]|\?\?)?=/y);
  if (operator)
    return { node: { kind: 'assignment', target: node, operator, value: cursor.statement(cursor) }, redirections: [] };
  const redirections: Redirection[] = [];
  while (readRedirection(cursor, redirections)) skipSpace(cursor);
  // PowerShell refuses a quoted program without `&`. It is read as the command that was meant.
  const isProgram = (node.kind === 'text' || node.kind === 'template') && !sees(cursor, END);
  return isProgram && redirections.length === 0 ? readCommand(cursor, node) : { node, redirections };
}

function readPipeline(cursor: Cursor): Node {
  const { at } = cursor;
  const stages = [readStage(cursor)];
  while (takeAhead(cursor, /\|(?!\|)/y)) {
    skipLines(cursor);
    stages.push(readStage(cursor));
  }
  return { kind: 'pipeline', stages, at };
}

/** Pipelines joined by `&&` and `||`. */
export function readChain(cursor: Cursor): Node {
  const first = readPipeline(cursor);
  const branches: Node[][] = [];
  while (next(cursor) === '&' || next(cursor) === '|') {
    const operator = take(cursor, /&&|\|\|/y);
    if (!operator) break;
    if (operator === '||' || branches.length === 0) branches.push([]);
    skipLines(cursor);
    branches.at(-1)?.push(readPipeline(cursor));
  }
  if (branches.length === 0) return first;
  return { kind: 'group', body: [first, ...branches.map((body): Node => ({ kind: 'branch', body }))] };
}
