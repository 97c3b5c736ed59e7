// The derived folder holds caches and indexes of the ledger. Nothing in it is synced to disk, but everything has a
// checksum. A file that is damaged in any way reads as absent, and is rebuilt from the ledger.
import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { sha256Hex } from '../../shared/crypto.ts';
import { errnoOf } from '../../shared/errors.ts';
import { writeAll } from '../../shared/host/disk.ts';
import { withFile } from '../../shared/host/files.ts';

const FORMAT = 'sovereign-suite.derived/1';

/** An index file that only grows. Every process derives the same bytes for it, so any of them may write them. */
export interface IndexFile {
  length: number;
  crc: number;
}

export interface Derived {
  read<T>(name: string): T | undefined;
  write(name: string, value: unknown): void;
  /** Undefined if the file does not hold what `index` describes. */
  readIndex(name: string, index: IndexFile): Buffer | undefined;
  /** Appends to an index and returns its new length and checksum. Returns undefined if the write failed. */
  extendIndex(name: string, index: IndexFile, bytes: Buffer): IndexFile | undefined;
}

/** Ignores file system errors, because a cache that cannot be read or written must not stop signing. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errnoOf(error)) return undefined;
    throw error;
  }
}

export function openDerived(folder: string, publicKeyHex: string): Derived {
  // The checksum covers the format and the key, so that another release's or identity's files are ignored too.
  const checksum = (text: string): string => sha256Hex(`${FORMAT}\n${publicKeyHex}\n${text}`);
  const contentOf = (name: string): Buffer | undefined => attempt(() => fs.readFileSync(path.join(folder, name)));

  /** Writes in place. Emptying or replacing a file makes ext4 flush it, which would double the cost of a signature. */
  function put(name: string, position: number, bytes: Buffer): true | undefined {
    const write = (): true =>
      withFile(path.join(folder, name), fs.constants.O_WRONLY | fs.constants.O_CREAT, (fd) => {
        writeAll(fd, bytes, position);
        fs.ftruncateSync(fd, position + bytes.length);
        return true;
      });
    if (attempt(write)) return true;
    attempt(() => fs.mkdirSync(folder, { mode: 0o700 }));
    return attempt(write);
  }

  return {
    read(name) {
      const [sum, text] = contentOf(name)?.toString().split('\n') ?? [];
      return text !== undefined && sum === checksum(text) ? JSON.parse(text) : undefined;
    },
    write(name, value) {
      const text = JSON.stringify(value);
      put(name, 0, Buffer.from(`${checksum(text)}\n${text}\n`));
    },
    readIndex(name, { length, crc }) {
      const bytes = length === 0 ? Buffer.alloc(0) : contentOf(name)?.subarray(0, length);
      return bytes?.length === length && crc32(bytes) === crc ? bytes : undefined;
    },
    extendIndex: (name, { length, crc }, bytes) =>
      put(name, length, bytes) && { length: length + bytes.length, crc: crc32(bytes, crc) },
  };
}
