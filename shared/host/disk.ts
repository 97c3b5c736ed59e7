// Writes that survive a crash or a power cut.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../errors.ts';
import { ifPresent, withFile } from './files.ts';

/** A write may take only part of the bytes. */
export function writeAll(fd: number, bytes: Uint8Array, position?: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += fs.writeSync(fd, bytes, done, bytes.length - done, position === undefined ? null : position + done);
  }
}

/** A new name is durable only once its folder is synced. Windows cannot sync a folder, and journals names itself. */
export function syncFolder(folder: string): void {
  if (process.platform !== 'win32') withFile(folder, 'r', fs.fsyncSync);
}

export function makeFolder(folder: string): void {
  if (fs.mkdirSync(folder, { recursive: true, mode: 0o700 })) syncFolder(path.dirname(folder));
}

export const removeTree = (folder: string): void => fs.rmSync(folder, { recursive: true, force: true });

export function moveDurably(from: string, to: string): void {
  fs.renameSync(from, to);
  syncFolder(path.dirname(to));
}

export function checkNewFile(file: string): void {
  if (!fs.lstatSync(file, { throwIfNoEntry: false })) return;
  throw new CodedError('out_exists', `${file} exists, and is never replaced. Choose another name.`);
}

export function moveToNewName(from: string, to: string): void {
  checkNewFile(to);
  moveDurably(from, to);
}

export interface WriteOptions {
  /**
   * Where the content is written first. A caller that holds a lock gives a fixed path, so that the next write removes
   * what a crash left there. Default: a new name beside the file.
   */
  draft?: string;
  /** Gives the finished draft the file's name. Default: `moveDurably`. */
  install?(draft: string, file: string): void;
}

/**
 * Replaces a file so that readers, and the disk after a crash, have either all of the old content or all of the new.
 * Only the file's owner can read it, unless `content` changes the mode.
 */
export function writeAtomically(
  file: string,
  content: string | ((fd: number) => void),
  { draft = `${file}.${randomUUID()}.draft`, install = moveDurably }: WriteOptions = {},
): void {
  const removeDraft = (): void => fs.rmSync(draft, { force: true, recursive: true });
  // The draft is always made afresh, so that a link in its place cannot lead the write elsewhere.
  removeDraft();
  try {
    withFile(draft, 'wx', (fd) => {
      if (typeof content === 'string') writeAll(fd, Buffer.from(content));
      else content(fd);
      fs.fsyncSync(fd);
    });
    install(draft, file);
  } finally {
    removeDraft();
  }
}

const COPY_BYTES = 1 << 20;

export function copyRange(from: number, to: number, start: number, end: number): void {
  const buffer = Buffer.alloc(Math.min(COPY_BYTES, end - start));
  for (let at = start, read = 1; at < end && read > 0; at += read) {
    read = fs.readSync(from, buffer, 0, Math.min(buffer.length, end - at), at);
    writeAll(to, buffer.subarray(0, read));
  }
}

/**
 * Overwrites a file with spaces, if it exists. Call it before deleting or replacing a file whose content must be erased,
 * since that alone would leave the content in the disk's free blocks.
 */
export function overwriteFile(file: string): void {
  ifPresent(() =>
    withFile(file, 'r+', (fd) => {
      writeAll(fd, Buffer.alloc(fs.fstatSync(fd).size, ' '));
      fs.fdatasyncSync(fd);
    }),
  );
}
