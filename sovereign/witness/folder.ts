// Uses a folder as a witness. It signs nothing, but once it is synced elsewhere, a rollback here cannot change it.
import fs from 'node:fs';
import path from 'node:path';
import { sha256Hex } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { makeFolder, writeAtomically } from '../../shared/host/disk.ts';
import { readChecked } from '../../shared/host/files.ts';
import { bytesToText } from '../../shared/text.ts';
import type { Answer, Ledger } from './ledger.ts';

const EXTENSION = '.checkpoint';
const MAX_CHECKPOINT_BYTES = 64 * 1024;
/**
 * Compare this many of the newest checkpoints, to find a copy of the keystore that is in use elsewhere, and this many
 * of the largest, to find one that was ahead of this ledger.
 */
const NEWEST_COMPARED = 50;

function keptIn(folder: string): string[] {
  const files = fs
    .readdirSync(folder)
    .filter((name) => name.endsWith(EXTENSION))
    .sort()
    .map((name) => ({ file: path.join(folder, name), stats: fs.lstatSync(path.join(folder, name)) }))
    .filter(({ stats }) => stats.isFile() && stats.size <= MAX_CHECKPOINT_BYTES);
  const newest = files.toSorted((a, b) => b.stats.mtimeMs - a.stats.mtimeMs).slice(0, NEWEST_COMPARED);
  return [...new Set([...files.slice(-NEWEST_COMPARED), ...newest])].map(({ file }) =>
    bytesToText(readChecked(file, () => {})),
  );
}

/** `tookBefore` is true if this folder was given a checkpoint of the same origin before. */
export async function askFolder(root: string, ledger: Ledger, tookBefore: boolean): Promise<Answer> {
  // Do not create a missing folder, because that would hide that a drive is not mounted.
  if (!fs.existsSync(root)) throw new CodedError('not_witnessed', `${root} is not there. The next push tries again.`);
  const { checkpoint, size, origin } = ledger.head;
  const folder = path.join(root, `ledger-${sha256Hex(origin).slice(0, 16)}`);
  makeFolder(folder);
  const kept = keptIn(folder);
  if (tookBefore && kept.length === 0) {
    const next = 'Wait until it is synced. If it was emptied, remove this witness and add it again.';
    throw new CodedError('not_witnessed', `${root} holds none of the checkpoints that it was given. ${next}`);
  }
  const mismatch = await ledger.compare(kept);
  if (mismatch) return mismatch;
  // Names sort by ledger size. They include a hash, so that different checkpoints never overwrite each other.
  const name = `${String(size).padStart(12, '0')}-${sha256Hex(checkpoint).slice(0, 8)}${EXTENSION}`;
  writeAtomically(path.join(folder, name), checkpoint);
  return { checkpoint };
}
