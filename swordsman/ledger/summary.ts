// What signing needs to know of a ledger, in a size that does not grow with it, and two indexes on shelves:
// `blocks` has the end and the Merkle hash of each 256 entries, and `tags-XX` the entries that bear each tag.
import { hex } from '@scure/base';
import { sha256 } from '../../shared/crypto.ts';
import type { Entry } from '../../shared/formats/ledger/entry.ts';
import { addLeaf, emptyFrontier, type Frontier, type Hash } from '../../shared/formats/ledger/merkle.ts';
import { isoToMs } from '../../shared/time.ts';
import { noteTime } from '../gate/rate.ts';
import { type Chain, emptyChain, extend } from './chain.ts';
import type { Derived, Shelf } from './derived.ts';
import type { Line } from './lines.ts';

export const BLOCK_ENTRIES = 256;
const OFFSET_BYTES = 6;
const BLOCK_ROW_BYTES = OFFSET_BYTES + 32;
const TAG_HASH_BYTES = 10;

export interface Place {
  seq: number;
  start: number;
}

export interface Lane {
  head: Place;
  /** When its entries of about the last minute were made, oldest first. */
  times: number[];
}

export interface Summary extends Chain {
  /** The tree without its last leaf, which the last entry's signed `root` confirms. */
  before: Frontier;
  /** Where the last line is. */
  start: number;
  end: number;
  lanes: Map<string, Lane>;
  shelves: Map<string, Shelf>;
  /** Rows that are not yet on their shelves. */
  unshelved: Map<string, Buffer[]>;
  /** How far the ledger went when this was last saved. */
  saved: { size: number; end: number };
}

export function emptySummary(): Summary {
  const maps = { lanes: new Map(), shelves: new Map(), unshelved: new Map() };
  return { ...emptyChain(), before: emptyFrontier(), start: 0, end: 0, ...maps, saved: { size: 0, end: 0 } };
}

function addRow({ unshelved }: Summary, shelf: string, offset: number, hash: Hash): void {
  const row = Buffer.alloc(OFFSET_BYTES + hash.length);
  row.writeUIntBE(offset, 0, OFFSET_BYTES);
  row.set(hash, OFFSET_BYTES);
  const rows = unshelved.get(shelf) ?? [];
  rows.push(row);
  unshelved.set(shelf, rows);
}

function addressOf(tag: string): { shelf: string; hash: Hash } {
  const hash = sha256(tag);
  return { shelf: `tags-${hex.encode(hash.subarray(-1))}`, hash: hash.subarray(0, TAG_HASH_BYTES) };
}

/** Takes in the next entry. */
export function summarise(summary: Summary, { text, start, end }: Line, entry: Entry): void {
  summary.before = { size: summary.tree.size, peaks: [...summary.tree.peaks] };
  [summary.start, summary.end] = [start, end];
  extend(summary, text, entry, (leaves, hash) => {
    if (leaves === BLOCK_ENTRIES) addRow(summary, 'blocks', end, hash);
  });
  for (const { shelf, hash } of [...new Set(entry.tags)].map(addressOf)) addRow(summary, shelf, start, hash);
  const times = summary.lanes.get(entry.lane)?.times ?? [];
  noteTime(times, isoToMs(entry.at) as number);
  summary.lanes.set(entry.lane, { head: { seq: entry.seq, start }, times });
}

const EMPTY_SHELF: Shelf = { length: 0, crc: 0 };

/** Moves new rows from memory to their shelves. False if some would not go. */
export function shelve({ shelves, unshelved }: Summary, derived: Derived): boolean {
  for (const [name, rows] of unshelved) {
    const longer = derived.extendShelf(name, shelves.get(name) ?? EMPTY_SHELF, Buffer.concat(rows));
    if (!longer) return false;
    shelves.set(name, longer);
    unshelved.delete(name);
  }
  return true;
}

function rowsOf({ shelves, unshelved }: Summary, derived: Derived, name: string): Buffer | undefined {
  const shelved = derived.readShelf(name, shelves.get(name) ?? EMPTY_SHELF);
  return shelved && Buffer.concat([shelved, ...(unshelved.get(name) ?? [])]);
}

/** Where the entries that may bear this tag start, newest first. Undefined if the shelf is spoilt. */
export function startsTagged(summary: Summary, derived: Derived, tag: string): Iterable<number> | undefined {
  const { shelf, hash } = addressOf(tag);
  function* startsIn(rows: Buffer): Generator<number> {
    for (let at = rows.lastIndexOf(hash); at > 0; at = rows.lastIndexOf(hash, at - 1)) {
      const isRow = at % (OFFSET_BYTES + TAG_HASH_BYTES) === OFFSET_BYTES;
      if (isRow) yield rows.readUIntBE(at - OFFSET_BYTES, OFFSET_BYTES);
    }
  }
  const rows = rowsOf(summary, derived, shelf);
  return rows && startsIn(rows);
}

export interface Blocks {
  startOf(block: number): number;
  hashOf(block: number): Hash;
}

/** Undefined if the shelf is spoilt. */
export function blocksOf(summary: Summary, derived: Derived): Blocks | undefined {
  const rows = rowsOf(summary, derived, 'blocks');
  return (
    rows && {
      startOf: (block) => (block === 0 ? 0 : rows.readUIntBE((block - 1) * BLOCK_ROW_BYTES, OFFSET_BYTES)),
      hashOf: (block) => rows.subarray(block * BLOCK_ROW_BYTES + OFFSET_BYTES, (block + 1) * BLOCK_ROW_BYTES),
    }
  );
}

interface SavedSummary extends Pick<Summary, 'numbered' | 'bare' | 'repairedAt' | 'start' | 'end'> {
  before: { size: number; peaks: string[] };
  leaf: string;
  lanes: [string, Lane][];
  shelves: [string, Shelf][];
}

const SAVE_BYTES = 1 << 20;

/** Saves the summary once enough has been added, which bounds what the next process must read. */
export function saveIfDue(summary: Summary, derived: Derived): void {
  const { tree, before, leaf, numbered, bare, repairedAt, start, end, lanes, shelves, saved } = summary;
  if (tree.size - saved.size < BLOCK_ENTRIES && end - saved.end < SAVE_BYTES) return;
  if (leaf === null || !shelve(summary, derived)) return;
  const frontier = { size: before.size, peaks: before.peaks.map((peak) => hex.encode(peak)) };
  const state: SavedSummary = {
    before: frontier,
    leaf,
    numbered,
    bare,
    repairedAt,
    start,
    end,
    lanes: [...lanes],
    shelves: [...shelves],
  };
  derived.write('summary', state);
  summary.saved = { size: tree.size, end };
}

export function loadSummary(derived: Derived): Summary | undefined {
  const state = derived.read<SavedSummary>('summary');
  if (!state) return undefined;
  const before = { size: state.before.size, peaks: state.before.peaks.map((peak) => hex.decode(peak)) };
  const tree: Frontier = { size: before.size, peaks: [...before.peaks] };
  addLeaf(tree, hex.decode(state.leaf));
  const maps = { lanes: new Map(state.lanes), shelves: new Map(state.shelves), unshelved: new Map() };
  return { ...state, before, tree, ...maps, saved: { size: tree.size, end: state.end } };
}
