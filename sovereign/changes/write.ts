// Carries out an undo's writes. After a crash at any point, each file has either its old content or its new content.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { LINK_MODE } from '../../shared/formats/account/changes.ts';
import { moveDurably, syncFolder, writeAll, writeAtomically } from '../../shared/host/disk.ts';
import { quoted } from '../../shared/text.ts';
import { nameIn, parentOf, statsReader } from './entry.ts';
import { type File, isSameFile } from './merge.ts';
import { DRAFT, fileAt, type Write } from './plan.ts';

const changedMeanwhile = (name: string, next: string): CodedError =>
  new CodedError('changed', `${quoted(name)} has just been changed by something else. ${next}`);

const AFTER_STOP = 'Run the same command to finish, or the other of undo and redo to go back.';

/** Throws unless the file is still as the plan found it. */
export function checkUnchanged(root: string, { path: name, now }: Write, next = AFTER_STOP): void {
  const found = fileAt(root, name);
  if (found === 'unreadable' || !isSameFile(found, now)) throw changedMeanwhile(name, next);
}

/** Creates or checks each folder of the path in turn, to make sure that none of them is a link. */
function makeFolders(root: string, name: string): void {
  if (name === '') return;
  makeFolders(root, parentOf(name));
  const stats = fs.lstatSync(path.join(root, name), { throwIfNoEntry: false });
  if (stats?.isDirectory()) return;
  if (stats) throw changedMeanwhile(name, AFTER_STOP);
  fs.mkdirSync(path.join(root, name));
  syncFolder(path.join(root, parentOf(name)));
}

/** Removes a folder that contains only empty folders. It throws if it meets a file, and never removes one. */
function removeEmptyTree(folder: string): void {
  for (const inner of fs.readdirSync(folder, { withFileTypes: true })) {
    if (inner.isDirectory()) removeEmptyTree(path.join(folder, inner.name));
  }
  fs.rmdirSync(folder);
}

/** Deletes a file. Like git, it also removes the folders that this leaves empty, except the current working folder. */
function remove(root: string, name: string): void {
  fs.unlinkSync(path.join(root, name));
  let folder = path.join(root, parentOf(name));
  const isSpare = (): boolean =>
    folder !== root && nameIn(folder, process.cwd()) === undefined && fs.readdirSync(folder).length === 0;
  for (; isSpare(); folder = path.dirname(folder)) fs.rmdirSync(folder);
  syncFolder(folder);
}

/** Writes a draft and renames it into place, so that it never writes through a symbolic link or a hard link. */
function put(root: string, name: string, { mode, bytes }: File): void {
  makeFolders(root, parentOf(name));
  const [file, draft] = [path.join(root, name), path.join(root, parentOf(name), DRAFT)];
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) removeEmptyTree(file);
  if (mode === LINK_MODE) {
    fs.symlinkSync(bytes, draft);
    moveDurably(draft, file);
    return;
  }
  function fill(fd: number): void {
    writeAll(fd, bytes);
    fs.fchmodSync(fd, mode);
  }
  writeAtomically(file, fill, { draft });
}

/** `names` are all the files that the undo is about. A crash may have left a draft beside any of them. */
export function writeFiles(root: string, writes: Write[], names: string[]): void {
  const statsOf = statsReader(root);
  const drafts = new Set(names.map((name) => path.posix.join(parentOf(name), DRAFT)));
  for (const draft of drafts) if (statsOf(draft)) remove(root, draft);
  // Deletions come first, since a file may take the place of a folder, or a folder that of a file.
  for (const write of writes.toSorted((a, b) => Number(Boolean(a.next)) - Number(Boolean(b.next)))) {
    checkUnchanged(root, write);
    if (write.next) put(root, write.path, write.next);
    else remove(root, write.path);
  }
}
