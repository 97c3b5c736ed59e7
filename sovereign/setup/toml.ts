// Edits TOML and leaves every other byte where it was.
import { type AST, parseTOML } from 'toml-eslint-parser';
import { isObject } from '../../shared/json.ts';
import { type Edit, indentAt, lineEnding, lineStart, type Path, splice } from './layout.ts';

type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;

interface Located {
  node: Table | AST.TOMLKeyValue;
  path: Path;
}

function* locate(node: Table, path: Path): Generator<Located> {
  yield { node, path };
  for (const child of node.body) {
    if (child.type === 'TOMLTable') yield* locate(child, child.resolvedKey);
    else {
      const full = [...path, ...child.key.keys.map((key) => (key.type === 'TOMLBare' ? key.name : key.value))];
      yield { node: child, path: full };
      if (child.value.type === 'TOMLInlineTable') yield* locate(child.value, full);
    }
  }
}

const startsWith = (path: Path, prefix: Path): boolean => prefix.every((key, index) => path[index] === key);

const keyOf = (path: Path): string =>
  path.map((name) => (/^[\w-]+$/.test(String(name)) ? name : JSON.stringify(name))).join('.');

const pairsOf = (table: object): string[] =>
  Object.entries(table).map(([key, value]) => `${keyOf([key])} = ${render(value)}`);

function render(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(render).join(', ')}]`;
  return isObject(value) ? `{ ${pairsOf(value).join(', ')} }` : JSON.stringify(value);
}

function lineEnd(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

function remove(text: string, node: Located['node']): string {
  const [start, end] = node.range;
  if (node.parent.type === 'TOMLInlineTable') {
    const after = /^\s*,\s*/.exec(text.slice(end))?.[0].length;
    const from = after || node.parent.body.length === 1 ? start : text.lastIndexOf(',', start);
    return splice(text, from, end + (after ?? 0));
  }
  const from = lineStart(text, start);
  const blank = node.type === 'TOMLTable' ? /\n(\r?\n)$/.exec(text.slice(Math.max(from - 3, 0), from))?.[1] : '';
  return splice(text, from - (blank?.length ?? 0), text.indexOf('\n', end) + 1 || text.length);
}

function add(text: string, table: Table, within: Path, { path, value }: Edit): string {
  const eol = lineEnding(text);
  if (table.type !== 'TOMLInlineTable' && isObject(value)) {
    const gap = text === '' ? '' : text.endsWith('\n') ? eol : eol + eol;
    return text + gap + [`[${keyOf(path)}]`, ...pairsOf(value), ''].join(eol);
  }
  const pair = `${keyOf(path.slice(within.length))} = ${render(value)}`;
  const last = table.body.findLast(({ type }) => type === 'TOMLKeyValue');
  if (table.type === 'TOMLInlineTable') {
    const at = last?.range[1] ?? table.range[0] + 1;
    return splice(text, at, at, last ? `, ${pair}` : ` ${pair} `);
  }
  const [start, end] = (last ?? table).range;
  return splice(text, lineEnd(text, end), lineEnd(text, end), eol + indentAt(text, start) + pair);
}

export function editToml(text: string, edit: Edit): string {
  const { path, value } = edit;
  const [top] = parseTOML(text).body;
  const all = [...locate(top, [])];
  const inside = all.find((located) => startsWith(located.path, path));
  // An entry may be spread over several tables and dotted keys.
  if (value === undefined) return inside ? editToml(remove(text, inside.node), edit) : text;
  if (inside?.node.type === 'TOMLKeyValue') return splice(text, ...inside.node.value.range, render(value));
  const tables = all.filter((located) => located.node.type !== 'TOMLKeyValue' && startsWith(path, located.path));
  const nearest = tables.reduce((a, b) => (b.path.length > a.path.length ? b : a));
  return add(text, nearest.node as Table, nearest.path, edit);
}
