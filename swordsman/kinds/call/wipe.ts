// Removes erased details from a session's file. Other processes only append to the file, so the part that already
// exists can be changed without the lock.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { moveDurably, writeAll } from '../../../shared/host/disk.ts';
import { ifPresent, withFile } from '../../../shared/host/files.ts';
import type { KeystoreFiles } from '../../keystore/keystore.ts';
import { detailsFile, type Place } from './store.ts';

const CHUNK_BYTES = 64 * 1024;
/** A file system frees space only in blocks of about this size. */
const BLOCK_BYTES = 4096;

const draftsOf = (files: KeystoreFiles, session: string): string => `${detailsFile(files, session)}.draft`;

export const storedBytes = (files: KeystoreFiles, session: string): number =>
  fs.statSync(detailsFile(files, session), { throwIfNoEntry: false })?.size ?? 0;

/** The ranges within the first `bytes` of a file that are outside the `kept` places. `kept` must be in order. */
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

/** Zeroes the first `bytes` of a session's file, except for the kept places. This also erases what crashes left. */
export function eraseAllBut(files: KeystoreFiles, session: string, kept: Place[], bytes: number): void {
  // A draft that a crash left behind may contain the details that are being erased.
  fs.rmSync(draftsOf(files, session), { force: true, recursive: true });
  const zeros = Buffer.alloc(CHUNK_BYTES);
  ifPresent(() =>
    withFile(detailsFile(files, session), 'r+', (fd) => {
      for (const [start, end] of gapsBetween(kept, bytes)) {
        for (const { at, chunk } of chunksOf(fd, start, end)) {
          const blank = zeros.subarray(0, chunk.length);
          // Skip zeros, because writing to a hole in a sparse file would allocate its space again.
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
 * Frees the space of erased details by replacing the file with a sparse copy, in which each kept place has its old
 * offset. `underLock` must take the lock, and run `finish` only if `kept` is still correct. Returns false if the caller
 * must try again.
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
  // Another `forget` may delete the draft at any time. `finish` never creates it again, since it would be incomplete.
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
