// A folder as a witness. It signs nothing, but once it is synced elsewhere, rolling this machine back does not change it.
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
/** A copy of the keystore that is in use elsewhere shows among the newest files. One that was ahead shows in the last. */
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

/** `tookBefore` says that it was given a checkpoint of this origin. */
export async function askFolder(root: string, ledger: Ledger, tookBefore: boolean): Promise<Answer> {
  // Making it would hide that a drive is not mounted.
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
  // The name sorts by size, and two that differ never replace each other.
  const name = `${String(size).padStart(12, '0')}-${sha256Hex(checkpoint).slice(0, 8)}${EXTENSION}`;
  writeAtomically(path.join(folder, name), checkpoint);
  return { checkpoint };
}
