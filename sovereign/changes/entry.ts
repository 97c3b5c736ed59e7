// The record that the hook keeps for each file of a project, and functions that read files without following links.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { errnoOf } from '../../shared/errors.ts';
import { LINK_MODE } from '../../shared/formats/account/changes.ts';
import { readChecked } from '../../shared/host/files.ts';
import { LARGEST_FILE } from '../../shared/watch.ts';

/** Marks a file as a session's own work, which means that nobody else has edited it since it was made or committed. */
export interface Ownership {
  session: string;
  /** The git blob id of the file before each of the session's edits. Absent if the session created the file. */
  past?: string[] | undefined;
}

export interface Entry {
  mode: number;
  size: number;
  mtime: number;
  ctime: number;
  ino: number;
  /**
   * The file was written so recently that a second write might not change its timestamps. Git calls this "racy" too.
   */
  racy?: true | undefined;
  /** `hash` is the SHA-256 of the file's bytes, and `blob` is their git blob id. Either may be unknown. */
  hash?: string | undefined;
  blob?: string | undefined;
  /** The blob id of git's copy, if line-ending rules or a filter make that copy differ from the bytes on the disk. */
  converted?: string | undefined;
  /**
   * Where a copy of the exact bytes is kept. `nobody` means that git has none and that they have not been saved yet.
   */
  heldBy?: 'git' | 'store' | 'nobody' | undefined;
  /** Why the file is watched although an ignore rule covers it: git tracks it, or a running call names it. */
  despiteRules?: 'tracked' | 'named' | undefined;
  own?: Ownership | undefined;
}

/**
 * How far a file's timestamp may be off, in ms. The kernel's clock lags a little, and some disks keep whole seconds.
 */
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

/** Compares hashes where both entries have one. Otherwise the contents count as equal only if the timestamps match. */
export function hasSameBytes(a: Entry, b: Entry): boolean {
  if (a.hash && b.hash) return a.hash === b.hash;
  if (a.blob && b.blob) return a.blob === b.blob;
  return a.size === b.size && a.mtime === b.mtime && a.ctime === b.ctime && a.ino === b.ino;
}

export const isSame = (a: Entry | undefined, b: Entry | undefined): boolean =>
  a && b ? a.mode === b.mode && hasSameBytes(a, b) : a === b;

/** The git blob id of these bytes. `like` is any id from the same repository, whose length shows the hash function. */
export const blobOf = (bytes: Uint8Array, like = ''): string =>
  createHash(like.length === 64 ? 'sha256' : 'sha1')
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest('hex');

/**
 * Reads a file's bytes or a link's target. Undefined if it is too large, is unreadable, or no longer matches `entry`.
 */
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

/** Whether `name` is `folder` or lies below it. Both are relative to the project's top folder, whose own name is ''. */
export const isUnder = (name: string, folder: string): boolean =>
  folder === '' || (name.startsWith(folder) && (name.length === folder.length || name[folder.length] === '/'));

/** A path relative to the project's top folder, with forward slashes. Undefined if it is outside the project. */
export function nameIn(root: string, file: string): string | undefined {
  const name = path.relative(root, file).split(path.sep).join('/');
  return name === '..' || name.startsWith('../') || path.isAbsolute(name) ? undefined : name;
}

/**
 * Returns an `lstat` that treats any path through a linked folder as missing, and throws on errors such as EACCES. It
 * caches what it learns about folders, so make a new one for each look.
 */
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

/** A path in the letter case that the disk uses. If its last part is a link, that link is not followed. */
export function pathOnDisk(given: string): string {
  const file = path.resolve(given);
  try {
    if (!fs.lstatSync(file).isSymbolicLink()) return fs.realpathSync.native(file);
  } catch {
    // The file does not exist yet, so only its folder can be resolved.
  }
  return file === path.dirname(file) ? file : path.join(pathOnDisk(path.dirname(file)), path.basename(file));
}
