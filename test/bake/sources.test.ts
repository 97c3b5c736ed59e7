import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { execaSync } from 'execa';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { tempFile, tempTree } from '../support/world.ts';
import { baked, codeOf, filesIn, wikiPage } from './support.ts';

const slugsOf = ({ guide }) => guide.pages.map(({ slug }) => slug);
const namesOf = (remarks) => remarks.map(({ file }) => file);

describe('FedWiki', () => {
  test('links and the element follow the published rule', () => {
    const story = [
      { type: 'markdown', text: '[[A — B]] `[[In Code]]` [[ Self ]] [[日本]] [[10]] [[9]] [[open' },
      { type: 'reference', slug: 'As_Written', text: '[[ignored]]' },
      { type: 'posture', text: 'posture: nonsense' },
      { type: 'posture', text: 'dims: memory value\r\nby: me' },
    ];
    const page = baked({ 'a/self.json': { title: 'Other', story } }).guide.find('self');
    const hash = createHash('sha256').update('9|self|,10,9,As_Written,a--b,in-code,self').digest('hex');
    expect(page).toMatchObject({ site: 'a', vertex: 9, postured: true, element: `sha256:${hash}` });
  });

  const page = wikiPage('One');
  test.each([
    ['a flat farm', { 'a/one.json': page, 'b/one.json': page, 'README.md': '# Hello' }, ['a', 'b']],
    [
      "a server's farm",
      { 'a/pages/one': page, 'a/status/owner.json': {}, 'a/assets/x.md': '', 'a/assets/y.md': '' },
      ['a'],
    ],
    ['a flat site', { 'one.json': page, 'sites.json': wikiPage('Sites') }, ['wiki']],
    ["a server's site", { 'pages/one': page, 'status/sitemap.json': [] }, ['wiki']],
    ['a vault with some JSON', { 'one.md': '', 'two.md': '', 'data/x.json': page, 'data/y.json': {} }, ['notes']],
    ['a named vault', { 'one.md': '', 'sites.json': { sites: [{ id: 'mine' }] } }, ['mine']],
    [
      'mixed sites',
      { 'a/one.md': '', 'b/x.json': page, 'sites.json': { sites: [{ id: 'b' }, { id: 'a' }] } },
      ['b', 'a'],
    ],
  ])('reads %s', (_, files, sites) => {
    const { guide } = baked(files);
    expect(guide.sites).toEqual(sites);
    expect(guide.find('one')).toBeDefined();
  });

  test('an export keeps odd slugs and skips those that cannot be files', () => {
    const good = ['__proto__', 'constructor', 'star-chart', 'system'];
    const bad = ['', '..', '../out', '/abs', 'a\\b', 'a\0', 'x'.repeat(300)];
    const result = baked(tempFile(Object.fromEntries([...good, ...bad].map((slug) => [slug, wikiPage('T')]))));
    expect(slugsOf(result)).toEqual(good);
    expect(namesOf(result.skipped)).toEqual(bad.toSorted());
    expect(fs.readdirSync(path.dirname(result.out))).toEqual(['site']);
  });

  test('a date that is not a number gives a warning', () => {
    const { warnings } = baked({ 'p.json': wikiPage('P', '', { journal: [{ date: '5' }] }) });
    expect(namesOf(warnings)).toEqual(['p.json']);
  });

  test('a fork names its origin, and the journal is not baked', () => {
    const journal = [
      { type: 'edit', item: { text: 'deleted words' } },
      { type: 'fork', site: 'a.example', date: 5 },
    ];
    const { guide, out } = baked({
      'a/p.json': { story: [{ type: 'posture', text: 'posture: 000011' }] },
      'b/p.json': wikiPage('P', '', { journal }),
    });
    expect(guide.find('p', 'b')).toMatchObject({ forkedFrom: 'a.example', priorVertex: 3, date: 5 });
    expect(JSON.stringify(filesIn(out))).not.toContain('deleted words');
  });

  test.each([
    { sites: [{ id: '../a' }] },
    { sites: [{ id: 'a', sub: '../up' }] },
    { sites: [{ id: 'a', sub: '/abs' }] },
    { sites: [{ id: 'a', sub: 'Star-Chart/data' }] },
    { sites: [{ id: 'a', strand: 'luck' }] },
    { sites: [{ id: 'a' }, { id: 'b', sub: 'A' }] },
    { sites: [{ id: 'a' }, { id: 'absent' }] },
    { baseUrl: 'https://me:secret@example.org' },
    { baseURL: 'https://example.org' },
    '{broken',
  ])('refuses the site list %j', (list) => {
    expect(codeOf(() => baked({ 'a/p.json': page, 'b/p.json': page, 'sites.json': list }))).toBe('bad_sites');
  });
});

