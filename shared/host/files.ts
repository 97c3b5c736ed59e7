// Helpers for files. A path that comes from a tool's caller must go through `readNamedFile` or `writeNewFile`.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../errors.ts';
import { checkSize } from '../limits.ts';
import { quoted } from '../text.ts';
import { absolutePath, homeFrom } from './home.ts';
import { serviceAt } from './system.ts';

export function withFile<T>(file: string, flags: string | number, use: (fd: number) => T, mode = 0o600): T {
  const fd = fs.openSync(file, flags, mode);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** The result of `action`, or undefined if the file that it needs does not exist. */
export function ifPresent<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errnoOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** What a folder holds, or nothing if it cannot be listed for any reason. */
export function listFolder(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Compares folders by inode, so that letter case, links and bind mounts cannot disguise one. */
export function isInside(realPath: string, folders: string[]): boolean {
  const identity = (file: string): string | undefined => {
    try {
      const { dev, ino } = fs.statSync(file, { bigint: true });
      return `${dev}:${ino}`;
    } catch {
      return undefined; // A folder that we cannot even see cannot be above a path that we resolved.
    }
  };
  const closed = new Set(folders.map(identity).filter(Boolean));
  for (let at = realPath; !closed.has(identity(at)); at = path.dirname(at)) {
    if (at === path.dirname(at)) return false;
  }
  return true;
}

/**
 * Reads a file without following a link. `check` gets the stats of the opened file, so the file cannot be swapped after
 * the check. No more bytes are read than the size that `check` saw.
 */
export function readChecked(file: string, check: (stats: fs.Stats) => void): Buffer {
  // Without O_NONBLOCK, opening a named pipe would hang the server.
  return withFile(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW, (fd) => {
    const stats = fs.fstatSync(fd);
    check(stats);
    const bytes = Buffer.alloc(stats.size);
    return bytes.subarray(0, fs.readSync(fd, bytes));
  });
}

/**
 * A system's service opens paths for a person who may swap one of their own folders for a link to the keystore, just
 * after the path was checked. They can change nothing in the service's home, so its files are opened only by a path there.
 */
function isKeyHoldersFromOutside(realPath: string, { uid }: fs.Stats): boolean {
  const service = serviceAt(homeFrom(process.env.AGENTPRIVACY_HOME));
  return uid === service?.keyHolder.uid && !realPath.startsWith(`${fs.realpathSync.native(service.home)}/`);
}

const forbidden = (field: string): CodedError =>
  new CodedError('forbidden_path', `${field} leads into the keystore, which no tool reads. Name another file.`);

/** Reads a regular file outside the private folders, up to the size limit. */
export function readNamedFile(written: string, field: string, privateFolders: string[]): Buffer {
  try {
    const file = fs.realpathSync.native(absolutePath(written));
    if (isInside(file, privateFolders)) throw forbidden(field);
    return readChecked(file, (stats) => {
      if (isKeyHoldersFromOutside(file, stats)) throw forbidden(field);
      if (!stats.isFile()) throw new CodedError('bad_path', `${field} is not a regular file. Name a file.`);
      checkSize(stats.size, field);
    });
  } catch (error) {
    if (error instanceof CodedError) throw error;
    const cause = errnoOf(error) ?? 'not a path';
    throw new CodedError('bad_path', `${field} names no readable file (${cause}). Check the path.`);
  }
}

/** Writes a new file directly inside `folder`, and returns its path. It never replaces a file or follows a link. */
export function writeNewFile(folder: string, out: string, extension: string, bytes: Uint8Array | string): string {
  const file = path.resolve(folder, out.startsWith('~') ? absolutePath(out) : out);
  const name = path.basename(file);
  if (
    path.dirname(file) !== folder ||
    !name.toLowerCase().endsWith(extension) ||
    /^\.|[\p{Cc}:\\]/u.test(name) ||
    Buffer.byteLength(name) > 255
  ) {
    throw new CodedError(
      'bad_out',
      `out must be a short, plain file name that ends in ${extension}. It is put in ${folder}.`,
    );
  }
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    // The group may read the file, so that an owner can share all exports by changing only the folder's permissions.
    fs.writeFileSync(file, bytes, { flag: 'wx', mode: 0o640 });
  } catch (error) {
    if (errnoOf(error) === 'EEXIST') {
      throw new CodedError('out_exists', `out ${quoted(name)} exists, and is never replaced. Choose another name.`);
    }
    if (errnoOf(error) === 'ENOSPC') fs.rmSync(file, { force: true });
    throw error;
  }
  return file;
}
