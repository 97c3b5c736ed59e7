// The tip is a small file that notes the ledger's last entry, size and date after each write. A ledger that disagrees
// with it stops signing, but the tip is never used in place of an entry.
import fs from 'node:fs';
import type { KnownEntry, OwnChain } from './chain.ts';
import type { Derived } from './derived.ts';

export interface FileStamp {
  bytes: number;
  modified: string;
}

export type Tip = KnownEntry & FileStamp & Pick<OwnChain, 'repairedAt'>;

export function stampOf(fd: number): FileStamp {
  const { size, mtimeNs } = fs.fstatSync(fd, { bigint: true });
  return { bytes: Number(size), modified: String(mtimeNs) };
}

export const sameStamp = (a: FileStamp | undefined, b: FileStamp): boolean =>
  a?.bytes === b.bytes && a.modified === b.modified;

/** The name under which an unfinished rebuild is saved. */
export const PROGRESS = 'rebuild';

export function dropProgress(derived: Derived): void {
  if (derived.read(PROGRESS)) derived.write(PROGRESS, null);
}

export function readTip(derived: Derived): Tip | undefined {
  return derived.read<Tip>('tip');
}

export function writeTip(derived: Derived, { tree, leaf, repairedAt }: OwnChain, stamp: FileStamp): Tip {
  const tip = { seq: tree.size, leaf, repairedAt, ...stamp };
  derived.write('tip', tip);
  return tip;
}

/** Makes every Swordsman read the whole ledger, and check that this tip's entry is in it, before it signs again. */
export function forceFullRead(derived: Derived, tip = readTip(derived)): void {
  dropProgress(derived);
  if (tip) derived.write('tip', { ...tip, modified: 'unknown' });
}

/**
 * Whether `tip` is newer than `of`. A tip from after a repair is newer than any from before it, whatever its number.
 */
export function isAhead(tip: Tip, of: Tip | undefined): boolean {
  return !of || tip.repairedAt > of.repairedAt || (tip.repairedAt === of.repairedAt && tip.seq > of.seq);
}
