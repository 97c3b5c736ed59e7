// The summary of a ledger that signing needs. Its size does not grow with the ledger. It refers to two kinds of index
// file: `blocks` has the end offset and Merkle hash of every 256 entries, and `tags-XX` lists the entries that carry
// each tag.

import { crc32 } from 'node:zlib';
import { hex } from '@scure/base';
import { sha256 } from '../../shared/crypto.ts';
import type { Entry } from '../../shared/formats/ledger/entry.ts';
import { addLeaf, emptyFrontier, type Frontier, type Hash } from '../../shared/formats/ledger/merkle.ts';
import { isoToMs } from '../../shared/time.ts';
import { addToChain, newChain, type OwnChain } from './chain.ts';
import type { Derived, IndexFile } from './derived.ts';
import type { Line } from './lines.ts';
import { type FileStamp, PROGRESS, sameStamp } from './tip.ts';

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

export interface LedgerState extends OwnChain {
  /** The tree without its last leaf, which the last entry's signed `root` confirms. */
  before: Frontier;
  /** Where the last line is. */
  start: number;
  end: number;
  /** The CRC-32 of all its lines. A summary that an earlier release saved has none. */
  crc: number | undefined;
  lanes: Map<string, Lane>;
  indexes: Map<string, IndexFile>;
  /** Rows that are not yet in their index files. */
  unflushed: Map<string, Buffer[]>;
  /** How far the ledger went when this was last saved. */
  saved: { size: number; end: number };
}

export function emptyState(): LedgerState {
  const maps = { lanes: new Map(), indexes: new Map(), unflushed: new Map() };
  return { ...newChain(), before: emptyFrontier(), start: 0, end: 0, crc: 0, ...maps, saved: { size: 0, end: 0 } };
}

function addRow({ unflushed }: LedgerState, index: string, offset: number, hash: Hash): void {
  const row = Buffer.alloc(OFFSET_BYTES + hash.length);
  row.writeUIntBE(offset, 0, OFFSET_BYTES);
  row.set(hash, OFFSET_BYTES);
  const rows = unflushed.get(index) ?? [];
  rows.push(row);
  unflushed.set(index, rows);
}

function addressOf(tag: string): { index: string; hash: Hash } {
  const hash = sha256(tag);
  return { index: `tags-${hex.encode(hash.subarray(-1))}`, hash: hash.subarray(0, TAG_HASH_BYTES) };
}

/** A lane's `times` include every entry made within this period. */
export const WINDOW_MS = 60_000;

/** Adds an entry's time to its lane's, which stay in order and span at most about two minutes. */
function noteTime(times: number[], at: number): void {
  // After the clock steps back, earlier entries count as made now: they cannot have been made later.
  for (let i = times.length - 1; i >= 0 && (times[i] as number) > at; i--) times[i] = at;
  times.push(at);
  // Old times are dropped a minute's worth at once, so that the average cost for each entry stays constant.
  if (at - (times[0] as number) < 2 * WINDOW_MS) return;
  const expired = times.findIndex((time) => at - time < WINDOW_MS);
  times.splice(0, expired);
}

/** Updates the state and its indexes with the next entry. */
export function addEntry(state: LedgerState, { text, start, end }: Line, entry: Entry): void {
  state.before = { size: state.tree.size, peaks: [...state.tree.peaks] };
  [state.start, state.end] = [start, end];
  if (state.crc !== undefined) state.crc = crc32(`${text}\n`, state.crc);
  addToChain(state, text, entry, (leaves, hash) => {
    if (leaves === BLOCK_ENTRIES) addRow(state, 'blocks', end, hash);
  });
  for (const { index, hash } of [...new Set(entry.tags)].map(addressOf)) addRow(state, index, start, hash);
  const times = state.lanes.get(entry.lane)?.times ?? [];
  noteTime(times, isoToMs(entry.at) as number);
  state.lanes.set(entry.lane, { head: { seq: entry.seq, start }, times });
}

const EMPTY_INDEX: IndexFile = { length: 0, crc: 0 };

/** Moves new rows from memory to their index files. Returns false if a write failed. */
export function flushIndexes({ indexes, unflushed }: LedgerState, derived: Derived): boolean {
  for (const [name, rows] of unflushed) {
    const longer = derived.extendIndex(name, indexes.get(name) ?? EMPTY_INDEX, Buffer.concat(rows));
    if (!longer) return false;
    indexes.set(name, longer);
    unflushed.delete(name);
  }
  return true;
}

