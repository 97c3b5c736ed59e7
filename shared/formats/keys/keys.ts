// The keys of one identity, and the part of its ledger that each one may sign.
import { hex } from '@scure/base';
import type { TreeHead } from '../ledger/merkle.ts';

/** A ledger's size, and its root in hex. */
export interface KeyEnd {
  size: number;
  root: string;
}

export interface IdentityKey {
  publicKeyHex: string;
  /** The ledger as it stood when this key was retired. The newest key has none. */
  end?: KeyEnd;
  /** Someone else may hold it, so its signature alone shows nothing. */
  stolen?: true;
}

/** Oldest first, and never empty. */
export type Keys = readonly IdentityKey[];

export const soleKey = (publicKeyHex: string): Keys => [{ publicKeyHex }];

/** The one that names the identity and its ledger. */
export const firstKey = (keys: Keys): string => (keys[0] as IdentityKey).publicKeyHex;

export const newestKey = (keys: Keys): string => (keys.at(-1) as IdentityKey).publicKeyHex;

/** Its place in the list, or -1. */
export const placeOf = (keys: Keys, publicKeyHex: string | undefined): number =>
  keys.findIndex((key) => key.publicKeyHex === publicKeyHex);

/** The keys that may have signed this entry. Newer keys are included, because a repair signs old entries again. */
export const keysFor = (keys: Keys, seq: number): Keys => keys.filter(({ end }) => !end || seq <= end.size);

export const endsAt = ({ end }: IdentityKey, tree: TreeHead | undefined): boolean =>
  tree !== undefined && end?.size === tree.size && end.root === hex.encode(tree.root);
