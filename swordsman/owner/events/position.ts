// A reader's position in the ledger. An entry number is not enough: after a repair or a rollback the same number
// belongs to another entry, and resuming from it would skip entries. So a position holds hashes of lines that were
// read.
import { hex } from '@scure/base';
import * as z from 'zod';
import { leafHash } from '../../../shared/formats/ledger/merkle.ts';
import { hexField } from '../../../shared/formats/shape.ts';
import { type Line, lineAt, readLines } from '../../ledger/lines.ts';

export const positionSchema = z.object({
  /** The byte at which the last line that was read starts. */
  start: z.int().min(0),
  /** The hashes of the last line and of some earlier ones, oldest first. Older samples are spaced further apart. */
  seen: z.array(z.object({ line: z.int().min(1), hash: hexField(32) })).max(128),
});

export type Position = z.output<typeof positionSchema>;

export const BEGINNING: Position = { start: 0, seen: [] };

export const hashOfLine = (text: string): string => hex.encode(leafHash(text));

export const linesRead = ({ seen }: Position): number => seen.at(-1)?.line ?? 0;

export function advance(position: Position, { start, text }: Line): Position {
  const now = linesRead(position) + 1;
  // Keep a line whose number is a multiple of 2^k for 2^(k+1) lines. After a rollback, the number of rows that are
  // printed again is then about the number that were lost.
  const kept = position.seen.filter(({ line }) => now - line <= 2 * (line & -line));
  return { start, seen: [...kept, { line: now, hash: hashOfLine(text) }] };
}

/** Finds the newest line of `position` that the ledger still has, and the byte offset from which to resume. */
export function findAgain(fd: number, position: Position): { position: Position; offset: number } {
  const last = position.seen.at(-1);
  let found = { position: BEGINNING, offset: 0 };
  if (!last) return found;
  const there = lineAt(fd, position.start);
  if (there?.whole && hashOfLine(there.text) === last.hash) return { position, offset: there.end };

  let count = 0;
  for (const { text, start, end, whole } of readLines(fd)) {
    if (++count > last.line || !whole) break;
    const index = position.seen.findIndex(({ line }) => line === count);
    if (index < 0) continue;
    if (position.seen[index]?.hash !== hashOfLine(text)) break;
    found = { position: { start, seen: position.seen.slice(0, index + 1) }, offset: end };
  }
  return found;
}
