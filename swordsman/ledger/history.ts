// The questions that rules and proofs ask of the ledger. The indexes only say where to look: each answer is read from
// the ledger itself.

import { CodedError } from '../../shared/errors.ts';
import { newestKey } from '../../shared/formats/keys/keys.ts';
import { type Entry, entrySigner, parseEntry } from '../../shared/formats/ledger/entry.ts';
import { type Hash, leafHash, nodeHash, rootOf, splitOf } from '../../shared/formats/ledger/merkle.ts';
import { Damage, REPAIR } from './chain.ts';
import { lineAt, readLines } from './lines.ts';
import { BLOCK_ENTRIES, type Blocks, blocksOf, type Place, startsTagged } from './state.ts';
import type { OpenLedger } from './writer.ts';

/** A label by which entries can be looked up. `Found` is the type of the entries that carry it. */
export type Tag<Found = Entry> = string & { finds?: Found };

export interface History {
  size(): number;
  root(): Hash;
  /** The newest entry in a lane. */
  head(lane: string): Entry | undefined;
  /** The entries that bear a tag, newest first. The cost does not depend on the other entries. */
  tagged<Found = Entry>(tag: Tag<Found>): Iterable<Found>;
  /** The newest of those. */
  newest<Found = Entry>(tag: Tag<Found>): Found | undefined;
  /** Whether a repair came after this entry, so that a later entry about it may have been lost. */
  repairedSince(entry: { seq: number }): boolean;
  /** Every entry from this number on, without checking signatures. This reads all of them. */
  from(seq: number): Iterable<Entry>;
  line(seq: number): string;
  /** The Merkle hash of a range of leaves that is a node of the tree, or of an earlier tree. */
  rangeHash(start: number, end: number): Hash;
}

/**
 * For each lane, the last line whose signature was checked. Every signing reads its lane's head, so this saves a check.
 */
const checked = new Map<string, string>();

/** Notes a line that this process has just signed, so that it does not verify its own signature. */
export function noteSigned(publicKeyHex: string, lane: string, line: string): void {
  checked.set(`${publicKeyHex} ${lane}`, line);
}

export function historyOf({ fd, keys, derived, state, rebuild }: OpenLedger): History {
  const publicKeyHex = newestKey(keys);

  function signedEntryAt({ seq, start }: Place): Entry {
    const text = lineAt(fd, start)?.text ?? '';
    const entry = parseEntry(text, seq);
    if (!entry || (checked.get(`${publicKeyHex} ${entry.lane}`) !== text && !entrySigner(text, entry, keys))) {
      throw new Damage(seq, `The entry at byte ${start} was changed.`);
    }
    noteSigned(publicKeyHex, entry.lane, text);
    return entry;
  }

  /** Rebuilds a damaged index and looks again, so that damage is never mistaken for "no such entry". */
  function indexed<T>(lookUp: () => T | undefined): T {
    const found = lookUp();
    if (found !== undefined) return found;
    rebuild();
    const rebuilt = lookUp();
    if (rebuilt !== undefined) return rebuilt;
    throw new CodedError('io_error', "The ledger's index cannot be rebuilt. Check the keystore's disk.");
  }

  function* tagged<Found>(tag: Tag<Found>): Generator<Found> {
    for (const start of indexed(() => startsTagged(state(), derived, tag))) {
      const entry = signedEntryAt({ seq: 0, start });
      if (entry.tags?.includes(tag)) yield entry as Found;
    }
  }

  const blocks = (): Blocks => indexed(() => blocksOf(state(), derived));

  function* linesFrom(seq: number): Generator<string> {
    const block = Math.floor((seq - 1) / BLOCK_ENTRIES);
    let at = block * BLOCK_ENTRIES;
    for (const { text } of readLines(fd, blocks().startOf(block))) if (++at >= seq) yield text;
  }

  function rangeHash(first: number, last: number): Hash {
    const { hashOf } = blocks();
    let lines: Generator<string> | undefined;
    // The index has the hash of each whole block. The remaining leaves are consecutive, so one reader supplies them in
    // order.
    function hashOfRange(start: number, end: number): Hash {
      if (end - start === BLOCK_ENTRIES && start % BLOCK_ENTRIES === 0 && !lines) return hashOf(start / BLOCK_ENTRIES);
      if (end - start > 1)
        return nodeHash(hashOfRange(start, splitOf(start, end)), hashOfRange(splitOf(start, end), end));
      lines ??= linesFrom(start + 1);
      return leafHash(lines.next().value ?? '');
    }
    return hashOfRange(first, last);
  }

  return {
    size: () => state().tree.size,
    root: () => rootOf(state().tree),
    head(lane) {
      const place = state().lanes.get(lane)?.head;
      return place && signedEntryAt(place);
    },
    tagged,
    newest: (tag) => tagged(tag).next().value,
    repairedSince: ({ seq }) => seq < (state().lanes.get(REPAIR)?.head.seq ?? 0),
    *from(first) {
      if (first > state().tree.size) return;
      let seq = first;
      for (const text of linesFrom(first)) {
        const entry = parseEntry(text, seq);
        if (!entry) throw new Damage(seq, `Entry ${seq} cannot be read.`);
        yield entry;
        seq++;
      }
    },
    line: (seq) => linesFrom(seq).next().value ?? '',
    rangeHash,
  };
}
