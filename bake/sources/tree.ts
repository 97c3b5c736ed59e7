// Lists the files of a source folder that a bake may read, and says why it passes over the others.
import fs from 'node:fs';
import path from 'node:path';
import { ifPresent, isInside } from '../../shared/host/files.ts';
import { MAX_DEPTH, tooLarge } from '../../shared/limits.ts';
import { compareText, SITES_FILE } from '../layout.ts';
import { type ReadLog, reasonOf } from './draft.ts';

const MAX_FILES = 1_000_000;

export const MARKDOWN = /\.(md|markdown)$/i;

export interface SourceFile {
  /** From the source's top, with forward slashes. */
  name: string;
  /** From its site's top. */
  inSite: string;
  /** Where to read it. */
  file: string;
}

export const isBake = (folder: string): boolean => fs.existsSync(path.join(folder, SITES_FILE));

/** Whether this is a hard link to one of the keystore's files. */
function isPrivateFile(file: string, closed: string[]): boolean {
  if ((fs.lstatSync(file, { throwIfNoEntry: false })?.nlink ?? 0) < 2) return false;
  const namesIn = (folder: string): string[] => ifPresent(() => fs.readdirSync(folder)) ?? [];
  return isInside(
    file,
    closed.flatMap((folder) => namesIn(folder).map((name) => path.join(folder, name))),
  );
}

function reasonToPass(entry: fs.Dirent, file: string, closed: string[]): string | undefined {
  if (entry.isSymbolicLink()) return 'It is a symbolic link, and links are never followed.';
  if (entry.name.startsWith('.')) return 'It is hidden.';
  if (entry.isFile()) return isPrivateFile(file, closed) ? 'It is a file of the keystore.' : undefined;
  if (!entry.isDirectory()) return 'It is not a regular file.';
  if (isInside(file, closed)) return 'It is the keystore, which is never baked.';
  if (entry.name === 'node_modules') return 'It holds installed packages.';
  return isBake(file) ? 'It is a bake.' : undefined;
}

/** In an order that no file system changes. `top` is a real path outside the private folders. */
export function listFiles(top: string, privateFolders: string[], readLog: ReadLog): SourceFile[] {
  const files: SourceFile[] = [];
  function visit(folder: string, prefix: string, depth: number): void {
    let entries: fs.Dirent[] = [];
    try {
      entries = fs.readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      readLog.skip(prefix || '.', reasonOf(error));
    }
    for (const entry of entries.sort((a, b) => compareText(a.name.normalize(), b.name.normalize()))) {
      const file = path.join(folder, entry.name);
      const name = `${prefix}${entry.name}${entry.isDirectory() ? '/' : ''}`;
      let reason: string | undefined;
      try {
        reason = reasonToPass(entry, file, privateFolders);
      } catch (error) {
        reason = reasonOf(error);
      }
      if (reason) readLog.skip(name, reason);
      else if (entry.isFile()) files.push({ name, inSite: name, file });
      else if (depth < MAX_DEPTH) visit(file, name, depth + 1);
      else readLog.skip(name, `It is more than ${MAX_DEPTH} folders deep.`);
      if (files.length > MAX_FILES) throw tooLarge('SOURCE', `${MAX_FILES} files`);
    }
  }
  visit(top, '', 0);
  return files;
}
