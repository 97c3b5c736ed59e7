// What makes a line the next entry of a ledger. Signing, `verify` and `repair` all judge by this.
import { hex } from '@scure/base';
import { Refusal } from '../../shared/errors.ts';
import { type Entry, type EntryBody, entrySigned, parseEntry } from '../../shared/formats/ledger/entry.ts';
import {
  addLeaf,
  emptyFrontier,
  type Frontier,
  type Hash,
  leafHash,
  rootOf,
} from '../../shared/formats/ledger/merkle.ts';
import { isoToMs } from '../../shared/time.ts';

export class Damage extends Refusal {
  /** The number of the first entry that is bad or missing. */
  readonly seq: number;
  readonly fault: string;

  constructor(seq: number, fault: string) {
    const next = 'The owner can look with "swordsman verify", and carry on with "swordsman repair".';
    super('ledger_damaged', `The ledger is damaged, so nothing is signed. ${fault} ${next}`);
    this.seq = seq;
    this.fault = fault;
  }
}

export const missingLedger = (): Damage => new Damage(1, 'ledger.jsonl is missing.');

/** The kind and lane of a repair's entry. */
export const REPAIR = 'repair';

export interface Chain {
  tree: Frontier;
  /** The last line's leaf hash, in hex. */
  leaf: string | null;
  /** Whether an entry of ours has appeared. Bare records may only come before the first. */
  numbered: boolean;
  /** The last line, if it is a bare record. */
  bare?: Entry;
  /** The time of the last repair, or empty. */
  repairedAt: string;
}

export function emptyChain(): Chain {
  return { tree: emptyFrontier(), leaf: null, numbered: false, repairedAt: '' };
}

export type Links = Pick<EntryBody, 'seq' | 'prev' | 'root'>;

/** The members that tie the next entry to this chain. */
export function linksAfter({ tree, leaf }: Chain): Links {
  return { seq: tree.size + 1, prev: leaf, root: hex.encode(rootOf(tree)) };
}

export function isEarlier(entry: { at: string }, than: { at: string } | undefined): boolean {
  return than !== undefined && Number(isoToMs(entry.at)) < Number(isoToMs(than.at));
}

/** Bare records are linked only by `prior`, and an older policy could switch that off. */
export function breaksBareChain({ bare }: Chain, entry: Entry): boolean {
  return bare !== undefined && entry.bare === true && entry.record.prior !== bare.record.kappa;
}

/** The quick checks: the line is an entry, has the next number, and names the line before it. */
export function follow(chain: Chain, line: string): Entry {
  const seq = chain.tree.size + 1;
  const entry = parseEntry(line, seq);
  if (!entry) throw new Damage(seq, `Entry ${seq} cannot be read, or is from a newer release.`);
  if (entry.bare && chain.numbered) throw new Damage(seq, `Entry ${seq} is a bare record, added by another signer.`);
  if (breaksBareChain(chain, entry) && isEarlier(entry, chain.bare)) {
    throw new Damage(seq, `Entry ${seq} is an earlier record, out of its place.`);
  }
  if (entry.seq !== seq) throw new Damage(seq, `Entry ${seq} is missing: entry ${entry.seq} stands in its place.`);
  if (!entry.bare && entry.prev !== chain.leaf) {
    throw new Damage(seq, `Entry ${seq} does not follow the line before it, so one of the two was changed.`);
  }
  return entry;
}

/** The slow checks: the entry's signature, and its root against the tree of the lines before it. */
export function vouch(before: Frontier, line: string, entry: Entry, publicKeyHex: string): void {
  const { seq } = entry;
  if (!entrySigned(line, entry, publicKeyHex)) {
    throw new Damage(seq, `Entry ${seq} was changed, or is another key's: its signature does not hold.`);
  }
  if (!entry.bare && entry.root !== hex.encode(rootOf(before))) {
    throw new Damage(seq, `A line before entry ${seq} was changed: they no longer give its root.`);
  }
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
  if (entry.kind === REPAIR) chain.repairedAt = entry.at;
}

/** An entry that the ledger is known to have held. A chain alone cannot show that its end was cut off. */
export interface Witness {
  seq: number;
  leaf: string | null;
}

/** Call after each entry, and with `ended` after the last. */
export function heed(witness: Witness | undefined, { tree: { size }, leaf }: Chain, ended = false): void {
  if (witness?.seq === size && witness.leaf !== leaf) {
    throw new Damage(size, `Entry ${size} is not the one that was signed here.`);
  }
  if (ended && witness && witness.seq > size) {
    throw new Damage(size + 1, `It ends at entry ${size}, but ${witness.seq} were signed here.`);
  }
}

/** Whether a line passes every check as the chain's next. One that only lacks its newline must not be lost. */
export function isNext(chain: Chain, line: string, publicKeyHex: string): boolean {
  try {
    vouch(chain.tree, line, follow(chain, line), publicKeyHex);
    return true;
  } catch (error) {
    if (error instanceof Damage) return false;
    throw error;
  }
}
