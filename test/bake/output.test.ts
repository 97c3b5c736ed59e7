import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bake } from '../../bake/bake.ts';
import { cli, start, tempDir, tempFile, tempTree } from '../support/world.ts';
import { baked, codeOf, editData, filesIn, newFolder } from './support.ts';

const NOTES = { 'a.md': '# Å\n[[b]]', 'z/b.md': '# I', 'ä.md': '' };

test('the same sources give the same bytes in another place, order, locale and time', async () => {
  const other = tempTree(Object.fromEntries(Object.entries(NOTES).reverse()));
  fs.utimesSync(path.join(other, 'a.md'), 1, 1);
  const out = newFolder();
  const { json } = await cli('sovereign', ['bake', other, '--out', out, '--json'], {
    LC_ALL: 'tr_TR.UTF-8',
    TZ: 'Asia/Tokyo',
  });
  expect(json).toMatchObject({ out, pages: 3, links: 1, skipped: [] });
  expect(filesIn(out)).toEqual(filesIn(baked(NOTES).out));
});

test('a re-bake drops old pages and keeps the folder closed', () => {
  const { out } = baked(NOTES);
  fs.chmodSync(out, 0o700);
  baked({ 'new.md': '' }, out);
  expect(fs.readdirSync(path.join(out, 'notes'))).toEqual(['new.json']);
  expect(fs.statSync(out).mode & 0o777).toBe(0o700);
  expect(fs.readdirSync(path.dirname(out))).toEqual(['site']);
});

test('--out may be inside the source', () => {
  const source = tempTree(NOTES);
  const first = filesIn(baked(source, path.join(source, 'site')).out);
  expect(filesIn(baked(source, path.join(source, 'site')).out)).toEqual(first);
});

test.each([
  ["someone's folder", () => tempTree({ 'thesis.txt': 'mine' })],
  ['a published bake', () => tempTree({ 'star-chart/data/pages.json': {}, 'star-chart/data/wiki-sites.json': {} })],
  [
    'a bake with a file added',
    () => {
      const { out } = baked(NOTES);
      fs.writeFileSync(path.join(out, 'notes/mine.json'), 'mine');
      return out;
    },
  ],
  [
    'a bake of a later format',
    () => {
      const { out } = baked(NOTES);
      editData(out, 'files.json', (manifest) => Object.assign(manifest, { format: 'sovereign.bake/2' }));
      return out;
    },
  ],
])('%s is never replaced', (_, make) => {
  const out = make();
  const before = filesIn(out);
  expect(codeOf(() => baked({ 'x.md': '' }, out))).toBe('bad_out');
  expect(filesIn(out)).toEqual(before);
});

test('a file saved into the folder during a bake is kept', () => {
  const { out } = baked(NOTES);
  const progress = () => fs.writeFileSync(path.join(out, 'mine'), 'mine');
  expect(codeOf(() => bake({ source: tempTree(NOTES), out, privateFolders: [], progress }))).toBe('bad_out');
  expect(filesIn(out).mine).toBe('mine');
  expect(fs.readdirSync(path.dirname(out))).toEqual(['site']);
});

test('wrong places are refused', () => {
  const source = tempTree(NOTES);
  const keystore = path.join(tempDir(), 'swordsman');
  expect(codeOf(() => baked(source, source))).toBe('bad_out');
  expect(codeOf(() => baked(path.join(source, 'z'), source))).toBe('bad_out');
  expect(codeOf(() => baked(source, tempFile('mine')))).toBe('bad_out');
  expect(codeOf(() => baked(source, path.join(keystore, 'site'), [keystore]))).toBe('forbidden_path');
  expect(codeOf(() => baked(path.join(source, 'z'), undefined, [source]))).toBe('forbidden_path');
  expect(codeOf(() => baked(path.join(source, 'absent')))).toBe('bad_source');
  expect(codeOf(() => baked(path.join(source, 'a.md')))).toBe('bad_source');
});

test('a source with no page names what it skipped, and leaves the earlier bake', async () => {
  const { out } = baked(NOTES);
  const before = filesIn(out);
  const { exitCode, stderr } = await cli('sovereign', ['bake', tempTree({ 'x\x1b[2J.png': '' }), '--out', out]);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/Skipped x\\u001b\[2J\.png: .*\[no_pages\]/s);
  expect(filesIn(out)).toEqual(before);
});

test('a killed bake leaves the earlier one whole, and the next clears up', async () => {
  const { out } = baked(NOTES);
  const before = filesIn(out);
  const many = Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`${i}.md`, 'some words '.repeat(300)]));
  const { child, exited } = start('sovereign', ['bake', tempTree(many), '--out', out]);
  while (child.exitCode === null && fs.readdirSync(path.dirname(out)).length === 1) await turn();
  child.kill('SIGKILL');
  expect(await exited).toBeNull();
  expect(filesIn(out)).toEqual(before);
  baked(NOTES, out);
  expect(fs.readdirSync(path.dirname(out))).toEqual(['site']);
});
