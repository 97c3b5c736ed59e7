import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guideAt } from '../../bake/guide.ts';
import { INDEX_FILE } from '../../bake/layout.ts';
import { decodeIndex } from '../../bake/search/format.ts';
import { searchOf } from '../../bake/search/index.ts';
import { typoFinder } from '../../bake/search/lookup.ts';
import { oneEditApart } from '../../bake/spelling.ts';
import { baked } from './support.ts';

const NOTES = {
  'Harbour Light.md': 'It guides ships. See [[Keeper]].',
  'Keeper.md': 'She trims the wick.',
  'Log.md': 'harbour light '.repeat(50),
  'Tides.md': `${'Water moves. '.repeat(40)}The [moon](https://example.org) pulls the red cat home.`,
  'Jumble.md': 'pulls moon the cat red pulls moon',
  'Red Hat.md': 'A thing to wear.',
  'Shop.md':
    '---\ntags: [warranty]\ndescription: Small print\n---\nLamps. %% quokka %%\n\n## Money back\n\nWe **refund** a\nlamp in a week.',
  'Who.md': '# The Who\nA band.',
  'Sketch.excalidraw.md': '---\nexcalidraw-plugin: parsed\n---\n# Text Elements\nBox',
  'Memo 7.md': '# Other Words',
  'C.md': '# C\nplain',
  'Cpp.md': '---\naliases: [Object Lang]\n---\n# C++\nplain',
  'zh.md': '我们在东京大学学习密码学。',
  'zh2.md': '京东的大码学生。',
  'th.md': 'ฉันชอบกินข้าวผัดมาก',
  'ja.md': 'データベースを使う',
  'ko.md': '서울에서 만나요',
  'de.md': 'Die Straße zum Café',
  'el.md': 'Ο δρόμος και ПРИВЕТ 🐉',
};
const { guide } = baked(NOTES);
const search = searchOf(guide);
const brief = ({ hits }) => hits.map(({ page, ...hit }) => ({ slug: page.slug, ...hit }));

test.each([
  ['harbour light', 'harbour-light', 'title'],
  ['C++', 'cpp', 'title'],
  ['c', 'c', 'title'],
  ['object lang', 'cpp', 'title'],
  ['the moon pulls', 'tides', 'phrase'],
  ['red cat', 'tides', 'phrase'],
  ['the mooon pulls', 'tides', 'typo'],
  ...['harbor light', 'harbourr light', 'harbeur light', 'ahrbour light', 'harbourlight'].map((typo) => [
    typo,
    'harbour-light',
    'typo',
  ]),
  ['guiding', 'harbour-light', 'text'],
  ['what does she trim?', 'keeper', 'text'],
  ['the who', 'who', 'title'],
  ['warranty', 'shop', 'text'],
  ['print', 'shop', 'text'],
  ['sketch', 'sketchexcalidraw', 'title'],
  ['memo 7', 'memo-7', 'title'],
  ['wcik', 'keeper', 'text'],
  ['guid', 'harbour-light', 'text'],
  ['东京', 'zh', 'phrase'],
  ['密', 'zh', 'text'],
  ['ข้าวผัด', 'th', 'phrase'],
  ['ﾃﾞｰﾀ', 'ja', 'phrase'],
  ['서울'.normalize('NFD'), 'ko', 'phrase'],
  ['STRASSE zum cafe', 'de', 'phrase'],
  ['ΔΡΟΜΟΣ', 'el', 'text'],
  ['привет', 'el', 'text'],
  ['🐉', 'el', 'text'],
])('%s finds %s first', (query, slug, via) => {
  expect(brief(search(query, 9))[0]).toMatchObject({ slug, via });
});

test('the links of a hit follow it', () => {
  const results = search('ships', 9);
  expect(results.matched).toBe(1);
  expect(brief(results)).toMatchObject([{ slug: 'harbour-light' }, { slug: 'keeper', via: 'link' }]);
});

test('the snippet is the passage with the match, in plain words and under its heading', () => {
  expect(search('red cat home', 1).hits[0].snippet).toMatch(/^Water moves\..* The moon pulls the red cat home\.$/);
  expect(search('when are lamps refunded?', 1).hits[0]).toMatchObject({
    heading: 'Money back',
    snippet: 'We refund a lamp in a week.',
  });
});

