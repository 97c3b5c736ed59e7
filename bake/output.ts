// Puts a bake in place whole or not at all, and removes only what an earlier bake wrote.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { ifPresent } from '../shared/host/files.ts';
import { isObject, tryJson } from '../shared/json.ts';
import { MIB } from '../shared/limits.ts';
import { quoted } from '../shared/text.ts';
import { FORMAT, MANIFEST_FILE, readRegular } from './layout.ts';
import type { BakeFile } from './snapshot.ts';
import { isString } from './story.ts';

const MAX_MANIFEST_BYTES = 64 * MIB;

/** File managers leave these in any folder that they show. */
const LITTER = new Set(['.DS_Store', 'Thumbs.db']);

const refusal = (fault: string): CodedError =>
  new CodedError('bad_out', `--out ${fault}. Nothing was changed. Name a new or empty folder.`);

function filesWritten(out: string): Set<string> {
  const manifest = tryJson(
    ifPresent(() => readRegular(path.join(out, MANIFEST_FILE), MAX_MANIFEST_BYTES).toString()) ?? '',
  );
  if (!isObject(manifest) || !Array.isArray(manifest.files)) {
    throw refusal('holds files and is not a bake that "sovereign bake" made');
  }
  if (manifest.format !== FORMAT) throw refusal('is a bake in a format that this version does not know');
  return new Set([MANIFEST_FILE, ...manifest.files.filter(isString).map((name) => name.normalize('NFC'))]);
}

function* filesUnder(folder: string, prefix = ''): Generator<string> {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) yield* filesUnder(path.join(folder, entry.name), `${prefix}${entry.name}/`);
    else if (!LITTER.has(entry.name)) yield `${prefix}${entry.name}`;
  }
}

/** Throws unless the folder is missing, is empty, or is one of our bakes with no files added. */
export function checkReplaceable(out: string): void {
  const stats = ifPresent(() => fs.lstatSync(out));
  if (!stats) return;
  if (!stats.isDirectory()) throw refusal('is not a folder');
  if (fs.readdirSync(out).every((name) => LITTER.has(name))) return;
  const ours = filesWritten(out);
  for (const name of filesUnder(out)) {
    if (!ours.has(name.normalize('NFC'))) throw refusal(`holds ${quoted(name)}, which no bake wrote`);
  }
}

function isRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) !== 'ESRCH';
  }
}

const workPrefix = (out: string): string => `.${path.basename(out)}.sovereign-bake-`;

/** Removes a work folder. If its bake stopped between the two renames, the earlier bake goes back first. */
function clearWork(work: string, out: string): void {
  if (!fs.existsSync(out) && fs.existsSync(path.join(work, 'new'))) {
    ifPresent(() => fs.renameSync(path.join(work, 'old'), out));
  }
  fs.rmSync(work, { recursive: true, force: true });
}

function clearAbandonedWork(out: string): void {
  const [parent, prefix] = [path.dirname(out), workPrefix(out)];
  for (const name of fs.readdirSync(parent)) {
    const pid = name.startsWith(prefix) && /^(\d{1,9})-\w{6}$/.exec(name.slice(prefix.length))?.[1];
    if (pid && !isRunning(Number(pid))) clearWork(path.join(parent, name), out);
  }
}

function writeFiles(folder: string, files: Iterable<BakeFile>): void {
  const folders = new Set<string>();
  const names: string[] = [];
  function write(name: string, content: BakeFile[1]): void {
    const file = path.join(folder, name);
    if (!folders.has(path.dirname(file))) fs.mkdirSync(path.dirname(file), { recursive: true });
    folders.add(path.dirname(file));
    fs.writeFileSync(file, content, { flag: 'wx' });
    names.push(name);
  }
  for (const [name, content] of files) write(name, content);
  write(MANIFEST_FILE, `${JSON.stringify({ format: FORMAT, files: names })}\n`);
}

/** Writes beside `out`, then renames. `out` is a real path. */
export function writeBake(out: string, files: Iterable<BakeFile>): void {
  fs.mkdirSync(path.dirname(out), { recursive: true });
  clearAbandonedWork(out);
  const work = fs.mkdtempSync(path.join(path.dirname(out), `${workPrefix(out)}${process.pid}-`));
  const fresh = path.join(work, 'new');
  try {
    writeFiles(fresh, files);
    // Check again, because someone may have saved a file there while the bake was being written.
    checkReplaceable(out);
    ifPresent(() => {
      // Keep the old folder's permissions, so that a private bake stays private.
      fs.chmodSync(fresh, fs.statSync(out).mode);
      fs.renameSync(out, path.join(work, 'old'));
    });
    fs.renameSync(fresh, out);
  } finally {
    clearWork(work, out);
  }
}
