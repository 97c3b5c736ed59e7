// Wraps the ledger checks that every verifier uses. For the Swordsman's own ledger a fault throws `Damage`, which stops
// signing.

import { sha256Hex } from '../../shared/crypto.ts';
import { Refusal } from '../../shared/errors.ts';
import { endsAt, firstKey, type IdentityKey, type Keys } from '../../shared/formats/keys/keys.ts';
import * as links from '../../shared/formats/ledger/chain.ts';
import { originOf } from '../../shared/formats/ledger/checkpoint.ts';
import type { Entry } from '../../shared/formats/ledger/entry.ts';
import { type Frontier, type Hash, rootOf } from '../../shared/formats/ledger/merkle.ts';

export class Damage extends Refusal {
  /** The number of the first entry that is bad or missing. */
  readonly seq: number;
  readonly fault: string;

  constructor(seq: number, fault: string) {
    const next = 'The owner can look with "sovereign verify", and carry on with "sovereign ledger repair".';
    super('ledger_damaged', `The ledger is damaged, so nothing is signed. ${fault} ${next}`);
    this.seq = seq;
    this.fault = fault;
  }
}

export const missingLedger = (): Damage => new Damage(1, 'ledger.jsonl is missing.');

/** The kind and lane of a repair's entry. */
export const REPAIR = 'repair';

/**
 * The ledger's origin (its name in checkpoints) after this repair, or before any repair. Each repair's record names the
 * previous origin, so the two histories are linked.
 */
export function originAfter(keys: Keys, repair: Entry | undefined): string {
  return originOf(firstKey(keys), repair && sha256Hex(JSON.stringify(repair.record)).slice(0, 16));
}

export interface OwnChain extends links.Chain {
  leaf: string | null;
  /** The time of the last repair, or empty. */
  repairedAt: string;
}

export const newChain = (): OwnChain => ({ ...links.emptyChain(), repairedAt: '' });

export function follow(chain: OwnChain, line: string): Entry {
  const next = links.readNext(chain, line);
  if (next.entry) return next.entry;
  throw new Damage(chain.tree.size + 1, next.fault);
}

/** Returns the key that signed it. */
export function checkSigned(before: Frontier, line: string, entry: Entry, keys: Keys): IdentityKey {
  const { signer, fault } = links.checkSigning(before, line, entry, keys);
  if (signer) return signer;
  throw new Damage(entry.seq, fault);
}

/**
 * If a retired key signed the last entry, the ledger must end exactly where the last rotation left it. Otherwise it is
 * an older copy, or was written with a stolen key, and the new key would vouch for it by signing the next entry.
 */
export function checkLastSigner({ tree }: OwnChain, signer: IdentityKey | undefined, keys: Keys): void {
  const retired = keys.at(-2);
  if (!retired || signer === keys.at(-1) || endsAt(retired, { size: tree.size, root: rootOf(tree) })) return;
  throw new Damage(tree.size + 1, `It is not the ledger in which the last key ended, at entry ${retired.end?.size}.`);
}

export function addToChain(
  chain: OwnChain,
  line: string,
  entry: Entry,
  onSubtree?: (leaves: number, hash: Hash) => void,
): void {
  links.extend(chain, line, entry, onSubtree);
  if (entry.kind === REPAIR) chain.repairedAt = entry.at;
}

/** An entry that the ledger is known to have held. A chain alone cannot show that its end was cut off. */
export interface KnownEntry {
  seq: number;
  leaf: string | null;
}

/** Call after each entry, and with `ended` after the last. */
export function checkKnownEntry(
  known: KnownEntry | undefined,
  { tree: { size }, leaf }: OwnChain,
  ended = false,
): void {
  if (known?.seq === size && known.leaf !== leaf) {
    throw new Damage(size, `Entry ${size} is not the one that was signed here.`);
  }
  if (ended && known && known.seq > size) {
    throw new Damage(size + 1, `It ends at entry ${size}, but ${known.seq} were signed here.`);
  }
}

/** Whether a line passes every check as the next entry. It is used to keep a good entry that lacks only its newline. */
export function isNext(chain: OwnChain, line: string, keys: Keys): boolean {
  return links.checkNext(chain, line, keys).entry !== undefined;
}
