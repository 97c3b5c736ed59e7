// Reads a unified diff. Unlike a parser made for applying one, it carries on past a fault, so that a wrong line count
// cannot hide what the rest adds.

export interface Line {
  text: string;
  /** Its number in the patch, from 1. */
  at: number;
}

export interface FileDiff {
  path: string;
  /** The name that it had before, if that differs. */
  oldPath?: string;
  at: number;
  added: Line[];
  removed: Line[];
  /** The lines before and after, if there is one hunk and it starts at the top. */
  top?: { before: string[]; after: string[] } | undefined;
  created?: boolean;
  deleted: boolean;
  /** It changes something that its lines do not show: binary content, or a link. */
  opaque: boolean;
}

export interface Diff {
  files: FileDiff[];
  /** The first line at which it is not a well-formed diff. */
  malformedAt?: number;
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

function pathIn(header: string): string {
  const [name = ''] = header.split('\t', 1);
  return name
    .trim()
    .replace(/^"|"$/g, '')
    .replace(/^[ab]\//, '');
}

/** `target` names the file for hunks that come with no header. */
export function readDiff(patch: string, target: string): Diff {
  const lines = patch.replace(/^\ufeff/, '').split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  const diff: Diff = { files: [] };
  let [oldLeft, newLeft] = [0, 0];
  /** `header` is between git's first line and the first hunk, and `after` follows a hunk that is complete. */
  let place: 'outside' | 'header' | 'after' = 'outside';

  function begin(path: string, at: number): FileDiff {
    const file = { path, at, added: [], removed: [], deleted: false, opaque: false };
    diff.files.push(file);
    return file;
  }
  const current = (at: number): FileDiff => diff.files.at(-1) ?? begin(target, at);
  function fault(at: number): void {
    diff.malformedAt ??= at;
  }
  function endHunk(at: number): void {
    if (oldLeft !== 0 || newLeft !== 0) fault(at);
    [oldLeft, newLeft] = [0, 0];
  }
  function readChange(line: string, at: number): void {
    if (line.startsWith('+')) current(at).added.push({ text: line.slice(1), at });
    if (line.startsWith('-')) current(at).removed.push({ text: line.slice(1), at });
  }
  function readGitHeader(line: string, file: FileDiff): void {
    file.deleted ||= line.startsWith('deleted file');
    file.opaque ||= /^(GIT binary patch|Binary files |(new file|new) mode 120000)/.test(line);
    if (line.startsWith('rename from ')) file.oldPath = line.slice('rename from '.length);
  }

  for (let index = 0; index < lines.length; index++) {
    const [line = '', next = '', at] = [lines[index], lines[index + 1], index + 1];
    const inHunk = oldLeft > 0 || newLeft > 0;
    if (line.startsWith('diff --git ')) {
      endHunk(at);
      begin(pathIn(line.slice(line.search(/ "?b\/|$/))) || target, at);
      place = 'header';
    } else if (line.startsWith('--- ') && next.startsWith('+++ ') && (!inHunk || lines[index + 2]?.startsWith('@@'))) {
      endHunk(at);
      const [before, after] = [pathIn(line.slice(4)), pathIn(next.slice(4))];
      const file = place === 'header' ? current(at) : begin(target, at);
      file.created = before === '/dev/null';
      file.deleted = after === '/dev/null';
      file.path = file.deleted ? before : after;
      if (!lines[index + 2]?.startsWith('@@')) fault(at + 2);
      place = 'outside';
      index++;
    } else if (line.startsWith('@@')) {
      endHunk(at);
      const counts = HUNK.exec(line);
      if (counts) [oldLeft, newLeft] = [Number(counts[2] ?? 1), Number(counts[3] ?? 1)];
      else fault(at);
      const isTop = place !== 'after' && Number(counts?.[1]) <= 1;
      current(at).top = isTop ? { before: [], after: [] } : undefined;
      place = 'after';
    } else if (inHunk) {
      // Editors strip the space from an empty line of context.
      if (!/^([ +\\-]|$)/.test(line)) fault(at);
      const { top } = current(at);
      if (!/^[+\\]/.test(line)) {
        oldLeft--;
        top?.before.push(line.slice(1));
      }
      if (!/^[-\\]/.test(line)) {
        newLeft--;
        top?.after.push(line.slice(1));
      }
      readChange(line, at);
    } else if (place === 'header') {
      readGitHeader(line, current(at));
    } else if (line === '-- ') {
      place = 'outside'; // The signature that ends a mailed patch.
    } else if (place === 'after' && /^[ +-]/.test(line)) {
      fault(at);
      readChange(line, at);
    }
  }
  endHunk(lines.length);
  if (diff.files.length > 0) return diff;
  // It is no diff at all, so any line of it may be meant for the file.
  begin(target, 1).added = lines.map((text, index) => ({ text: text.replace(/^\+/, ''), at: index + 1 }));
  return { ...diff, malformedAt: 1 };
}
