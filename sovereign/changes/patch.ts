// Writes the agents' edits as a patch, in the form that git-diff(1) describes and `git apply` takes.
// Its lines are bytes held as Latin-1, so that a file in any encoding comes out as it is.
import { deflateSync } from 'node:zlib';
import { structuredPatch } from 'diff';
import { type Change, LINK_MODE } from '../../shared/formats/account/changes.ts';
import type { Chosen } from '../../shared/undo.ts';
import { blobOf } from './entry.ts';
import { carryOver, type File, fileOf, isBinary, isSameFile, linesOf, PATIENCE_MS } from './merge.ts';

export interface FileDiff {
  path: string;
  change: Change;
  /** The lines added and removed. Null for a binary file. */
  added: number | null;
  removed: number | null;
  header: string[];
  body: string[];
}

const ESCAPES: Record<string, string> = { '"': '\\"', '\\': '\\\\', '\t': '\\t', '\n': '\\n' };
const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const NO_LINE_END = '\\ No newline at end of file';

/** Quotes a name as git does: like a C string, if it has anything but plain ASCII. */
function quotedName(name: string): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const escaped = Buffer.from(name)
    .toString('latin1')
    .replace(/[^ -~]|["\\]/g, (byte) => ESCAPES[byte] ?? octal(byte));
  return escaped === name ? name : `"${escaped}"`;
}

const gitMode = ({ mode }: File): string => (mode === LINK_MODE ? '120000' : mode & 0o100 ? '100755' : '100644');

/**
 * Encodes a file for a binary patch. Each line is a letter that gives its length, then up to 52 bytes of the compressed
 * file in base 85.
 */
function literalOf(bytes: Buffer): string[] {
  const packed = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let at = 0; at < packed.length; at += 52) {
    const part = packed.subarray(at, at + 52);
    const padded = Buffer.concat([part], 4 * Math.ceil(part.length / 4));
    let line = DIGITS[9 + part.length] as string;
    for (let word = 0; word < padded.length; word += 4) {
      for (let power = 4; power >= 0; power--) line += DIGITS[Math.floor(padded.readUInt32BE(word) / 85 ** power) % 85];
    }
    lines.push(line);
  }
  return [...lines, ''];
}

function hunksOf(before: Buffer, after: Buffer): string[] {
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  const options = { context: 3, timeout: PATIENCE_MS };
  const found =
    before.length > 0 &&
    after.length > 0 &&
    structuredPatch('', '', before.toString('latin1'), after.toString('latin1'), '', '', options);
  if (found) {
    return found.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ]);
  }
  const [old, now] = [linesOf(before), linesOf(after)];
  const marked = (lines: string[], mark: string): string[] =>
    lines.flatMap((line) => (line.endsWith('\n') ? mark + line.slice(0, -1) : [mark + line, NO_LINE_END]));
  return [`@@ -${range(1, old.length)} +${range(1, now.length)} @@`, ...marked(old, '-'), ...marked(now, '+')];
}

function diffsOf(path: string, before: File | undefined, after: File | undefined): FileDiff[] {
  // Git writes a file that became a link, or a link that became a file, as a deletion and an addition.
  if (before && after && (before.mode === LINK_MODE) !== (after.mode === LINK_MODE))
    return [...diffsOf(path, before, undefined), ...diffsOf(path, undefined, after)];
  const [old, now] = [before?.bytes ?? Buffer.alloc(0), after?.bytes ?? Buffer.alloc(0)];
  const [a, b] = [quotedName(`a/${path}`), quotedName(`b/${path}`)];
  const [oldMode, newMode] = [before && gitMode(before), after && gitMode(after)];
  if (oldMode === newMode && old.equals(now)) return [];
  const header = [`diff --git ${a} ${b}`];
  if (!oldMode || !newMode) header.push(newMode ? `new file mode ${newMode}` : `deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) header.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  const change = before ? (after ? 'modified' : 'deleted') : 'added';
  if (old.equals(now)) return [{ path, change, added: 0, removed: 0, header, body: [] }];

  if (isBinary(old) || isBinary(now)) {
    const blobs = [before, after].map((file) => (file ? blobOf(file.bytes) : '0'.repeat(40)));
    header.push(`index ${blobs.join('..')}${oldMode === newMode ? ` ${oldMode}` : ''}`);
    return [
      {
        path,
        change,
        added: null,
        removed: null,
        header,
        body: ['GIT binary patch', ...literalOf(now), ...literalOf(old)],
      },
    ];
  }
  const end = path.includes(' ') ? '\t' : '';
  header.push(`--- ${before ? a + end : '/dev/null'}`, `+++ ${after ? b + end : '/dev/null'}`);
  const body = hunksOf(old, now);
  const count = (mark: string): number => body.filter((line) => line.startsWith(mark)).length;
  return [{ path, change, added: count('+'), removed: count('-'), header, body }];
}

export interface Patch {
  diffs: FileDiff[];
  /** Changed files that have no diff, because one of their versions was not saved. */
  unsaved: string[];
  /**
   * Files that need several diffs, because someone else edited them between two calls and the later call changed those
   * lines.
   */
  entangled: string[];
}

/** Compares each file before the first edit with what the chosen edits alone make of it, leaving out anyone else's. */
export function patchOf(chosen: Chosen): Patch {
  const steps = new Map<string, { before: File | undefined; after: File | undefined }[]>();
  const unsaved = new Set<string>();
  for (const edit of chosen.edits) {
    const [before, after] = [fileOf(edit.before, chosen), fileOf(edit.after, chosen)];
    if (before === 'unsaved' || after === 'unsaved') unsaved.add(edit.path);
    else if (!isSameFile(before, after)) {
      const known = steps.get(edit.path) ?? [];
      const last = known.at(-1);
      const merged = last ? carryOver(before, after, last.after) : 'conflict';
      if (last && merged !== 'conflict') last.after = merged;
      else steps.set(edit.path, [...known, { before, after }]);
    }
  }
  const sorted = [...steps].filter(([path]) => !unsaved.has(path)).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    diffs: sorted.flatMap(([path, known]) => known.flatMap(({ before, after }) => diffsOf(path, before, after))),
    unsaved: [...unsaved].sort(),
    entangled: sorted.flatMap(([path, known]) => (known.length > 1 ? path : [])),
  };
}

export const patchBytes = (diffs: FileDiff[]): Buffer =>
  Buffer.concat(diffs.map(({ header, body }) => Buffer.from(`${header.concat(body).join('\n')}\n`, 'latin1')));