test('a question that no page answers says so', () => {
  expect(search('when are lamps refunded?', 9).relevant).toBe(true);
  const { relevant, unknown, hits } = search('which banana pancakes need water?', 9);
  expect([relevant, unknown, hits.length]).toEqual([false, ['banana', 'pancakes', 'need'], 1]);
});

test('the words that the best hits share lift a page that has them', () => {
  const { guide } = baked({
    'a.md': 'comet orbit ice tail',
    'b.md': 'comet orbit ice tail',
    'c.md': 'comet cleaner scours sinks',
    'd.md': 'comet ice tail glows',
  });
  expect(brief(searchOf(guide)('orbit of a comet', 9)).map(({ slug }) => slug)).toEqual(['a', 'b', 'd', 'c']);
});

test.each(['qqqqqqq', 'quokka', '?!', '__proto__', 'constructor'])('%s finds nothing', (query) => {
  expect(search(query, 9)).toMatchObject({ matched: 0, relevant: false, hits: [] });
});

test('the pages that hold a phrase are exactly those ranked as phrases', () => {
  const words = (minLength, maxLength) =>
    fc.array(fc.constantFrom('ab', 'cd', 'ef'), { minLength, maxLength }).map((list) => ` ${list.join(' ')} `);
  fc.assert(
    fc.property(fc.array(words(0, 20), { minLength: 1, maxLength: 12 }), words(2, 4), (texts, phrase) => {
      const found = brief(
        searchOf(baked(Object.fromEntries(texts.map((text, i) => [`${i}.md`, text]))).guide)(phrase, 24),
      );
      const holding = texts.flatMap((text, i) => (text.includes(phrase) ? `${i}` : []));
      expect(
        found
          .filter(({ via }) => via === 'phrase')
          .map(({ slug }) => slug)
          .sort(),
      ).toEqual(holding.sort());
    }),
    { numRuns: 40 },
  );
});

test('any query gives falling scores, and a shorter list is a prefix', () => {
  const query = fc.string({
    unit: fc.oneof(fc.string({ unit: 'binary', maxLength: 1 }), fc.constantFrom('the ', 'light ', '学')),
  });
  fc.assert(
    fc.property(query, (text) => {
      const hits = brief(search(text, 24));
      expect(hits).toEqual(hits.toSorted((a, b) => b.score - a.score));
      expect(brief(search(text, 2))).toEqual(hits.slice(0, 2));
    }),
  );
});

test.each([
  ['absent', (file) => fs.rmSync(file)],
  ['cut short', (file) => fs.truncateSync(file, 500)],
  ['damaged', (file) => fs.writeFileSync(file, fs.readFileSync(file, 'latin1').replaceAll('moon', 'noon'), 'latin1')],
  ['of another version', (file) => fs.writeFileSync(file, fs.readFileSync(file).fill(9, 4, 5))],
  ["another bake's", (file) => fs.copyFileSync(path.join(baked({ 'x.md': 'moon' }).out, INDEX_FILE), file)],
])('an index that is %s is built again, with the same results', (_, spoil) => {
  const { out, guide: fresh } = baked(NOTES);
  const file = path.join(out, INDEX_FILE);
  expect(decodeIndex(fs.readFileSync(file), fresh.pages)).toBeDefined();
  spoil(file);
  if (fs.existsSync(file)) expect(decodeIndex(fs.readFileSync(file), fresh.pages)).toBeUndefined();
  for (const query of ['the moon', 'object lang']) {
    expect(brief(searchOf(guideAt(out)())(query, 9))).toEqual(brief(search(query, 9)));
  }
});

test('the index of typos finds all that comparing every word would', () => {
  const word = (minLength) => fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength: 8 });
  fc.assert(
    fc.property(fc.array(word(0), { minLength: 300, maxLength: 300 }), word(3), (words, typed) => {
      const expected = words.flatMap((other, i) => (oneEditApart(typed, other) ? i : []));
      expect(typoFinder(words)(typed).sort((a, b) => a - b)).toEqual(expected);
    }),
  );
});