function rowsOf({ indexes, unflushed }: LedgerState, derived: Derived, name: string): Buffer | undefined {
  const flushed = derived.readIndex(name, indexes.get(name) ?? EMPTY_INDEX);
  return flushed && Buffer.concat([flushed, ...(unflushed.get(name) ?? [])]);
}

/** The offsets of the entries that may carry this tag, newest first. Undefined if the index is damaged. */
export function startsTagged(state: LedgerState, derived: Derived, tag: string): Iterable<number> | undefined {
  const { index, hash } = addressOf(tag);
  function* startsIn(rows: Buffer): Generator<number> {
    for (let at = rows.lastIndexOf(hash); at > 0; at = rows.lastIndexOf(hash, at - 1)) {
      const isRow = at % (OFFSET_BYTES + TAG_HASH_BYTES) === OFFSET_BYTES;
      if (isRow) yield rows.readUIntBE(at - OFFSET_BYTES, OFFSET_BYTES);
    }
  }
  const rows = rowsOf(state, derived, index);
  return rows && startsIn(rows);
}

export interface Blocks {
  startOf(block: number): number;
  hashOf(block: number): Hash;
}

/** Undefined if the index is damaged. */
export function blocksOf(state: LedgerState, derived: Derived): Blocks | undefined {
  const rows = rowsOf(state, derived, 'blocks');
  return (
    rows && {
      startOf: (block) => (block === 0 ? 0 : rows.readUIntBE((block - 1) * BLOCK_ROW_BYTES, OFFSET_BYTES)),
      hashOf: (block) => rows.subarray(block * BLOCK_ROW_BYTES + OFFSET_BYTES, (block + 1) * BLOCK_ROW_BYTES),
    }
  );
}

interface SavedState extends Pick<LedgerState, 'numbered' | 'bare' | 'repairedAt' | 'start' | 'end' | 'crc'> {
  before: { size: number; peaks: string[] };
  leaf: string;
  lanes: [string, Lane][];
  /** The index files. The stored format calls them `shelves`. */
  shelves: [string, IndexFile][];
}

const SAVE_BYTES = 1 << 20;

/** The state in its stored form. Undefined if the ledger is empty, or the indexes could not be written. */
function packed(state: LedgerState, derived: Derived): SavedState | undefined {
  const { before, leaf, numbered, bare, repairedAt, start, end, crc, lanes, indexes } = state;
  if (leaf === null || !flushIndexes(state, derived)) return undefined;
  const frontier = { size: before.size, peaks: before.peaks.map((peak) => hex.encode(peak)) };
  return {
    before: frontier,
    leaf,
    numbered,
    bare,
    repairedAt,
    start,
    end,
    crc,
    lanes: [...lanes],
    shelves: [...indexes],
  };
}

function unpacked(saved: SavedState): LedgerState {
  const before = { size: saved.before.size, peaks: saved.before.peaks.map((peak) => hex.decode(peak)) };
  const tree: Frontier = { size: before.size, peaks: [...before.peaks] };
  addLeaf(tree, hex.decode(saved.leaf));
  const maps = { lanes: new Map(saved.lanes), indexes: new Map(saved.shelves), unflushed: new Map() };
  return { ...saved, before, tree, ...maps, saved: { size: tree.size, end: saved.end } };
}

/** Saves the state once enough has been added, which bounds what the next process must read. */
export function saveIfDue(state: LedgerState, derived: Derived): void {
  const { tree, end, saved } = state;
  if (tree.size - saved.size < BLOCK_ENTRIES && end - saved.end < SAVE_BYTES) return;
  const stored = packed(state, derived);
  if (!stored) return;
  derived.write('summary', stored);
  state.saved = { size: tree.size, end };
}

export function loadState(derived: Derived): LedgerState | undefined {
  const saved = derived.read<SavedState>('summary');
  return saved && unpacked(saved);
}

/** How far a rebuild has got. It is valid only while the ledger's size and date match this stamp. */
type Progress = FileStamp & { state: SavedState };

/** Saves an unfinished rebuild so that any process can resume it. Returns false if the write failed. */
export function saveProgress(state: LedgerState, derived: Derived, stamp: FileStamp): boolean {
  const stored = packed(state, derived);
  if (stored) derived.write(PROGRESS, { ...stamp, state: stored });
  return loadProgress(derived, stamp)?.end === state.end;
}

export function loadProgress(derived: Derived, stamp: FileStamp): LedgerState | undefined {
  const progress = derived.read<Progress | null>(PROGRESS);
  return progress && sameStamp(progress, stamp)
    ? { ...unpacked(progress.state), saved: { size: 0, end: 0 } }
    : undefined;
}