describe('Markdown', () => {
  const vault = {
    'Top Note.MD': '',
    'a/Same.md': '',
    'a/data.xyz': '',
    'b/Same.md': '',
    'b/Café.md': '---\naliases: [Coffee]\n---\n',
    'b/100% (sure).md': '',
  };
  test.each([
    ['[[top note]] [[Top Note|label]] [[Top Note#Part]] ![[Top Note#^block]]', ['top-note']],
    ['| x |\n|---|\n| [[Top Note\\|label]] |', ['top-note']],
    ['[[Same]]', ['b-same']],
    ['[[a/Same]] [x](../a/Same.md#part)', ['a-same']],
    ['[x](../Top%20Note.MD)', ['top-note']],
    ['[x](<../Top Note.MD> "title")', ['top-note']],
    ['[x][ref]\n\n[ref]: /a/Same.md', ['a-same']],
    ['[x](<100% (sure).md>)', ['100-sure']],
    ['[[Cafe\u0301]] [[coffee]] [x](Caf%C3%A9.md)', ['café']],
    ['---\nup: "[[Top Note]]"\n---\n', ['top-note']],
    ['[[Not Yet]] [x](../../Same.md)', ['not-yet', 'up-same']],
    ['`[[Same]]`\n\n```\n[[Same]]\n```\n\n    [x](Same.md)\n\n\\[[Same]]', []],
    ['%% [[Same]]\n\n[[Same]] %% `%%` [[Top Note]]\n```\n%%\n```\n[[Coffee]] %% [[Same]] %%', ['café', 'top-note']],
    ['[[a.csv]] ![[b.docx]] ![[c.ogv]] [[Data.xyz]] [[Node.js]]', ['nodejs']],
    ['![[photo.png]] [[#Part]] [x](#part) [x](https://example.org/Same.md) ![x](a.png)', []],
  ])('%j links to %j', (text, links) => {
    expect(baked({ ...vault, 'b/From.md': text }).guide.find('from').links).toEqual(links);
  });

  test.each([
    ['001100', 12],
    ['000010', 2],
    ['000000', 0],
    ['V36', 36],
    ['[memory, value]', 9],
  ])('posture %s is vertex %i', (posture, vertex) => {
    const { guide } = baked({ 'n.md': `---\nposture: ${posture}\n---\n` });
    expect(guide.find('n')).toMatchObject({ vertex, postured: true });
  });

  test('the title is from front matter, a leading H1 or the file name', () => {
    const { guide } = baked({
      'a.md': '---\ntitle: 1984\n---\n# Heading',
      'b.md': '%% first %%\n\nA *fine* `one`\n===',
      'C Note.md': '---\n---\nplain',
      'D.md': 'Words\n\n# Later',
      'E.md': '---\ntitle: null\nposture:\n---\n## Lesser',
      'f.md': '---\ntitle: Kept\nup: "[[A\\|b]]"\n---\n',
    });
    expect(guide.pages.map(({ title }) => title)).toEqual(['1984', 'A fine one', 'C Note', 'D', 'E', 'Kept']);
  });

  test('doubtful front matter gives a warning, and the page is baked', () => {
    const { guide, warnings } = baked({
      'a.md': '---\ntitle: [open\n---\n# Kept',
      'b.md': '---\nposture: 1100\n---\n',
      'c.md': '---\nposture: 001100\n',
    });
    expect(namesOf(warnings)).toEqual(['a.md', 'b.md', 'c.md']);
    expect(guide.pages).toMatchObject([{ title: 'Kept' }, { postured: false }, { postured: false }]);
  });

  test('a BOM, CRLF and decomposed file names change no byte', () => {
    const text = '---\nposture: 001100\n---\n# Été\n\n[[Zoë]]\n';
    const clean = baked({ 'Été.md': text, 'Zoë.md': '' });
    const saved = baked({ ['Été.md'.normalize('NFD')]: `\ufeff${text.replaceAll('\n', '\r\n')}`, 'Zoe\u0308.md': '' });
    expect(filesIn(saved.out)).toEqual(filesIn(clean.out));
  });

  test('names in any script keep their letters', () => {
    const names = ['Привет', '東京', 'ไก่', 'ไก', 'कि'];
    const result = baked(Object.fromEntries(names.map((name) => [`${name}.md`, ''])));
    expect(slugsOf(result)).toEqual(names.map((name) => name.toLowerCase()).sort());
  });

  test('every note gets a slug of its own', () => {
    const name = fc.string({
      unit: fc.constantFrom(...'ac+- é東🐉', 'd/x', '長'.repeat(18)),
      minLength: 1,
      maxLength: 4,
    });
    fc.assert(
      fc.property(fc.uniqueArray(name, { minLength: 1, maxLength: 30 }), (names) => {
        expect(slugsOf(baked(Object.fromEntries(names.map((each) => [`${each}.md`, '']))))).toHaveLength(names.length);
      }),
      { numRuns: 30 },
    );
  });
});

test('too many bytes of notes are refused by their sizes, before any is read', () => {
  const source = tempTree(Object.fromEntries(Array.from({ length: 26 }, (_, i) => [`${i}.md`, ''])));
  for (const name of fs.readdirSync(source)) fs.truncateSync(path.join(source, name), 10 * 2 ** 20);
  expect(() => baked(source)).toThrow(/260\.0 MiB.*256 MiB/);
});

test.skipIf(process.platform === 'win32')('each file that is left out is named, and none of it is baked', () => {
  const outside = tempFile('SECRET', 'outside.md');
  const source = tempTree({
    'kept.md': 'kept',
    '.obsidian/a.md': 'SECRET',
    '.trash/a.md': 'SECRET',
    'home/swordsman/notes.md': 'SECRET',
    'huge.md': 'SECRET'.repeat(2_000_000),
    'latin1.md': Buffer.from('SECRET é', 'latin1'),
    'photo.png': 'SECRET',
  });
  const at = (name) => path.join(source, name);
  fs.symlinkSync(outside, at('leaves.md'));
  fs.symlinkSync('.', at('loop'));
  fs.linkSync(at('home/swordsman/notes.md'), at('hard.md'));
  execaSync('mkfifo', [at('pipe.md')]);
  const { skipped, out } = baked(source, undefined, [at('home/swordsman')]);
  expect(namesOf(skipped).join(' ')).toBe(
    '.obsidian/ .trash/ hard.md home/swordsman/ huge.md latin1.md leaves.md loop photo.png pipe.md',
  );
  expect(JSON.stringify(filesIn(out))).not.toMatch(/secret/i);
});
