// Reads the ledger a line at a time, from any offset, in bounded memory.

import fs from 'node:fs';
import { crc32 } from 'node:zlib';
import { MIB } from '../../shared/limits.ts';

export const MAX_ENTRY_BYTES = 32 * MIB;

const NEWLINE = 0x0a;
const FIRST_READ_BYTES = 4096;
const LARGEST_READ_BYTES = 64 * 1024;

export interface Line {
  /** Without its ending. A line too long to be an entry reads as empty. */
  text: string;
  start: number;
  end: number;
  /** False for a last line that has no newline, as a crash leaves one. */
  whole: boolean;
}

/** Yields each line from an offset. A BOM, CRs and blank lines are dropped, since an editor may have added them. */
export function* readLines(fd: number, from = 0): Generator<Line> {
  let start = from;
  let parts: Buffer[] = [];

  function cut(last: Buffer, end: number, whole: boolean): Line | undefined {
    const tooLong = end - start > MAX_ENTRY_BYTES;
    let text = tooLong ? '' : (parts.length > 0 ? Buffer.concat([...parts, last]) : last).toString();
    if (start === 0 && text.startsWith('\uFEFF')) text = text.slice(1);
    if (text.endsWith('\r')) text = text.slice(0, -1);
    const line = { text, start, end, whole };
    [start, parts] = [end, []];
    return text.trim() || tooLong || !whole ? line : undefined;
  }

  // Reads start small and grow, so that both fetching one entry and scanning many are cheap.
  for (let position = from, size = FIRST_READ_BYTES; ; size = Math.min(size * 4, LARGEST_READ_BYTES)) {
    const buffer = Buffer.allocUnsafe(size);
    const chunk = buffer.subarray(0, fs.readSync(fd, buffer, 0, size, position));
    if (chunk.length === 0) {
      if (position > start) yield cut(chunk, position, false) as Line;
      return;
    }
    let at = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, at)) {
      const line = cut(chunk.subarray(at, end), position + end + 1, true);
      if (line) yield line;
      at = end + 1;
    }
    position += chunk.length;
    if (at < chunk.length && position - start <= MAX_ENTRY_BYTES) parts.push(chunk.subarray(at));
  }
}

export function lineAt(fd: number, start: number): Line | undefined {
  return readLines(fd, start).next().value;
}

/** The CRC-32 of the file's first bytes. */
export function crcUpTo(fd: number, end: number): number {
  const buffer = Buffer.allocUnsafe(MIB);
  let crc = 0;
  for (let at = 0; at < end; at += buffer.length) {
    crc = crc32(buffer.subarray(0, fs.readSync(fd, buffer, 0, Math.min(buffer.length, end - at), at)), crc);
  }
  return crc;
}
