import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { guideAt } from '../../bake/guide.ts';
import { searchOf } from '../../bake/search/index.ts';
import { readStory } from '../../bake/story.ts';
import { elementOf } from '../../shared/formats/city/walk.ts';
import { tempFile, tempTree } from '../support/world.ts';
import { baked, codeOf, editData, newFolder, wikiPage } from './support.ts';

test('it opens once a bake is there, and again after a re-bake', () => {
  const out = newFolder();
  const guide = guideAt(out);
  expect(codeOf(guide)).toBe('no_bake');
  baked({ 'one.md': '' }, out);
  expect(guide()).toBe(guide());
  expect(guide().url).toBe('urn:bake:notes');
  baked({ 'two.md': '' }, out);
  expect(guide().pages.map(({ slug }) => slug)).toEqual(['two']);
});

test('a slug alone picks a postured copy, then the latest, then the first site', () => {
  const dated = (date) => wikiPage('P', '', { journal: [{ date }] });
  const postured = { story: [{ type: 'posture', text: 'posture: 000001' }] };
  const { guide } = baked({ 'a/p.json': dated(1), 'b/p.json': dated(2), 'c/p.json': dated(2), 'd/p.json': postured });
  expect(guide.copies('p').map(({ site }) => site)).toEqual(['d', 'b', 'c', 'a']);
  expect([guide.find('p').site, guide.find('p', 'a').site, guide.find('p', 'e')]).toEqual(['d', 'a', undefined]);
});

test('a published bake opens: its elements are derived again and its scripts are not run', () => {
  const folder = tempTree({
    'star-chart/index.html': '<script>\nconst HOSTPATH = {"a":"deep/a"}; // subs\nthrow new Error()</script>',
    'vpkb/search.js': 'process.exit(1)',
    'star-chart/data/wiki-sites.json': {
      sites: [
        { host: 'a', strand: 'value' },
        { host: 'far', url: 'https://example.org' },
      ],
    },
    'star-chart/data/pages.json': {
      kind: 'guide.pages/1',
      pages: [{ site: 'a', slug: 'p', vertex: 12, element: 'forged' }],
    },
    'star-chart/data/sitemaps/a/system/sitemap.json': [
      { slug: 'p', links: { z: 1, b: 1 } },
      { slug: '../../x' },
      { slug: 'lost' },
    ],
    'deep/a/p.json': wikiPage('P', 'a rare word'),
  });
  const guide = guideAt(folder)();
  expect(guide.url).toBe('https://guide.agentprivacy.ai/star-chart/');
  expect(guide.pages).toMatchObject([{ element: elementOf(12, 'p', ['b', 'z']) }, { slug: 'lost', vertex: 1 }]);
  expect(searchOf(guide)('rare', 9).hits[0].page.slug).toBe('p');
});

test.each([
  ['a later format', 'wiki-sites.json', (file) => Object.assign(file, { format: 'sovereign.bake/2' })],
  ['a sub that leaves it', 'wiki-sites.json', (file) => Object.assign(file.sites[0], { sub: '../..' })],
  ['an id that leaves it', 'wiki-sites.json', (file) => Object.assign(file.sites[0], { host: '../x' })],
  ['a lost sitemap', 'wiki-sites.json', (file) => file.sites.push({ host: 'other' })],
  ['a vertex off the lattice', 'pages.json', (file) => Object.assign(file.pages[0], { vertex: 64 })],
  ['rows that are not rows', 'pages.json', (file) => file.pages.push(null)],
])('a bake with %s is refused', (_, name, edit) => {
  const { out } = baked({ 'one.md': '' });
  editData(out, name, edit);
  expect(codeOf(guideAt(out))).toBe('bad_bake');
});

test('a page that is a link out of the bake is not read', () => {
  const { out, guide } = baked({ 'one.md': '' });
  fs.rmSync(path.join(out, 'notes/one.json'));
  fs.symlinkSync(tempFile(wikiPage('Private')), path.join(out, 'notes/one.json'));
  expect(codeOf(() => readStory(guide.folder, guide.find('one')))).toBe('bad_bake');
});
