// Packs several files into one stream. Each file is a line of JSON with its name and length, followed by its bytes.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { copyRange, makeFolder, syncFolder, writeAll, writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent, withFile } from '../../shared/host/files.ts';
import { tryJson } from '../../shared/json.ts';
import { MAX_BYTES } from '../../shared/limits.ts';

const NEWLINE = 0x0a;

/** No part starts with a dot, so a name cannot lead out of the folder. */
const NAME = /^\w[\w.-]*(\/\w[\w.-]*)*$/;
const labelSchema = z.object({ name: z.string().regex(NAME), bytes: z.int().min(0) });

export const notABackup = (): CodedError =>
  new CodedError('bad_backup', 'The file is not a whole Swordsman backup, or is from a newer release.');

/** Lists the regular files in `root/folder`, relative to `root`. It follows links, as the signing code does. */
export function filesBelow(root: string, folder: string, isLeftOut: (name: string) => boolean): string[] {
  const entries = ifPresent(() => fs.readdirSync(path.join(root, folder))) ?? [];
  return entries.flatMap((entry) => {
    const name = `${folder}/${entry}`;
    if (!NAME.test(name) || isLeftOut(name)) return [];
    const stats = fs.statSync(path.join(root, name), { throwIfNoEntry: false });
    return stats?.isDirectory() ? filesBelow(root, name, isLeftOut) : stats?.isFile() ? [name] : [];
  });
}

/**
 * Streams the named files. One may grow or be deleted meanwhile, so each is read only up to its length in `lengths`, or
 * else the length that it had when it was opened.
 */
export async function* pack(root: string, names: string[], lengths: Map<string, number>): AsyncGenerator<Uint8Array> {
  for (const name of names) {
    const fd = ifPresent(() => fs.openSync(path.join(root, name), 'r'));
    if (fd === undefined) continue;
    try {
      const bytes = lengths.get(name) ?? fs.fstatSync(fd).size;
      yield Buffer.from(`${JSON.stringify({ name, bytes })}\n`);
      for (let done = 0; done < bytes; ) {
        const chunk = Buffer.alloc(Math.min(1 << 16, bytes - done));
        const read = fs.readSync(fd, chunk, 0, chunk.length, done);
        if (read === 0) throw new CodedError('busy', `${name} changed while it was copied. Try again.`);
        done += read;
        yield chunk.subarray(0, read);
      }
    } finally {
      fs.closeSync(fd);
    }
  }
}

export interface ByteReader {
  /** Undefined at the end of the stream. */
  line(): Promise<string | undefined>;
  /** The next `count` bytes, or all the rest. */
  bytes(count?: number): AsyncGenerator<Uint8Array>;
}

export function byteReader(source: AsyncIterable<Uint8Array>): ByteReader {
  const chunks = source[Symbol.asyncIterator]();
  let held: Uint8Array = new Uint8Array();

  /** Takes as many of the buffered bytes as `limit` returns. Returns undefined at the end of the stream. */
  async function take(limit: (bytes: Uint8Array) => number): Promise<Uint8Array | undefined> {
    while (held.length === 0) {
      const { done, value } = await chunks.next();
      if (done) return undefined;
      held = value;
    }
    const taken = held.subarray(0, limit(held));
    held = held.subarray(taken.length);
    return taken;
  }

  return {
    async line() {
      const parts: Uint8Array[] = [];
      for (let size = 0; parts.at(-1)?.at(-1) !== NEWLINE; ) {
        const part = await take((bytes) => bytes.indexOf(NEWLINE) + 1 || bytes.length);
        if (!part && size === 0) return undefined;
        size += part?.length ?? 0;
        if (!part || size > MAX_BYTES) throw notABackup();
        parts.push(part);
      }
      return Buffer.concat(parts).toString();
    },
    async *bytes(count = Number.POSITIVE_INFINITY) {
      for (let left = count; left > 0; ) {
        const part = await take(() => left);
        if (!part && Number.isFinite(count)) throw notABackup();
        if (!part) return;
        left -= part.length;
        yield part;
      }
    },
  };
}

export async function writeStream(file: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  makeFolder(path.dirname(file));
  const fd = fs.openSync(file, 'wx', 0o600);
  try {
    for await (const chunk of chunks) writeAll(fd, chunk);
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Writes the files below `root`, and returns their names. */
export async function unpack(archive: ByteReader, root: string): Promise<string[]> {
  const names: string[] = [];
  for (let line = await archive.line(); line !== undefined; line = await archive.line()) {
    const { data } = labelSchema.safeParse(tryJson(line));
    if (!data) throw notABackup();
    await writeStream(path.join(root, data.name), archive.bytes(data.bytes));
    names.push(data.name);
  }
  return names;
}

/** Falls back to copying, because the owner may keep a folder on another disk, and a rename cannot cross disks. */
function move(from: string, to: string): void {
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (errnoOf(error) !== 'EXDEV') throw error;
    withFile(from, 'r', (fd) => writeAtomically(to, (copy) => copyRange(fd, copy, 0, fs.fstatSync(fd).size)));
  }
}

/** Moves unpacked files to the same names below `to`, and replaces none. */
export function moveInto(from: string, to: string, names: string[]): void {
  const moved = names.filter((name) => !fs.existsSync(path.join(to, name)));
  const folders = new Set(moved.map((name) => path.dirname(path.join(to, name))));
  for (const folder of folders) makeFolder(folder);
  for (const name of moved) move(path.join(from, name), path.join(to, name));
  for (const folder of folders) syncFolder(folder);
}
