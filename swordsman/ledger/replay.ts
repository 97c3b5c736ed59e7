// Brings a summary up to the end of the ledger, reading only what it has not seen.
import { hex } from '@scure/base';
import { type Entry, parseEntry } from '../../shared/formats/ledger/entry.ts';
import { leafHash } from '../../shared/formats/ledger/merkle.ts';
import { Damage, follow, heed, isNext, vouch, type Witness } from './chain.ts';
import type { Derived } from './derived.ts';
import { type Line, lineAt, readLines } from './lines.ts';
import { BLOCK_ENTRIES, type Summary, shelve, summarise } from './summary.ts';

/** Bounds the memory of a full rebuild. */
const SHELVE_EVERY = 16_384;

export interface ReplaySource {
  fd: number;
  publicKeyHex: string;
  derived: Derived;
  witness: Witness | undefined;
}

/** The summary's last line, which must still be where it was. */
function lastSeen(fd: number, { start, end, leaf, tree }: Summary): { text: string; entry: Entry } | undefined {
  if (leaf === null) return undefined;
  const line = lineAt(fd, start);
  const same = line?.whole && line.end === end && hex.encode(leafHash(line.text)) === leaf;
  const entry = same ? parseEntry(line.text, tree.size) : undefined;
  if (!line || !entry) throw new Damage(tree.size, `Entry ${tree.size} has changed.`);
  return { text: line.text, entry };
}

/**
 * Returns the last line if it lacks its newline. The summary has taken it in only if it is a good entry.
 *
 * One signature is checked, the last, because its root vouches for every line before it. Nothing vouches for the bare
 * records of an older keystore, so there the last block of them is checked, and the rest is left to `verify`.
 */
export function replay(summary: Summary, { fd, publicKeyHex, derived, witness }: ReplaySource): Line | undefined {
  const seen = lastSeen(fd, summary);
  let unvouched = seen ? [seen] : [];
  let unfinished: Line | undefined;
  heed(witness, summary);
  for (const line of readLines(fd, summary.end)) {
    if (!line.whole) unfinished = line;
    if (!line.whole && !isNext(summary, line.text, publicKeyHex)) break;
    const entry = follow(summary, line.text);
    summarise(summary, line.whole ? line : { ...line, end: line.end + 1 }, entry);
    heed(witness, summary);
    if (!entry.bare) unvouched = [];
    if (unvouched.push({ text: line.text, entry }) > BLOCK_ENTRIES) unvouched.shift();
    if (entry.seq % SHELVE_EVERY === 0) shelve(summary, derived);
  }
  for (const { text, entry } of unvouched) vouch(summary.before, text, entry, publicKeyHex);
  heed(witness, summary, true);
  return unfinished;
}
