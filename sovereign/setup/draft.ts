// A draft is a config file with pending edits. Each edit is checked to have changed only what it should, before
// anything is written.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { makeFolder, moveDurably, writeAll, writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { isObject, type JsonObject, sameJson } from '../../shared/json.ts';
import { bytesOf, type Config, isToml, parseAs, readConfig } from '../clients/configs.ts';
import { editJsonc } from './jsonc.ts';
import type { Edit, Path } from './layout.ts';
import { editToml } from './toml.ts';

export interface Draft extends Config {
  edits: Edit[];
  /** The file was made for our entries, and holds nothing else. */
  deletes?: boolean;
}

export const draftOf = async (file: string): Promise<Draft> => ({ ...(await readConfig(file)), edits: [] });

type Container = Record<string | number, unknown>;

export function valueAt(root: unknown, way: Path): unknown {
  return way.reduce((value, key) => (value as Container | null | undefined)?.[key], root);
}

export const nameOf = (way: Path): string =>
  way.map((key, index) => (typeof key === 'number' ? `[${key}]` : index > 0 ? `.${key}` : key)).join('');

/** Applies an edit to the parsed settings. The edited text must parse to this same result. */
function editValue(root: JsonObject, { path: way, value }: Edit, file: string): void {
  let parent: Container = root;
  for (const [depth, key] of way.slice(0, -1).entries()) {
    const isList = typeof way[depth + 1] === 'number';
    if (parent[key] === undefined) parent[key] = isList ? [] : {};
    if (!(isList ? Array.isArray : isObject)(parent[key])) {
      const name = nameOf(way.slice(0, depth + 1));
      throw new CodedError('bad_config', `In ${file}, ${name} must be ${isList ? 'a list' : 'an object'}. Correct it.`);
    }
    parent = parent[key] as Container;
  }
  const last = way.at(-1) ?? '';
  if (value !== undefined) parent[last] = structuredClone(value);
  else if (Array.isArray(parent)) parent.splice(Number(last), 1);
  else delete parent[last];
}

/** Makes the edit in the draft, unless it would change nothing. */
export async function change(draft: Draft, edit: Edit): Promise<void> {
  const { file, value } = draft;
  if (sameJson([valueAt(value, edit.path)], [edit.value])) return;
  editValue(value, edit, file);
  try {
    draft.text = (isToml(file) ? editToml : editJsonc)(draft.text, edit);
    const parsed = await parseAs(file, draft.text);
    // In TOML, removing the last member of a table that has no header of its own removes the table too.
    const [top = ''] = edit.path;
    if (!(top in parsed) && sameJson(value[top], {})) delete value[top];
    if (sameJson(parsed, value)) return void draft.edits.push(edit);
  } catch {
    // Reported below, without the parser's message, which may quote the file.
  }
  throw new CodedError(
    'bad_config',
    `${nameOf(edit.path)} cannot be changed safely in ${file}. Look for a member that is given twice.`,
  );
}

/** The file at the end of any links, which need not exist yet. */
export function targetOf(file: string): string {
  if (!fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return file;
  return targetOf(path.resolve(fs.realpathSync(path.dirname(file)), fs.readlinkSync(file)));
}

/**
 * Each file has one backup. For a link it is beside the link, because the target may be in a repository of dotfiles.
 */
export const backupOf = (file: string): string => `${file}.sovereign.bak`;

export function checkUnchanged({ file, bytes }: Pick<Config, 'file' | 'bytes'>): void {
  const now = bytesOf(file);
  if (now && bytes ? now.equals(bytes) : now === bytes) return;
  throw new CodedError('config_changed', `${file} changed meanwhile. Close the client, and run this again.`);
}

/** Returns the path of the backup, if one was made. It may hold other servers' secrets, so only its owner can read it. */
export function save({ file, bytes, text }: Omit<Config, 'value'>, { backsUp = true } = {}): string | undefined {
  const target = targetOf(file);
  const stats = ifPresent(() => fs.statSync(target));
  // A rename would replace even a read-only file, so check first that the file is writable.
  if (stats) fs.accessSync(target, fs.constants.W_OK);
  const backup = backsUp && bytes ? backupOf(file) : undefined;

  function install(draft: string): void {
    checkUnchanged({ file, bytes });
    if (backup && bytes) writeAtomically(backup, (fd) => writeAll(fd, bytes));
    moveDurably(draft, target);
  }

  function write(fd: number): void {
    writeAll(fd, Buffer.from(text));
    if (!stats) return;
    const { uid, gid } = fs.fstatSync(fd);
    if (uid !== stats.uid || gid !== stats.gid) fs.fchownSync(fd, stats.uid, stats.gid);
    fs.fchmodSync(fd, stats.mode & 0o777);
  }

  makeFolder(path.dirname(target));
  writeAtomically(target, write, { install });
  return backup;
}

/** A member that is undefined is removed. */
export async function setMembers(draft: Draft, at: Path, members: JsonObject): Promise<void> {
  for (const [name, value] of Object.entries(members)) await change(draft, { path: [...at, name], value });
}
