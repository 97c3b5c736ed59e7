// Reads the ledger from its end, so that recent entries cost the same however many came before.
import fs from 'node:fs';
import { type Line, MAX_ENTRY_BYTES } from './lines.ts';

const NEWLINE = 0x0a;
const READ_BYTES = 64 * 1024;

/**
 * Yields lines newest first, in bounded memory. As in `readLines`, blank lines, a BOM and CRs are dropped, and a line
 * that is too long reads as empty.
 */
export function* readLinesBackwards(fd: number, size = fs.fstatSync(fd).size): Generator<Pick<Line, 'text' | 'start'>> {
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  let end = size;
  /** What has been read of the line that ends at `end`. */
  let later: Buffer[] = [];

  function* cut(first: Buffer, start: number): Generator<Pick<Line, 'text' | 'start'>> {
    const tooLong = end - start > MAX_ENTRY_BYTES;
    const text = tooLong ? '' : (later.length > 0 ? Buffer.concat([first, ...later]) : first).toString().trim();
    [end, later] = [start, []];
    if (text || tooLong) yield { text, start };
  }

  for (let position = end; position > 0; ) {
    const length = Math.min(READ_BYTES, position);
    position -= length;
    let chunk = buffer.subarray(0, fs.readSync(fd, buffer, 0, length, position));
    for (let at = chunk.lastIndexOf(NEWLINE); at >= 0; at = chunk.lastIndexOf(NEWLINE)) {
      yield* cut(chunk.subarray(at + 1), position + at + 1);
      chunk = chunk.subarray(0, at);
    }
    if (end - position <= MAX_ENTRY_BYTES) later.unshift(Buffer.from(chunk));
  }
  yield* cut(Buffer.alloc(0), 0);
}
