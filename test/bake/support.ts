import fs from 'node:fs';
import path from 'node:path';
import { bake } from '../../bake/bake.ts';
import { guideAt } from '../../bake/guide.ts';
import { tempDir, tempTree } from '../support/world.ts';

export const wikiPage = (title, text = '', more = {}) => ({ title, story: [{ type: 'paragraph', text }], ...more });

export const newFolder = () => path.join(tempDir(), 'site');

/** Bakes a path or a tree of files, and opens the result. */
export function baked(source, out = newFolder(), privateFolders = []) {
  const report = bake({ source: typeof source === 'string' ? source : tempTree(source), out, privateFolders });
  return { ...report, guide: guideAt(out)() };
}

export const filesIn = (folder) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true })
      .filter((name) => fs.lstatSync(path.join(folder, name)).isFile())
      .map((name) => [name, fs.readFileSync(path.join(folder, name), 'latin1')]),
  );

/** The code of the error that an action throws. */
export function codeOf(action) {
  try {
    action();
  } catch (error) {
    return error.code;
  }
}

export function editData(out, name, edit) {
  const file = path.join(out, 'star-chart/data', name);
  const value = JSON.parse(fs.readFileSync(file, 'utf8'));
  edit(value);
  fs.writeFileSync(file, JSON.stringify(value));
}
