// Edits JSONC and leaves every other byte where it was. The library's own `modify` reformats its neighbours' lines, and
// moves or drops their comments.
import { createScanner, findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { type Edit, indentAt, lineEnding, type Path, splice } from './layout.ts';

const endOf = ({ offset, length }: Node): number => offset + length;

/** The offset of the comma that follows a node, past any comments. */
function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

const stepOf = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';

function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, stepOf(text)).replaceAll('\n', lineEnding(text) + indent);
}

function append(text: string, parent: Node, key: string | number, value: unknown): string {
  const label = typeof key === 'string' ? `${JSON.stringify(key)}: ` : '';
  const last = parent.children?.at(-1);
  if (last && !text.slice(parent.offset, last.offset).includes('\n')) {
    return splice(text, endOf(last), endOf(last), `, ${label}${JSON.stringify(value)}`);
  }
  const eol = lineEnding(text);
  const outer = indentAt(text, parent.offset);
  const indent = last ? indentAt(text, last.offset) : outer + stepOf(text);
  const close = endOf(parent) - 1;
  // Insert after any comment, so that the comment stays with the member before it.
  const at = text.slice(0, close).trimEnd().length;
  const hasComma = last && commaAfter(text, last) !== undefined;
  const closing = last || text.slice(at, close).includes('\n') ? '' : eol + outer;
  const added = splice(text, at, at, eol + indent + label + render(text, value, indent) + (hasComma ? ',' : closing));
  return last && !hasComma ? splice(added, endOf(last), endOf(last), ',') : added;
}

function remove(text: string, node: Node): string {
  const member = node.parent?.type === 'property' ? node.parent : node;
  const parent = member.parent as Node;
  const siblings = parent.children ?? [];
  const inside = splice(text.slice(0, endOf(parent) - 1), member.offset, endOf(member)).slice(parent.offset + 1);
  if (!inside.trim()) return splice(text, parent.offset + 1, endOf(parent) - 1);

  const after = commaAfter(text, member);
  const previous = siblings[siblings.indexOf(member) - 1];
  const before = after === undefined && previous ? commaAfter(text, previous) : undefined;
  const rest = after === undefined ? text : splice(text, after, after + 1);
  const gap = rest.slice(0, member.offset).trimEnd().length;
  // The line break before it may be what ends a comment.
  const takesGap = /^[ \t]*\r?\n/.test(rest.slice(endOf(member))) || !rest.slice(gap, member.offset).includes('\n');
  const cut = splice(rest, takesGap ? gap : member.offset, endOf(member));
  return before === undefined ? cut : splice(cut, before, before + 1);
}

/** The value inside the objects and arrays that lead to it. */
function nest(path: Path, value: unknown): unknown {
  return path.reduceRight((inner, key) => (typeof key === 'number' ? [inner] : { [key]: inner }), value);
}

export function editJsonc(given: string, { path, value }: Edit): string {
  const text = given.trim() ? given : '{}\n';
  let node = parseTree(text, [], { allowTrailingComma: true }) as Node;
  for (const [depth, key] of path.entries()) {
    const child = findNodeAtLocation(node, [key]);
    if (!child) return value === undefined ? text : append(text, node, key, nest(path.slice(depth + 1), value));
    node = child;
  }
  if (value === undefined) return remove(text, node);
  const isSpread = text.slice(node.offset, endOf(node)).includes('\n');
  const written = isSpread ? render(text, value, indentAt(text, node.offset)) : JSON.stringify(value);
  return splice(text, node.offset, endOf(node), written);
}
