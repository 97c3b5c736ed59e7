// Finds the symbolic links among a call's paths. The guard touches no file, so its caller looks for it.
import fs from 'node:fs';
import path from 'node:path';

const MAX_LINKS = 256;
const MAX_LOOKS = 2000;
const MAX_PATH = 4096;
/** What a file will hold is not a path. */
const CONTENT = /^(content|file_text|(old|new)_?str(ing)?)$/i;

/** Each string as a whole, and each word of it, since a command or a patch names its paths among other text. */
function* wordsIn(value: unknown, depth = 0): Generator<string> {
  if (typeof value === 'string') {
    if (!value.includes('\n')) yield value;
    for (const [word] of value.matchAll(/[^\s"'`;|&<>()=@,]+/g)) yield word;
    for (const [, , quoted = ''] of value.matchAll(/(["'])([^"'\n]{1,1024})\1/g)) yield quoted;
  } else if (value && typeof value === 'object' && depth < 16) {
    for (const [name, member] of Object.entries(value)) if (!CONTENT.test(name)) yield* wordsIn(member, depth + 1);
  }
}

/** Where a path leads, even if its end does not exist yet: a write through a dangling link makes its target. */
function realPathOf(file: string, hops = 0): string {
  const parent = path.dirname(file);
  if (parent === file || hops > 80) return file;
  try {
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (stats && !stats.isSymbolicLink()) return fs.realpathSync.native(file);
    const folder = realPathOf(parent, hops + 1);
    return stats
      ? realPathOf(path.resolve(folder, fs.readlinkSync(file)), hops + 1)
      : path.join(folder, path.basename(file));
  } catch {
    // What we may not look at, or what is no path at all, the tool cannot open either.
    return file;
  }
}

/** The paths that lead somewhere else, among `folders` and in `args`, each with where it leads. */
export function linksIn(
  args: unknown,
  start: string,
  home: string,
  folders: string[],
): Record<string, string> | undefined {
  const seen = new Set(folders);
  for (const word of wordsIn(args)) {
    if (seen.size >= MAX_LOOKS) break;
    // Looking at a share on another machine would connect to it.
    if (word.length > 1024 || /^[\\/]{2}|:\/\//.test(word)) continue;
    seen.add(
      path.resolve(
        start,
        word.replace(/^(~|\$HOME|\$\{HOME\})(?=[/\\]|$)/, () => home),
      ),
    );
  }
  const links = new Map<string, string>();
  for (const file of seen) {
    const real = realPathOf(file);
    const known = links.get(path.dirname(file));
    const follows = known !== undefined && path.join(known, path.basename(file)) === real;
    if (real !== file && !follows && Math.max(file.length, real.length) <= MAX_PATH && links.size < MAX_LINKS)
      links.set(file, real);
  }
  return links.size > 0 ? Object.fromEntries(links) : undefined;
}
