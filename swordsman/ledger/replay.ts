// Brings a state up to the end of the ledger, reading only what it has not seen.

import { hex } from '@scure/base';
import type { Keys } from '../../shared/formats/keys/keys.ts';
import { type Entry, parseEntry } from '../../shared/formats/ledger/entry.ts';
import { leafHash } from '../../shared/formats/ledger/merkle.ts';
import { checkKnownEntry, checkLastSigner, checkSigned, Damage, follow, isNext, type KnownEntry } from './chain.ts';
import type { Derived } from './derived.ts';
import { type Line, lineAt, readLines } from './lines.ts';
import { addEntry, BLOCK_ENTRIES, flushIndexes, type LedgerState } from './state.ts';

/** Bounds the memory of a full rebuild. */
const FLUSH_EVERY = 16_384;

export interface ReplaySource {
  fd: number;
  keys: Keys;
  derived: Derived;
  known: KnownEntry | undefined;
  /** Called at intervals, at points from which a later replay could resume. It may throw to stop this replay. */
  onBreak?: ((state: LedgerState) => void) | undefined;
}

/** Reads the last line that the state has seen. Throws if that line has moved or changed. */
function lastSeen(fd: number, { start, end, leaf, tree }: LedgerState): { text: string; entry: Entry } | undefined {
  if (leaf === null) return undefined;
  const line = lineAt(fd, start);
  const same = line?.whole && line.end === end && hex.encode(leafHash(line.text)) === leaf;
  const entry = same ? parseEntry(line.text, tree.size) : undefined;
  if (!line || !entry) throw new Damage(tree.size, `Entry ${tree.size} has changed.`);
  return { text: line.text, entry };
}

/**
 * Returns the last line if it lacks its newline. The state includes that line only if it is a valid entry.
 *
 * Only the last entry's signature is checked, because the root that it signs covers every earlier line. The bare
 * records of an older keystore have no root, so the last block of those is checked and the rest is left to `verify`.
 */
export function replay(state: LedgerState, { fd, keys, derived, known, onBreak }: ReplaySource): Line | undefined {
  const seen = lastSeen(fd, state);
  let unchecked = seen ? [seen] : [];
  let unfinished: Line | undefined;
  checkKnownEntry(known, state);
  for (const line of readLines(fd, state.end)) {
    if (!line.whole) unfinished = line;
    if (!line.whole && !isNext(state, line.text, keys)) break;
    const entry = follow(state, line.text);
    addEntry(state, line.whole ? line : { ...line, end: line.end + 1 }, entry);
    checkKnownEntry(known, state);
    if (!entry.bare) unchecked = [];
    if (unchecked.push({ text: line.text, entry }) > BLOCK_ENTRIES) unchecked.shift();
    if (entry.seq % FLUSH_EVERY === 0) flushIndexes(state, derived);
    if (entry.seq % BLOCK_ENTRIES === 0 && line.whole && !entry.bare) onBreak?.(state);
  }
  const signers = unchecked.map(({ text, entry }) => checkSigned(state.before, text, entry, keys));
  checkKnownEntry(known, state, true);
  checkLastSigner(state, signers.at(-1), keys);
  return unfinished;
}
