// Some people's settings are made by another tool, such as Nix's Home Manager, and are links into a store that cannot be
// written. Setup then writes nothing at all, since half an install can deny every call.
import fs from 'node:fs';
import path from 'node:path';
import { stringify } from 'smol-toml';
import { packagePath } from '../../shared/host/settings.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { redact } from '../../shared/secrets/issuers.ts';
import { isToml } from '../clients/configs.ts';
import { type Draft, nameOf, targetOf, valueAt } from './draft.ts';
import type { Plan } from './plan.ts';

/** A file or folder that is not there yet can be made if the nearest folder above it can be written. */
function isWritable(file: string): boolean {
  if (!fs.existsSync(file)) return file !== path.dirname(file) && isWritable(path.dirname(file));
  try {
    fs.accessSync(file, fs.constants.W_OK);
  } catch {
    return false;
  }
  // Root may write anything, and must still respect a mode that says not to. On Windows a folder's mode means nothing.
  const stats = fs.statSync(file);
  return (stats.mode & 0o222) !== 0 || (process.platform === 'win32' && stats.isDirectory());
}

/** The new file is made beside the old one, and the backup beside the link. */
function canSave(file: string): boolean {
  const target = targetOf(file);
  return [target, path.dirname(target), path.dirname(file)].every(isWritable);
}

export const readOnlyFilesOf = ({ drafts, plugin }: Plan): string[] =>
  [...drafts, ...(plugin ? [plugin] : [])].map(({ file }) => file).filter((file) => !canSave(file));

/** Our own entries and handlers as they should be, without the rest of the file, which may hold others' secrets. */
function additionsTo({ edits, value }: Draft): JsonObject {
  const additions: JsonObject = {};
  for (const { path: way } of edits.filter((edit) => edit.value !== undefined)) {
    const inList = way.findIndex((step) => typeof step === 'number');
    const names = (inList < 0 ? way : way.slice(0, inList)).map(String);
    let parent = additions;
    for (const name of names.slice(0, -1)) {
      if (!isObject(parent[name])) parent[name] = {};
      parent = parent[name] as JsonObject;
    }
    const [last, added] = [names.at(-1) ?? '', valueAt(value, inList < 0 ? way : way.slice(0, inList + 1))];
    parent[last] = inList < 0 ? added : [...new Set([...((parent[last] as unknown[]) ?? []), added])];
  }
  return additions;
}

function linesFor(draft: Draft): string[] {
  if (draft.deletes) return [`# Delete ${draft.file}.`];
  const additions = additionsTo(draft);
  const text = isToml(draft.file) ? stringify(additions) : JSON.stringify(additions, null, 2);
  const removed = draft.edits.filter(({ value }) => value === undefined).map(({ path: way }) => nameOf(way));
  return [
    ...(Object.keys(additions).length > 0
      ? [`# Add this to ${draft.file}, in place of any older lines of ours:`, ...redact(text).split('\n')]
      : []),
    ...(removed.length > 0 ? [`# Take ${removed.join(', ')} out of ${draft.file}.`] : []),
  ];
}

/** What the owner must do to these files, wherever they are made. */
export function changesByHand({ drafts, plugin }: Plan, files: string[], client: string): string[] {
  const lines = drafts.filter(({ file }) => files.includes(file)).flatMap(linesFor);
  if (!plugin || !files.includes(plugin.file)) return lines;
  const source = packagePath('dist', 'plugins', `${client}.js`);
  return [...lines, plugin.text ? `# Make ${plugin.file} a copy of ${source}.` : `# Delete ${plugin.file}.`];
}
