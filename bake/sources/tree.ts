// Lists the files of a source folder that a bake may read, and says why it passes over the others.
import fs from 'node:fs';
import path from 'node:path';
import { ifPresent, isInside } from '../../shared/host/files.ts';
import { MAX_DEPTH, tooLarge } from '../../shared/limits.ts';
import { compareText, fileKey, SITES_FILE } from '../layout.ts';
import { type ReadLog, reasonOf } from './draft.ts';
import { type Exclusion, exclusionReason, exclusionsAbove, exclusionsOf } from './exclusions.ts';
import { leftoverReason } from './leftovers.ts';

const MAX_FILES = 1_000_000;

export const MARKDOWN = /\.(md|markdown)$/i;
/** Markup other than Markdown is baked as it is written. */
export const PLAIN = /\.(txt|text|org|rst|adoc|asciidoc)$/i;
export const PDF = /\.pdf$/i;

export const isNoteName = (name: string): boolean => [MARKDOWN, PLAIN, PDF].some((kind) => kind.test(name));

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
  if (/^\..+\.icloud$/.test(entry.name)) return 'It stands for a file that is only in iCloud. Download that.';
  if (entry.name.startsWith('.')) return 'It is hidden.';
  if (entry.isFile()) return isPrivateFile(file, closed) ? 'It is a file of the keystore.' : undefined;
  if (!entry.isDirectory()) return 'It is not a regular file.';
  if (isInside(file, closed)) return 'It is the keystore, which is never baked.';
  if (entry.name === 'node_modules') return 'It holds installed packages.';
  return isBake(file) ? 'It is a bake.' : undefined;
}

/** Lists files in the same order on every file system. `top` is a real path outside the private folders. */
export function listFiles(top: string, privateFolders: string[], readLog: ReadLog): SourceFile[] {
  const files: SourceFile[] = [];
  function visit(folder: string, prefix: string, depth: number, inherited: Exclusion[]): void {
    let entries: fs.Dirent[] = [];
    try {
      entries = fs.readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      readLog.skip(prefix || '.', reasonOf(error));
    }
    const names = entries.sort((a, b) => compareText(a.name.normalize(), b.name.normalize())).map(({ name }) => name);
    const exclusions = [...inherited, ...exclusionsOf(folder, names, readLog)];
    const siblings = new Set(names.map(fileKey));
    const place = { parent: path.basename(folder), isAtTop: depth === 0 || siblings.has('.obsidian'), siblings };
    for (const entry of entries) {
      const file = path.join(folder, entry.name);
      const name = `${prefix}${entry.name}${entry.isDirectory() ? '/' : ''}`;
      let reason: string | undefined;
      try {
        reason = reasonToPass(entry, file, privateFolders);
      } catch (error) {
        reason = reasonOf(error);
      }
      reason ??= leftoverReason({ name: entry.name, isFolder: entry.isDirectory(), ...place });
      // Only files are tested, since a filter may cover a folder's name and yet spare a note inside it.
      if (entry.isFile()) reason ??= exclusionReason(exclusions, file);
      if (reason) readLog.skip(name, reason);
      else if (entry.isFile()) files.push({ name, inSite: name, file });
      else if (depth < MAX_DEPTH) visit(file, name, depth + 1, exclusions);
      else readLog.skip(name, `It is more than ${MAX_DEPTH} folders deep.`);
      if (files.length + readLog.skipped.length > MAX_FILES) throw tooLarge('SOURCE', `${MAX_FILES} files`);
    }
  }
  visit(top, '', 0, exclusionsAbove(top, readLog));
  return files;
}
