// Finds and reads a project's `.env` files and similar ones. It runs for every event, so the search is limited and
// cached.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { MOST_SECRET_BYTES, MOST_SECRET_FILES, type SecretFile, secretFileKind } from '../secrets/known.ts';
import { bytesToText } from '../text.ts';
import { listFolder, readChecked } from './files.ts';

const MOST_FOLDERS = 100;
/** Deep enough for `apps/web/config/master.key`. */
const DEEPEST = 3;
const SEARCH_CACHE_MS = 60_000;
const MOST_SEARCHES = 32;
/** These hold other people's files, generated ones, or made-up secrets. */
const SKIPPED_FOLDERS = new Set(
  'node_modules vendor venv dist build out target coverage fixtures testdata doc docs public assets static'.split(' '),
);
const DOT_FOLDERS = new Set('.streamlit .devcontainer .vercel .secret .secrets'.split(' '));

/** Below the top, the search goes on only through folders of packages or of settings. */
const SEARCHED_DEEPER = new Set([
  ...'app apps packages services projects functions workers infra deploy docker terraform'.split(' '),
  ...'env envs environments config secret secrets .secret .secrets .streamlit'.split(' '),
]);

// This avoids regular expressions, which a newly started hook would have to compile for each event.
const isSkipped = (name: string): boolean =>
  name.startsWith('.')
    ? !DOT_FOLDERS.has(name)
    : SKIPPED_FOLDERS.has(name) || (name.startsWith('__') && name.endsWith('__'));

const searches = new Map<string, { at: number; files: string[] }>();

/** The nearest folders come first, so that those which are left out of a large project are the deepest. */
function search(top: string, deepest: number): string[] {
  const files: string[] = [];
  const folders = [{ folder: top, depth: 0, isOpen: true }];
  for (const { folder, depth, isOpen } of folders) {
    for (const entry of listFolder(folder)) {
      if (!entry.isDirectory()) {
        if (secretFileKind(entry.name)) files.push(path.join(folder, entry.name));
      } else if (depth < deepest && folders.length < MOST_FOLDERS) {
        const name = entry.name.toLowerCase();
        if (!isSkipped(name) && (isOpen || SEARCHED_DEEPER.has(name)))
          folders.push({ folder: folder + path.sep + entry.name, depth: depth + 1, isOpen: SEARCHED_DEEPER.has(name) });
      }
    }
  }
  return files;
}

function cachedSearch(top: string): string[] {
  const kept = searches.get(top);
  if (kept && performance.now() - kept.at < SEARCH_CACHE_MS) return kept.files;
  if (searches.size >= MOST_SEARCHES) searches.clear();
  const files = search(top, DEEPEST);
  searches.set(top, { at: performance.now(), files });
  return files;
}

const isWithin = (file: string, folder: string): boolean => path.join(file, '/').startsWith(path.join(folder, '/'));

/** Windows PowerShell's `>` writes UTF-16. */
const textOf = (bytes: Buffer): string =>
  bytes[0] === 0xff && bytes[1] === 0xfe ? bytes.toString('utf16le', 2) : bytesToText(bytes);

function read(file: string, mostBytes: number): string | undefined {
  const fits = (stats: fs.Stats): boolean => stats.isFile() && stats.size <= mostBytes;
  try {
    // Some password managers serve `.env` through a pipe, and merely opening that would prompt the person.
    if (!fits(fs.statSync(file))) return undefined;
    return textOf(
      readChecked(fs.realpathSync.native(file), (stats) => {
        if (!fits(stats)) throw new RangeError('The file has been replaced.');
      }),
    );
  } catch {
    return undefined;
  }
}

export interface SecretPlaces {
  /** The top folders of the event's projects. */
  projects: (string | undefined)[];
  workingDir?: string | undefined;
  /** The paths that a call names. One that lies too deep for the search is still read. */
  named?: string[];
}

/** Never throws. A file that cannot be read, or that passes a limit, is left out. */
export function readSecretFiles({ projects, workingDir, named = [] }: SecretPlaces): SecretFile[] {
  // Skip a home folder, since the person's own logins must not be copied. Skip a network share, since reading it would
  // connect to it.
  const isProject = (folder: string | undefined): folder is string =>
    folder !== undefined && path.isAbsolute(folder) && !/^[\\/]{2}/.test(folder) && !isWithin(os.homedir(), folder);
  const tops = [...new Set(projects.filter(isProject))];
  const near = [...new Set([workingDir, ...tops].filter(isProject))];
  const files = new Set([
    ...named.filter((file) => secretFileKind(file) && tops.some((top) => isWithin(file, top))).map(path.normalize),
    ...near.flatMap((folder) => search(folder, 0)),
    ...tops.flatMap(cachedSearch),
  ]);
  const found: SecretFile[] = [];
  let room = MOST_SECRET_BYTES;
  for (const file of files) {
    const text = found.length < MOST_SECRET_FILES ? read(file, room / 2) : undefined;
    if (text === undefined) continue;
    found.push({ file, text });
    room -= text.length;
  }
  return found.sort((a, b) => (a.file < b.file ? -1 : 1));
}
