// What PowerShell passes around, as far as it can be known without running anything.
import { derivedFrom, UNKNOWN } from '../marks.ts';
import type { Block } from './tree.ts';

export type Item =
  | string
  /** A file or folder as `Get-ChildItem` gives it. Its path may hold wildcards. */
  | { kind: 'file'; path: string }
  /** The processes of this name, which may hold wildcards. */
  | { kind: 'process'; name: string }
  | { kind: 'array'; items: Item[] }
  /** `marks` is the table's text form. It is stored instead of computed, because a table may contain itself. */
  | { kind: 'table'; entries: Map<string, Value>; marks: string }
  | Block;

/** Everything that a statement outputs, or every value that a variable may hold. */
export type Value = Item[];

export const NOT_KNOWN: Value = [UNKNOWN];
export const [TRUE, FALSE] = ['True', 'False'];

export const fileAt = (path: string): Item => ({ kind: 'file', path });
export const arrayOf = (value: Value): Value => [{ kind: 'array', items: itemsOf(value) }];

export function isKind<K extends Exclude<Item, string>['kind']>(
  kind: K,
): (item: Item) => item is Extract<Item, { kind: K }> {
  return (item): item is Extract<Item, { kind: K }> => typeof item !== 'string' && item.kind === kind;
}

/** With arrays unrolled, as a pipeline unrolls them. */
export function itemsOf(value: Value): Item[] {
  const items: Item[] = [];
  for (const item of value) {
    if (typeof item === 'string' || item.kind !== 'array') items.push(item);
    else for (const inner of item.items) items.push(inner);
  }
  return items;
}

/** Roughly the work of handling a value once. */
export function sizeOf(value: Value): number {
  const sizeOfItem = (item: Item): number =>
    typeof item !== 'string' && item.kind === 'table' ? item.entries.size : textOfItem(item).length >> 3;
  return itemsOf(value).reduce((sum, item) => sum + 1 + sizeOfItem(item), 0);
}

function textOfItem(item: Item): string {
  if (typeof item === 'string') return item;
  switch (item.kind) {
    case 'file':
      return item.path;
    case 'block':
      return item.source;
    case 'array':
      return item.items.map(textOfItem).join(' ');
    case 'table':
      return item.marks;
    default:
      return UNKNOWN;
  }
}

export const textsOf = (value: Value): string[] => itemsOf(value).map(textOfItem);

/** As it would be printed, or piped to a program. */
export const linesOf = (value: Value): string => textsOf(value).join('\n');

/** An unknown value that is derived from these values, and carries the same taint. */
export const madeFrom = (...values: Value[]): Value => [derivedFrom(values.map(linesOf).join(''))];

/** Each mark in these values, once. */
export const marksOf = (value: Value): string =>
  [...new Set(UNKNOWN + linesOf(value).replace(/[^\ufdd0-\ufdef]+/g, ''))].join('');

export const tableOf = (entries: [string, Value][]): Item => ({
  kind: 'table',
  entries: new Map(entries),
  marks: marksOf(entries.flatMap(([, value]) => value)),
});

/** A program's output, one item to a line. */
export const fromOutput = (output: string): Value => output.split('\n').filter(Boolean);

const MAX_PAIRS = 64;

/**
 * Pairs each text of one list with each of the other. If that is too many, it only makes sure that every text is in a
 * pair.
 */
export function pairs(left: string[], right: string[], join: (a: string, b: string) => string): string[] {
  if (left.length * right.length <= MAX_PAIRS) return left.flatMap((a) => right.map((b) => join(a, b)));
  const length = Math.max(left.length, right.length);
  return Array.from({ length }, (_, i) => join(left[i % left.length] ?? '', right[i % right.length] ?? ''));
}

/** Inside a string, an array is its items with spaces between them, and `$null` is nothing. */
export function choicesOf(value: Value): string[] {
  return value.length === 0 ? [''] : [...new Set(value.map(textOfItem))];
}
