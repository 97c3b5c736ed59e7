// Copies files from one user to another. Each end is opened with its own user's rights, and every copy is read back.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../errors.ts';
import { asUser, type Ids } from './as-user.ts';
import { copyRange, syncFolder } from './disk.ts';
import { withFile } from './files.ts';

export interface Place {
  path: string;
  user: Ids;
}

export interface Modes {
  folder: number;
  file: number;
}

export const FOR_EVERYONE: Modes = { folder: 0o755, file: 0o644 };

export const below = ({ path: folder, user }: Place, name: string): Place => ({ path: path.join(folder, name), user });

const BUFFERS = [Buffer.alloc(1 << 16), Buffer.alloc(1 << 16)] as const;

function haveSameBytes(one: number, other: number): boolean {
  const chunkOf = (fd: number, buffer: Buffer, at: number): Buffer =>
    buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, at));
  for (let at = 0; ; ) {
    const chunk = chunkOf(one, BUFFERS[0], at);
    if (!chunk.equals(chunkOf(other, BUFFERS[1], at))) return false;
    if (chunk.length === 0) return true;
    at += chunk.length;
  }
}

const notCopied = (file: string): CodedError =>
  new CodedError(
    'bad_path',
    `${file} is a link, and does not lead to a regular file that its user can read. Remove it, or put the real thing in its place.`,
  );

function openSource({ path: file, user }: Place): number {
  return asUser(user, () => {
    try {
      // Without O_NONBLOCK, opening a named pipe would hang.
      if (fs.statSync(file).isFile()) return fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    } catch (error) {
      if (!fs.lstatSync(file).isSymbolicLink()) throw error;
    }
    throw notCopied(file);
  });
}

/** The copy is always a new regular file, so it shares nothing with the source. It keeps the source's date. */
export function copyFile(from: Place, to: Place, mode: number): void {
  const source = openSource(from);
  try {
    const { size, atime, mtime } = fs.fstatSync(source);
    const write = (copy: number): void => {
      copyRange(source, copy, 0, size);
      fs.futimesSync(copy, atime, mtime);
      fs.fsyncSync(copy);
      if (!haveSameBytes(copy, source))
        throw new CodedError('busy', `The copy of ${from.path} differs from it. It may be in use, so try again.`);
    };
    asUser(to.user, () => {
      fs.rmSync(to.path, { force: true });
      withFile(to.path, 'wx+', write, mode);
    });
  } finally {
    fs.closeSync(source);
  }
}

/**
 * Copies a folder into another, which may exist. A link to a file is copied as that file, any other link is refused, and
 * sockets, pipes and devices are passed over. `leftOut` has names that are directly in the folder.
 */
export function copyTree(from: Place, to: Place, modes: Modes, leftOut: string[] = []): void {
  const entries = asUser(from.user, () => fs.readdirSync(from.path, { withFileTypes: true }));
  asUser(to.user, () => fs.mkdirSync(to.path, { recursive: true, mode: modes.folder }));
  for (const entry of entries.filter(({ name }) => !leftOut.includes(name))) {
    const [source, copy] = [below(from, entry.name), below(to, entry.name)];
    if (entry.isDirectory()) copyTree(source, copy, modes);
    else if (entry.isFile() || entry.isSymbolicLink()) copyFile(source, copy, modes.file);
  }
  asUser(to.user, () => syncFolder(to.path));
}
