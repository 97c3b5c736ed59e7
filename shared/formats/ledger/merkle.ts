// The Merkle tree of RFC 6962, section 2.1. Proofs are checked as RFC 9162, sections 2.1.3.2 and 2.1.4.2, describe.
// Sizes can pass 2^32, so this halves and takes remainders where the RFCs shift and mask.
import { sha256 } from '../../crypto.ts';

export type Hash = Uint8Array;

/** The hash of the leaves from `start` up to, but not including, `end`. */
export type RangeHash = (start: number, end: number) => Hash;

export function leafHash(line: string): Hash {
  return sha256(`\0${line}`);
}

export function nodeHash(left: Hash, right: Hash): Hash {
  const node = new Uint8Array(65);
  node[0] = 1;
  node.set(left, 1);
  node.set(right, 33);
  return sha256(node);
}

export function sameHash(a: Hash, b: Hash): boolean {
  return a.length === b.length && a.every((byte, i) => byte === b[i]);
}

/** All that is needed to go on appending: the roots of the tree's perfect subtrees, from the largest down. */
export interface Frontier {
  size: number;
  peaks: Hash[];
}

export function emptyFrontier(): Frontier {
  return { size: 0, peaks: [] };
}

/** Adds a leaf. `onSubtree` is told of each perfect subtree that it completes. */
export function addLeaf(tree: Frontier, leaf: Hash, onSubtree?: (leaves: number, hash: Hash) => void): void {
  let hash = leaf;
  tree.size++;
  for (let leaves = 2; tree.size % leaves === 0; leaves *= 2) {
    hash = nodeHash(tree.peaks.pop() as Hash, hash);
    onSubtree?.(leaves, hash);
  }
  tree.peaks.push(hash);
}

export function rootOf({ peaks }: Frontier): Hash {
  return peaks.length === 0 ? sha256('') : peaks.reduceRight((right, left) => nodeHash(left, right));
}

/** Where a range of two or more leaves divides: after the largest power of two below its length. */
export function splitOf(start: number, end: number): number {
  let left = 1;
  while (left * 2 < end - start) left *= 2;
  return start + left;
}

export function inclusionPath(index: number, size: number, hashOf: RangeHash): Hash[] {
  const path: Hash[] = [];
  for (let [start, end] = [0, size]; end - start > 1; ) {
    const split = splitOf(start, end);
    path.unshift(index < split ? hashOf(split, end) : hashOf(start, split));
    [start, end] = index < split ? [start, split] : [split, end];
  }
  return path;
}

export function consistencyPath(oldSize: number, size: number, hashOf: RangeHash): Hash[] {
  if (oldSize === 0) return [];
  const path: Hash[] = [];
  let [start, end] = [0, size];
  while (end !== oldSize) {
    const split = splitOf(start, end);
    path.unshift(oldSize <= split ? hashOf(split, end) : hashOf(start, split));
    [start, end] = oldSize <= split ? [start, split] : [split, end];
  }
  return start === 0 ? path : [hashOf(start, end), ...path];
}

const half = (n: number): number => Math.floor(n / 2);

/**
 * Climbs from a node to the root. `whole` takes every hash of the path, and `left` only those to the node's left.
 * Undefined if the path is too long or too short for this place in the tree.
 */
function climb(start: Hash, place: number, lastPlace: number, path: Hash[]): { whole: Hash; left: Hash } | undefined {
  let [whole, left, at, last] = [start, start, place, lastPlace];
  for (const sibling of path) {
    if (last === 0) return undefined;
    if (at % 2 === 1 || at === last) {
      [whole, left] = [nodeHash(sibling, whole), nodeHash(sibling, left)];
      while (at % 2 === 0 && at !== 0) [at, last] = [half(at), half(last)];
    } else {
      whole = nodeHash(whole, sibling);
    }
    [at, last] = [half(at), half(last)];
  }
  return last === 0 ? { whole, left } : undefined;
}

export interface TreeHead {
  size: number;
  root: Hash;
}

export function inclusionHolds(leaf: Hash, index: number, tree: TreeHead, path: Hash[]): boolean {
  const top = index >= 0 && index < tree.size ? climb(leaf, index, tree.size - 1, path) : undefined;
  return top !== undefined && sameHash(top.whole, tree.root);
}

export function consistencyHolds(old: TreeHead, tree: TreeHead, path: Hash[]): boolean {
  if (old.size > tree.size) return false;
  if (old.size === tree.size) return path.length === 0 && sameHash(old.root, tree.root);
  if (old.size === 0) return path.length === 0 && sameHash(old.root, rootOf(emptyFrontier()));
  let [at, last] = [old.size - 1, tree.size - 1];
  while (at % 2 === 1) [at, last] = [half(at), half(last)];
  // If the old tree is a perfect subtree of the new one, the proof leaves its root out.
  const [start, ...rest] = at === 0 ? [old.root, ...path] : path;
  const top = start && climb(start, at, last, rest);
  return top !== undefined && sameHash(top.left, old.root) && sameHash(top.whole, tree.root);
}
