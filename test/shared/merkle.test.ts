import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import {
  addLeaf,
  consistencyHolds,
  consistencyPath,
  emptyFrontier,
  inclusionHolds,
  inclusionPath,
  leafHash,
  rootOf,
} from '../../shared/formats/ledger/merkle.ts';

const sha256 = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();

/** MTH as RFC 6962 defines it, over the leaves "0", "1" and so on. */
function mth(start, end) {
  if (end === start) return sha256();
  if (end - start === 1) return sha256(Buffer.of(0), Buffer.from(String(start)));
  const k = 2 ** Math.ceil(Math.log2(end - start) - 1);
  return sha256(Buffer.of(1), mth(start, start + k), mth(start + k, end));
}

const SIZES = Array.from({ length: 20 }, (_, i) => i + 1);
const head = (size) => ({ size, root: mth(0, size) });
const STRANGER = sha256(Buffer.from('x'));

/** The path with a hash changed, dropped or added. */
const spoilt = (path) => [
  ...path.flatMap((_, i) => [path.with(i, STRANGER), path.toSpliced(i, 1)]),
  [...path, STRANGER],
];

test("a frontier gives the RFC's root at every size", () => {
  const tree = emptyFrontier();
  for (let size = 0; size < 70; size++) {
    expect(Buffer.from(rootOf(tree))).toEqual(mth(0, size));
    addLeaf(tree, leafHash(String(size)));
  }
});

test.each(SIZES)('in a tree of %i, each inclusion proof holds for its own leaf and place only', (size) => {
  for (let index = 0; index < size; index++) {
    const [leaf, path] = [mth(index, index + 1), inclusionPath(index, size, mth)];
    expect(inclusionHolds(leaf, index, head(size), path)).toBe(true);
    expect(inclusionHolds(STRANGER, index, head(size), path)).toBe(false);
    for (const other of [index - 1, index + 1]) expect(inclusionHolds(leaf, other, head(size), path)).toBe(false);
    for (const bad of spoilt(path)) expect(inclusionHolds(leaf, index, head(size), bad)).toBe(false);
  }
});

test.each(SIZES)('a tree of %i is consistent with each earlier one, and with no other', (size) => {
  for (let old = 0; old <= size; old++) {
    const path = consistencyPath(old, size, mth);
    expect(consistencyHolds(head(old), head(size), path)).toBe(true);
    expect(consistencyHolds({ size: old, root: STRANGER }, head(size), path)).toBe(false);
    for (const bad of spoilt(path)) expect(consistencyHolds(head(old), head(size), bad)).toBe(false);
  }
  expect(consistencyHolds(head(size + 1), head(size), [])).toBe(false);
});
