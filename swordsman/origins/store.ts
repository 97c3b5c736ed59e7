// Stores each session's memory of who said what, as an append-only file of encrypted lines. Only the examiner's threads
// interpret the lines. No lock is needed, since each line is appended with a single write.
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder, overwriteFile } from '../../shared/host/disk.ts';
import { ifPresent, withFile } from '../../shared/host/files.ts';
import { MIB } from '../../shared/limits.ts';
import type { MemoryUpdate } from '../examiner/recall.ts';
import type { DataKey } from '../keystore/data-key.ts';

const FORMAT = 'sovereign-suite.session-memory/1';
/** Each line starts with the format's version. */
const START = '1 ';
const LONGEST_FILE = 32 * MIB;
/**
 * When a session begins, the least recently used memories are deleted until the rest are within both of these limits.
 */
const MOST_FILES = 500;
const MOST_BYTES = 256 * MIB;
const NEWLINE = 10;

export interface MemoryFile {
  keystore: string;
  /** A keyed hash. For a hook's session, it is the session's name in the ledger. */
  name: string;
  key: DataKey;
}

const folderOf = (keystore: string): string => path.join(keystore, 'origins');
const pathOf = ({ keystore, name }: Omit<MemoryFile, 'key'>): string => path.join(folderOf(keystore), name);

export interface StoredMemory {
  name: string;
  bytes: number;
  /** When it was begun and last added to, in milliseconds. The first is 0 where the file system does not say. */
  from: number;
  to: number;
}

export function storedMemories(keystore: string): StoredMemory[] {
  return (ifPresent(() => fs.readdirSync(folderOf(keystore))) ?? []).flatMap((name) => {
    const stats = fs.statSync(pathOf({ keystore, name }), { throwIfNoEntry: false });
    return stats?.isFile() ? { name, bytes: stats.size, from: stats.birthtimeMs, to: stats.mtimeMs } : [];
  });
}

/** Overwrites a session's memory and removes it. If the session goes on, the guard knows that it has lost it. */
export function eraseMemory(keystore: string, name: string): void {
  const file = pathOf({ keystore, name });
  overwriteFile(file);
  fs.rmSync(file, { force: true });
}

export function makeRoom(keystore: string): void {
  makeFolder(folderOf(keystore));
  let total = 0;
  for (const [index, { name, bytes }] of storedMemories(keystore)
    .sort((a, b) => b.to - a.to)
    .entries()) {
    total += bytes;
    if (index >= MOST_FILES || total > MOST_BYTES) fs.rmSync(pathOf({ keystore, name }), { force: true });
  }
}

export const hasMemory = (file: MemoryFile): boolean =>
  (fs.statSync(pathOf(file), { throwIfNoEntry: false })?.size ?? 0) > 0;

/**
 * Appends a line. The file is created only with `begins`. Otherwise a line that arrived just after `forget` would start
 * a new file, which would look like a complete memory.
 */
export function addLine(file: MemoryFile, text: string, { begins = false, durable = false } = {}): void {
  const { O_WRONLY, O_APPEND, O_CREAT } = fs.constants;
  const sealed = file.key.encrypt(Buffer.from(text), `${FORMAT}\n${file.name}`);
  ifPresent(() =>
    withFile(pathOf(file), O_WRONLY | O_APPEND | (begins ? O_CREAT : 0), (fd) => {
      if (fs.fstatSync(fd).size > LONGEST_FILE) return;
      // The leading line break ends any partial line that a crash left. That line then reads as damaged.
      fs.writeFileSync(fd, `\n${START}${sealed.toString('base64')}\n`);
      if (durable) fs.fdatasyncSync(fd);
    }),
  );
}

function bytesAt(fd: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start));
}

function decryptLine({ key, name }: MemoryFile, line: string): string | undefined {
  const sealed = line.startsWith(START) && Buffer.from(line.slice(START.length), 'base64');
  return sealed ? key.decrypt(sealed, `${FORMAT}\n${name}`)?.toString() : undefined;
}

/** Reads the lines that come after the `known` part, which a thread already has. Undefined if there is no file. */
export function readLines(file: MemoryFile, known?: Pick<MemoryUpdate, 'id' | 'to'>): MemoryUpdate | undefined {
  return ifPresent(() =>
    withFile(pathOf(file), 'r', (fd) => {
      const { size } = fs.fstatSync(fd);
      // The first line's random nonce tells this file from an earlier one of the same name.
      const id = `${file.name} ${bytesAt(fd, 0, 20).toString('hex')}`;
      const from = known?.id === id && known.to <= size ? known.to : 0;
      const bytes = bytesAt(fd, from, Math.min(size, 2 * LONGEST_FILE) - from);
      const lines: MemoryUpdate['lines'] = [];
      let start = 0;
      for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
        if (end > start)
          lines.push({ at: from + start, text: decryptLine(file, bytes.toString('latin1', start, end)) });
        start = end + 1;
      }
      // Every valid file starts with a line break, so anything else is reported as a damaged line.
      if (from === 0 && bytes[0] !== NEWLINE) lines.push({ at: 0, text: undefined });
      return { id, from, to: from + start, lines, isFull: size > LONGEST_FILE };
    }),
  );
}
