// Who wrote each line of a file, as it is on the disk now.
import fs from 'node:fs';
import path from 'node:path';
import type { Blamed, Opening } from '../../shared/commits.ts';
import { CodedError } from '../../shared/errors.ts';
import { projectOf } from '../../shared/host/project.ts';
import { MIB, tooLarge } from '../../shared/limits.ts';
import { quoted } from '../../shared/text.ts';
import { LARGEST_FILE } from '../../shared/watch.ts';
import type { Access } from '../changes/owner.ts';
import { foldersOf, withSwordsman } from './swordsman.ts';

/** `session` and `sessionName` are as in `sovereign calls --json`. `call` is the number that it gives as `seq`. */
export type BlamedLine = { line: number } & (
  | { by: 'unknown' }
  | { by: 'agent'; session: string; sessionName: string; call: number }
);

export interface Blame {
  lines: BlamedLine[];
  texts: string[];
  prompts: Blamed['prompts'];
}

export async function blame(given: string, access: Access): Promise<Blame> {
  const stats = fs.statSync(given, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new CodedError('no_file', `${quoted(given)} is not a file. Give one that is in your project.`);
  if (stats.size > LARGEST_FILE) throw tooLarge(quoted(given), `${LARGEST_FILE / MIB} MiB`);
  const file = fs.realpathSync.native(given);
  const [content, { root }] = [fs.readFileSync(file), projectOf(path.dirname(file))];
  const name = path.relative(root, file).replaceAll(path.sep, '/');
  const opening: Opening = { folders: foldersOf(root), blame: { path: name, content: content.toString('base64') } };
  const { authors, names, prompts } = await withSwordsman(root, access, (ask) => ask<Blamed>(opening));
  const lines = authors.map((author, i): BlamedLine => {
    const named = author && names[author.session];
    return named ? { line: i + 1, by: 'agent', ...named, call: author.call } : { line: i + 1, by: 'unknown' };
  });
  return { lines, texts: content.toString().split(/\r?\n/), prompts };
}
