// Checks that a line is the next entry of a ledger. Signing, `sovereign verify`, repair and the report verifier all use
// these checks. A failed check returns a sentence that says what is wrong.

import { hex } from '@scure/base';
import { isoToMs } from '../../time.ts';
import type { IdentityKey, Keys } from '../keys/keys.ts';
import { type Entry, type EntryBody, entrySigner, parseEntry } from './entry.ts';
import { addLeaf, emptyFrontier, type Frontier, type Hash, leafHash, rootOf } from './merkle.ts';

export interface Chain {
  tree: Frontier;
  /** The last line's leaf hash, in hex. Undefined if only the tree is known: then `root` alone makes the link. */
  leaf: string | null | undefined;
  /** Whether a numbered entry has been seen. Bare records, the oldest format, may only come before the first one. */
  numbered: boolean;
  /** The last line, if it is a bare record. */
  bare?: Entry;
}

export const emptyChain = (): Chain & { leaf: string | null } => ({
  tree: emptyFrontier(),
  leaf: null,
  numbered: false,
});

export type Links = Pick<EntryBody, 'seq' | 'prev' | 'root'>;

/** The members that tie the next entry to this chain. */
export function linksAfter({ tree, leaf }: { tree: Frontier; leaf: string | null }): Links {
  return { seq: tree.size + 1, prev: leaf, root: hex.encode(rootOf(tree)) };
}

export function isEarlier(entry: { at: string }, than: { at: string } | undefined): boolean {
  return than !== undefined && Number(isoToMs(entry.at)) < Number(isoToMs(than.at));
}

/**
 * Whether a bare record's `prior` is not the record before it. That need not be damage, since an older policy could
 * allow it.
 */
export function breaksBareChain({ bare }: Chain, entry: Entry): boolean {
  return bare !== undefined && entry.bare === true && entry.record.prior !== bare.record.kappa;
}

export type NextEntry = { entry: Entry; fault?: undefined } | { entry?: undefined; fault: string };

/** The quick checks: the line is an entry, has the next number, and names the line before it. */
export function readNext(chain: Chain, line: string): NextEntry {
  const seq = chain.tree.size + 1;
  const bad = (why: string): NextEntry => ({ fault: `Entry ${seq} ${why}.` });
  const entry = parseEntry(line, seq);
  if (!entry) return bad('cannot be read, or is from a newer release');
  if (entry.bare && chain.numbered) return bad('is a bare record, added by another signer');
  if (breaksBareChain(chain, entry) && isEarlier(entry, chain.bare))
    return bad('is an earlier record, out of its place');
  if (entry.seq !== seq) return bad(`is missing: entry ${entry.seq} stands in its place`);
  if (!entry.bare && chain.leaf !== undefined && entry.prev !== chain.leaf) {
    return bad('does not follow the line before it, so one of the two was changed');
  }
  return { entry };
}

export type Signing = { signer: IdentityKey; fault?: undefined } | { signer?: undefined; fault: string };

/** The slow checks: the entry's signature, and its root against the tree of the lines before it. */
export function checkSigning(before: Frontier, line: string, entry: Entry, keys: Keys): Signing {
  const { seq } = entry;
  const signer = entrySigner(line, entry, keys);
  if (!signer) return { fault: `Entry ${seq} was changed, or is another key's: its signature does not hold.` };
  const follows = entry.bare || entry.root === hex.encode(rootOf(before));
  return follows ? { signer } : { fault: `A line before entry ${seq} was changed: they no longer give its root.` };
}

/** Runs both the quick checks and the slow ones. */
export function checkNext(chain: Chain, line: string, keys: Keys): NextEntry & { signer?: IdentityKey } {
  const next = readNext(chain, line);
  if (!next.entry) return next;
  const { signer, fault } = checkSigning(chain.tree, line, next.entry, keys);
  return signer ? { ...next, signer } : { fault };
}

export function extend(
  chain: Chain,
  line: string,
  entry: Entry,
  onSubtree?: (leaves: number, hash: Hash) => void,
): void {
  const leaf = leafHash(line);
  addLeaf(chain.tree, leaf, onSubtree);
  chain.leaf = hex.encode(leaf);
  chain.numbered ||= !entry.bare;
  chain.bare = entry.bare && entry;
}
