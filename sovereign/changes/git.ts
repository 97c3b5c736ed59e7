// Asks git what it holds. Nothing here writes to a repository, refreshes its index or runs one of its filters.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gitOptions } from '../../shared/host/git.ts';
import type { Entry } from './entry.ts';

const TIMEOUT_MS = 2500;
const READ_ONLY_FLAGS = ['--no-optional-locks', '--no-replace-objects', '-c', 'core.fsmonitor=false'];

/** Runs git and returns its output. Returns undefined if git is missing, fails or takes too long. */
export function git(top: string, args: string[], input = ''): Promise<Buffer | undefined> {
  // Variables such as GIT_DIR would point it at another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_CEILING_DIRECTORIES: path.dirname(top) };
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    const child = spawn('git', ['-C', top, ...READ_ONLY_FLAGS, ...args], {
      ...gitOptions(env),
      stdio: ['pipe', 'pipe', 'ignore'],
      timeout: TIMEOUT_MS,
      windowsHide: true,
    });
    child.on('error', () => resolve(undefined));
    child.on('close', (code) => resolve(code === 0 ? Buffer.concat(chunks) : undefined));
    child.stdout.on('data', (chunk) => chunks.push(chunk));
    child.stdin.on('error', () => {}).end(input);
  });
}

/** The items of a listing that was asked for with `-z`. */
export const gitList = async (top: string, args: string[]): Promise<string[] | undefined> =>
  (await git(top, args))?.toString().split('\0').slice(0, -1);

export function textOf(file: string): string {
  try {
    return fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}

/** `own` is the git folder of this worktree, which holds HEAD. `common` is the one that all worktrees share. */
export function gitFoldersOf(top: string): { own: string; common: string } {
  const marker = textOf(path.join(top, '.git'));
  const own = path.resolve(top, marker.startsWith('gitdir:') ? marker.slice('gitdir:'.length).trim() : '.git');
  return { own, common: path.resolve(own, textOf(path.join(own, 'commondir')).trim()) };
}

export interface Staged {
  blob: string;
  isSubmodule: boolean;
  isExecutable: boolean;
  inConflict: boolean;
  size: number;
  /** The file's timestamps when git last read it. `mtime` is NaN if it cannot show that the file is unchanged. */
  mtime: number;
  ctime: number;
}

const INDEX_ENTRY =
  /(\d+) ([0-9a-f]+) (\d)\t([^\0]*)\0 {2}ctime: (\d+):(\d+)\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+)\t.*\n/gy;

const msOf = (seconds = '', nanoseconds = ''): number => Number(seconds) * 1000 + Number(nanoseconds) / 1e6;

/** Reads git's index, keyed by path relative to `top`. Undefined if git fails or prints a form that we do not know. */
export async function readIndex(top: string, under = '.'): Promise<Map<string, Staged> | undefined> {
  const writtenAt = fs.statSync(path.join(gitFoldersOf(top).own, 'index'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const text = (
    await git(top, ['--literal-pathspecs', 'ls-files', '-z', '--stage', '--debug', '--', under])
  )?.toString();
  if (text === undefined) return undefined;
  const index = new Map<string, Staged>();
  let read = 0;
  for (const [whole, mode, blob = '', stage, name = '', ...numbers] of text.matchAll(INDEX_ENTRY)) {
    const [ctime, mtime] = [msOf(numbers[0], numbers[1]), msOf(numbers[2], numbers[3])];
    index.set(name, {
      blob,
      isSubmodule: mode === '160000',
      isExecutable: mode === '100755',
      inConflict: stage !== '0',
      size: Number(numbers[4]),
      // A file that was written at the same instant as the index may have changed again without a new timestamp.
      mtime: mtime < writtenAt ? mtime : Number.NaN,
      ctime,
    });
    read += whole.length;
  }
  return read === text.length ? index : undefined;
}

/**
 * Whether a file is unchanged since git read it. On Windows git stores a different time as `ctime`, so that is skipped.
 */
export function isAsStaged({ size, mtime, ctime }: Pick<Entry, 'size' | 'mtime' | 'ctime'>, staged: Staged): boolean {
  const isClose = (a: number, b: number): boolean => Math.abs(a - b) < 0.002;
  const isUntouched = isClose(mtime, staged.mtime) && (process.platform === 'win32' || isClose(ctime, staged.ctime));
  return isUntouched && size === staged.size && !staged.inConflict;
}

/** The tracked files for which any of these attributes is given. */
export async function filesWith(top: string, attributes: string[]): Promise<Set<string> | undefined> {
  const none = attributes.map((name) => `!${name}`).join(' ');
  const names = await gitList(top, ['ls-files', '-z', '--', '.', `:(exclude,attr:${none})`]);
  return names && new Set(names);
}

/** Each blob's size, or NaN where git does not have it. */
export async function blobSizes(top: string, blobs: string[]): Promise<number[] | undefined> {
  const printed = await git(top, ['cat-file', '--buffer', '--batch-check=%(objectsize)'], `${blobs.join('\n')}\n`);
  return printed?.toString().split('\n').map(Number);
}

/** The contents of those blobs that git has. */
export async function readBlobs(top: string, blobs: string[]): Promise<Map<string, Buffer>> {
  const printed = (await git(top, ['cat-file', '--buffer', '--batch'], `${blobs.join('\n')}\n`)) ?? Buffer.alloc(0);
  const found = new Map<string, Buffer>();
  for (let at = 0, end = printed.indexOf('\n'); end >= 0; end = printed.indexOf('\n', at)) {
    const [blob = '', , size] = printed.toString('latin1', at, end).split(' ');
    at = end + 1;
    if (size === undefined) continue;
    found.set(blob, printed.subarray(at, at + Number(size)));
    at += Number(size) + 1;
  }
  return found;
}
