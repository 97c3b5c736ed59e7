// Reads PowerShell's variables, strings and here-strings.
import { type Cursor, eat, fail, next, take } from './cursor.ts';
import type { Node } from './tree.ts';

/** `$a`, `$env:Path`, `${any name}` or `$?`. In `$a::b` the name is `a`. */
const VARIABLE = /\$(?:\{[^}\n]{1,1024}\}|(?:\w+:(?=[\p{L}\w]))?[\p{L}\w]+|[$?^])/uy;
const ESCAPES: Record<string, string> = { n: '\n', r: '', t: '\t', 0: '', a: '', b: '', e: '', f: '', v: '' };
const HERE_START = /@['"][^\S\n]*(?=\n)/y;

export const text = (value: string): Node => ({ kind: 'text', value });

/** A variable or `$( )`, if one is next. */
export function readExpansion(cursor: Cursor): Node | undefined {
  if (eat(cursor, '$(')) return { kind: 'group', body: cursor.statements(cursor, ')') };
  const written = take(cursor, VARIABLE)?.toLowerCase();
  if (!written) return undefined;
  const name = written.replace(/^\$\{?|\}$/g, '').replace(/^(global|script|local|private|using|variable):/, '');
  return { kind: 'variable', name: name === 'psitem' ? '_' : name };
}

/** What the character after a backtick stands for. */
export function readEscape(cursor: Cursor): string {
  const code = take(cursor, /u\{[\da-fA-F]{1,5}\}/y);
  if (code) return String.fromCodePoint(Number.parseInt(code.slice(2), 16));
  const character = cursor.text.charAt(cursor.at++);
  return ESCAPES[character] ?? character;
}

function readExpandable(cursor: Cursor, closer: string): Node {
  const parts: Node[] = [];
  let literal = '';
  for (;;) {
    literal += take(cursor, /[^"`$\n]+/y) ?? '';
    if (closer === '"' && eat(cursor, '""')) literal += '"';
    else if (eat(cursor, closer)) break;
    else if (next(cursor) === '') fail(cursor);
    // A backtick does not hide the end of a here-string.
    else if (eat(cursor, '`')) literal += next(cursor) === '\n' ? '' : readEscape(cursor);
    else {
      const expansion = readExpansion(cursor);
      if (expansion) parts.push(text(literal), expansion);
      literal = expansion ? '' : literal + cursor.text.charAt(cursor.at++);
    }
  }
  return parts.length === 0 ? text(literal) : { kind: 'template', parts: [...parts, text(literal)] };
}

function readUpTo(cursor: Cursor, closer: string): string {
  const end = cursor.text.indexOf(closer, cursor.at);
  if (end < 0) fail(cursor);
  const value = cursor.text.slice(cursor.at, end);
  cursor.at = end + closer.length;
  return value;
}

/** A string of any of the four kinds, if one is next. */
export function readString(cursor: Cursor): Node | undefined {
  const here = take(cursor, HERE_START);
  if (here?.[1] === "'") return text(readUpTo(cursor, "\n'@").slice(1));
  if (here) {
    if (eat(cursor, '\n"@')) return text('');
    cursor.at++;
    return readExpandable(cursor, '\n"@');
  }
  if (eat(cursor, '"')) return readExpandable(cursor, '"');
  const pieces: string[] = [];
  while (eat(cursor, "'")) pieces.push(readUpTo(cursor, "'"));
  return pieces.length > 0 ? text(pieces.join("'")) : undefined;
}
