// Takes erased details out of a session's file. Signers write only past its end, so all before that needs no lock.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { moveDurably, writeAll } from '../../../shared/host/disk.ts';
import { ifPresent, withFile } from '../../../shared/host/files.ts';
import type { KeystoreFiles } from '../../keystore/keystore.ts';
import { detailsFile, type Place } from './store.ts';

const CHUNK_BYTES = 64 * 1024;
/** A disk gives room back only in blocks of about this size. */
const BLOCK_BYTES = 4096;

const draftsOf = (files: KeystoreFiles, session: string): string => `${detailsFile(files, session)}.draft`;

export const storedBytes = (files: KeystoreFiles, session: string): number =>
  fs.statSync(detailsFile(files, session), { throwIfNoEntry: false })?.size ?? 0;

/** The stretches of the first `bytes` that lie outside these places, which are in order. */
function gapsBetween(kept: Place[], bytes: number): [start: number, end: number][] {
  let at = 0;
  return [...kept, [bytes, 0] as Place].flatMap(([start, length]): [number, number][] => {
    const [from, to] = [at, Math.min(start, bytes)];
    at = start + length;
    return from < to ? [[from, to]] : [];
  });
}

function* chunksOf(fd: number, start: number, end: number): Generator<{ at: number; chunk: Buffer }> {
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Math.max(0, end - start)));
  for (let at = start; at < end; at += buffer.length) {
    yield { at, chunk: buffer.subarray(0, fs.readSync(fd, buffer, 0, Math.min(buffer.length, end - at), at)) };
  }
}

/** Overwrites the first `bytes` of a session's file, but for the kept places. That takes what crashes left, too. */
export function eraseAllBut(files: KeystoreFiles, session: string, kept: Place[], bytes: number): void {
  // A copy that a crash left may hold what is to go now.
  fs.rmSync(draftsOf(files, session), { force: true, recursive: true });
  const zeros = Buffer.alloc(CHUNK_BYTES);
  ifPresent(() =>
    withFile(detailsFile(files, session), 'r+', (fd) => {
      for (const [start, end] of gapsBetween(kept, bytes)) {
        for (const { at, chunk } of chunksOf(fd, start, end)) {
          const blank = zeros.subarray(0, chunk.length);
          // Writing over a hole would take its room again.
          if (!chunk.equals(blank)) writeAll(fd, blank, at);
        }
      }
      fs.fdatasyncSync(fd);
    }),
  );
}

/** Copies places to the same offsets of another file, and syncs it. What lies between them stays a hole. */
function copyPlaces(from: string, to: string, flags: string, places: Place[]): void {
  withFile(from, 'r', (source) =>
    withFile(to, flags, (target) => {
      for (const [start, length] of places) {
        for (const { at, chunk } of chunksOf(source, start, start + length)) writeAll(target, chunk, at);
      }
      fs.fdatasyncSync(target);
    }),
  );
}

/**
 * Replaces the file by a sparse copy, in which each kept place is where the ledger says and the rest takes no room.
 * `underLock` must run `finish` under the lock if `kept` is still right. The result is false if this must be done again.
 */
export async function freeErased(
  files: KeystoreFiles,
  session: string,
  kept: Place[],
  bytes: number,
  underLock: (finish: () => boolean) => Promise<boolean>,
): Promise<boolean> {
  if (gapsBetween(kept, bytes).every(([start, end]) => end - start < BLOCK_BYTES)) return underLock(() => true);
  const [file, drafts] = [detailsFile(files, session), draftsOf(files, session)];
  // Another `forget` may remove the draft at any time, so no step makes it a second time.
  const draft = path.join(drafts, randomBytes(6).toString('hex'));
  function finish(): true {
    copyPlaces(file, draft, 'r+', [[bytes, storedBytes(files, session) - bytes]]);
    moveDurably(draft, file);
    return true;
  }
  try {
    fs.mkdirSync(drafts, { recursive: true, mode: 0o700 });
    ifPresent(() => copyPlaces(file, draft, 'wx', kept));
    return await underLock(() => ifPresent(finish) ?? true);
  } finally {
    fs.rmSync(drafts, { force: true, recursive: true });
  }
}
