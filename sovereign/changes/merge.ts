// A three-way merge, which applies one change to a different version of the same file. It compares bytes, so it works
// for any encoding.
import { diffArrays } from 'diff';
import { LINK_MODE, type Version } from '../../shared/formats/account/changes.ts';
import type { Edits } from '../../shared/undo.ts';

/** A file's bytes, or a link's target. Functions here take undefined for a file that does not exist. */
export interface File {
  mode: number;
  bytes: Buffer;
}

/** How long two versions may take to compare. Files that differ so much are treated as wholly rewritten. */
export const PATIENCE_MS = 5000;

/** Looks up the bytes of a recorded version. Returns `unsaved` if they are not available. */
export function fileOf(version: Version | undefined, { contents }: Edits): File | undefined | 'unsaved' {
  if (!version) return undefined;
  const text = version.content && Object.hasOwn(contents, version.content) ? contents[version.content] : undefined;
  const mode = version.mode === LINK_MODE ? LINK_MODE : version.mode & 0o777;
  return text === undefined ? 'unsaved' : { mode, bytes: Buffer.from(text, 'base64') };
}

export const isSameFile = (a: File | undefined, b: File | undefined): boolean =>
  a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;

export const isBinary = (bytes: Buffer): boolean => bytes.includes(0);

/** Splits a file into lines, each of which keeps its line ending. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Replaces the lines from `start` up to `end` with `lines`. */
interface Splice {
  start: number;
  end: number;
  lines: string[];
}

function splicesBetween(base: string[], other: string[]): Splice[] {
  const parts = diffArrays(base, other, { timeout: PATIENCE_MS });
  if (!parts) return [{ start: 0, end: base.length, lines: other }];
  const splices: Splice[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    if ((added || removed) && splices.at(-1)?.end !== at) splices.push({ start: at, end: at, lines: [] });
    const splice = splices.at(-1) as Splice;
    if (added) splice.lines = splice.lines.concat(value);
    else at += value.length;
    if (removed) splice.end = at;
  }
  return splices;
}

/** Returns undefined for a conflict: both sides changed the same line, or added different lines at the same place. */
function mergeLines(base: string[], ours: string[], theirs: string[]): string[] | undefined {
  const splices = [...splicesBetween(base, ours), ...splicesBetween(base, theirs)];
  const pieces: string[][] = [];
  let last: Splice | undefined;
  for (const splice of splices.sort((a, b) => a.start - b.start || a.end - b.end)) {
    const isSamePlace = splice.start === last?.start && splice.end === last.end;
    if (isSamePlace && splice.lines.join('') === last?.lines.join('')) continue;
    if (isSamePlace || splice.start < (last?.end ?? 0)) return undefined;
    pieces.push(base.slice(last?.end ?? 0, splice.start), splice.lines);
    last = splice;
  }
  const merged = [...pieces, base.slice(last?.end ?? 0)].flat();
  // If a line with no line ending is no longer last, it would be joined to the next line. Treat that as a conflict.
  return merged.slice(0, -1).every((line) => line.endsWith('\n')) ? merged : undefined;
}

function mergeBytes(from: File, to: File, onto: File): Buffer | undefined {
  if (from.bytes.equals(onto.bytes)) return to.bytes;
  if (from.bytes.equals(to.bytes) || to.bytes.equals(onto.bytes)) return onto.bytes;
  if ([from, to, onto].some(({ bytes }) => isBinary(bytes))) return undefined;
  const merged = mergeLines(linesOf(from.bytes), linesOf(to.bytes), linesOf(onto.bytes));
  return merged && Buffer.from(merged.join(''), 'latin1');
}

/** Applies to `onto` the change that turned `from` into `to`. */
export function carryOver(
  from: File | undefined,
  to: File | undefined,
  onto: File | undefined,
): File | undefined | 'conflict' {
  if (isSameFile(from, onto)) return to;
  if (isSameFile(from, to) || isSameFile(to, onto)) return onto;
  if (!from || !to || !onto || [from, to, onto].some(({ mode }) => mode === LINK_MODE)) return 'conflict';
  const bytes = mergeBytes(from, to, onto);
  // Only the permission bits that the change touched are carried over.
  const touched = from.mode ^ to.mode;
  return bytes ? { mode: (onto.mode & ~touched) | (to.mode & touched), bytes } : 'conflict';
}
