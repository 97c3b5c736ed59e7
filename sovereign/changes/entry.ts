// What is known of one of a project's files, and how it is read from the disk without following a link.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { errnoOf } from '../../shared/errors.ts';
import { LINK_MODE } from '../../shared/formats/account/changes.ts';
import { readChecked } from '../../shared/host/files.ts';
import { LARGEST_FILE } from '../../shared/watch.ts';

/** A file's content is a session's own work if nobody else has had a hand in it since it was made or committed. */
export interface Ownership {
  session: string;
  /** Git's names for what the file held before each of the session's edits. Absent if the session made it. */
  past?: string[] | undefined;
}

export interface Entry {
  mode: number;
  size: number;
  mtime: number;
  ctime: number;
  ino: number;
  /** It was written so lately that another write could have left its times as they are. */
  racy?: true | undefined;
  /** The SHA-256 of its bytes, and git's name for them, as far as each is known. */
  hash?: string | undefined;
  blob?: string | undefined;
  /** Git's name for its copy, if line-ending rules or a filter make that differ from the bytes on the disk. */
  converted?: string | undefined;
  /** Who has its exact bytes. `nobody` means that git does not, and that they have yet to be saved. */
  heldBy?: 'git' | 'store' | 'nobody' | undefined;
  /** An ignore rule covers it. It is watched because git tracks it, or for as long as a call names it. */
  despiteRules?: 'tracked' | 'named' | undefined;
  own?: Ownership | undefined;
}

/** The kernel's clock for files lags by a few milliseconds, and some disks keep only whole seconds. */
export const tickOf = (time: number): number => (time % 1000 === 0 ? 2000 : 20);

export const modeOf = (stats: fs.Stats): number => (stats.isSymbolicLink() ? LINK_MODE : stats.mode & 0o777);

export const isFileOrLink = (stats: fs.Stats | undefined): stats is fs.Stats =>
  stats !== undefined && (stats.isFile() || stats.isSymbolicLink());

export function entryOf(stats: fs.Stats): Entry {
  const { size, mtimeMs: mtime, ctimeMs: ctime, ino } = stats;
  const entry: Entry = { mode: modeOf(stats), size, mtime, ctime, ino };
  if (Date.now() - ctime < tickOf(ctime)) entry.racy = true;
  return entry;
}

export const hasSameStats = (a: Entry, b: Entry): boolean =>
  a.ctime === b.ctime && a.mtime === b.mtime && a.size === b.size && a.ino === b.ino && a.mode === b.mode;

/** Where the bytes of either are not known, only untouched times show that they are the same. */
export function hasSameBytes(a: Entry, b: Entry): boolean {
  if (a.hash && b.hash) return a.hash === b.hash;
  if (a.blob && b.blob) return a.blob === b.blob;
  return a.size === b.size && a.mtime === b.mtime && a.ctime === b.ctime && a.ino === b.ino;
}

export const isSame = (a: Entry | undefined, b: Entry | undefined): boolean =>
  a && b ? a.mode === b.mode && hasSameBytes(a, b) : a === b;

export const sha256Of = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex');

/** Git's name for these bytes. `like` is another name from the same repository, which shows its hash function. */
export const blobOf = (bytes: Uint8Array, like = ''): string =>
  createHash(like.length === 64 ? 'sha256' : 'sha1')
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest('hex');

/** A file's bytes, or where a link leads. Undefined if it is too large, cannot be read, or is no longer as `entry` says. */
export function bytesOf(file: string, entry: Entry): Buffer | undefined {
  try {
    if (entry.mode === LINK_MODE) return fs.readlinkSync(file, 'buffer');
    return readChecked(file, (stats) => {
      if (stats.size > LARGEST_FILE || stats.size !== entry.size || stats.mtimeMs !== entry.mtime || !stats.isFile())
        throw new RangeError('It is not the file that was seen.');
    });
  } catch {
    return undefined;
  }
}

export const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf('/')));

/** Whether a name from the top folder is `folder` or lies below it. The top folder's own name is empty. */
export const isUnder = (name: string, folder: string): boolean =>
  folder === '' || (name.startsWith(folder) && (name.length === folder.length || name[folder.length] === '/'));

/** The name of a path from the top folder. Undefined if it lies outside. */
export function nameIn(root: string, file: string): string | undefined {
  const name = path.relative(root, file).split(path.sep).join('/');
  return name === '..' || name.startsWith('../') || path.isAbsolute(name) ? undefined : name;
}

/** Returns an `lstat` for which nothing lies behind a link. It throws if the disk will not say. Make one for each look. */
export function statsReader(root: string): (name: string) => fs.Stats | undefined {
  const folders = new Map<string, boolean>([['', true]]);
  function statsOf(name: string): fs.Stats | undefined {
    const parent = parentOf(name);
    if (!folders.has(parent)) folders.set(parent, statsOf(parent)?.isDirectory() ?? false);
    try {
      return folders.get(parent) ? fs.lstatSync(`${root}/${name}`, { throwIfNoEntry: false }) : undefined;
    } catch (error) {
      if (errnoOf(error) === 'ENOTDIR' || errnoOf(error) === 'ENAMETOOLONG') return undefined;
      throw error;
    }
  }
  return statsOf;
}

/** A path as the disk spells it, which may be in another letter case. The last name may be a link, and is not followed. */
export function spelt(given: string): string {
  const file = path.resolve(given);
  try {
    if (!fs.lstatSync(file).isSymbolicLink()) return fs.realpathSync.native(file);
  } catch {
    // It has yet to be made.
  }
  return file === path.dirname(file) ? file : path.join(spelt(path.dirname(file)), path.basename(file));
}
