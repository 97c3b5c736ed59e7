// Writes that survive a crash or a power cut.
import fs from 'node:fs';
import path from 'node:path';
import { withFile } from '../shared/host/files.ts';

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

export function moveDurably(from: string, to: string): void {
  fs.renameSync(from, to);
  syncFolder(path.dirname(to));
}

/** Afterwards the file is whole, old or new, whenever the machine stops. The caller holds the lock. */
export function writeDurably(file: string, content: string | ((fd: number) => void)): void {
  const draft = `${file}.draft`;
  try {
    withFile(draft, 'w', (fd) => {
      if (typeof content === 'string') writeAll(fd, Buffer.from(content));
      else content(fd);
      fs.fsyncSync(fd);
    });
    moveDurably(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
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
