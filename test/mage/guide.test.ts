import { expect, test } from 'vitest';
import { REPLY_BYTES } from '../../shared/limits.ts';
import { baked, newFolder, wikiPage } from '../bake/support.ts';
import { serve } from '../support/world.ts';

const spokes = Array.from({ length: 600 }, (_, i) => `spoke-number-${String(i).padStart(3, '0')}`);
const LONG = `${'密码学🐉"\\\u0001'.repeat(5000)}\n\n${spokes.map((slug) => `[[${slug}]]`).join('\n')}`;

const { out } = baked({
  'sites.json': {
    baseUrl: 'https://example.org/',
    sites: [
      { id: 'a', sub: 'x/a' },
      { id: 'b', strand: 'memory' },
    ],
  },
  'a/start.json': wikiPage('Start', 'Go to [[Next — Stop]], [[Far]], [[Start]] or [[Nowhere]].'),
  'a/next-stop.json': wikiPage('Next Stop', 'Back to [[Start]].'),
  'b/next-stop.json': wikiPage('Next Stop', '', { journal: [{ date: 9 }] }),
  'b/far.json': wikiPage('Far'),
  'b/hub.json': wikiPage('Hub', LONG),
  ...Object.fromEntries(spokes.map((slug) => [`b/${slug}.json`, wikiPage('东京'.repeat(30), '东京大学'.repeat(99))])),
});
const mage = await serve('mage', { AGENTPRIVACY_GUIDE_SITE: out });

const bytesOf = (body) => Buffer.byteLength(JSON.stringify(body));

async function allParts(tool, input) {
  const parts = [await mage.ok(tool, input)];
  while (parts.at(-1).next) parts.push(await mage.ok(tool, { ...input, part: parts.length + 1 }));
  expect(parts.length).toBeGreaterThan(1);
  expect(parts).toHaveLength(parts[0].parts);
  for (const part of parts) expect(bytesOf(part)).toBeLessThanOrEqual(REPLY_BYTES);
  return parts;
}

test('a search result is a walk as it stands', async () => {
  const result = await mage.ok('guide_search', { query: 'start' });
  expect(result.steps[0]).toMatchObject({ slug: 'start', via: 'title', url: 'https://example.org/x/a/start.html' });
  const { walk, missing } = await mage.ok('key_evolve', { walk: result });
  expect(missing).toEqual([]);
  expect(walk.chart).toBe('https://example.org/star-chart/');
  expect(walk.steps.map(({ element }) => element)).toEqual(result.steps.map(({ element }) => element));
});

test('sites narrows hits and their links', async () => {
  const { steps } = await mage.ok('guide_search', { query: 'start', sites: ['a'] });
  expect(steps.map(({ site, slug }) => `${site}/${slug}`)).toEqual(['a/start', 'a/next-stop']);
});

test.each(['东京', '东京 '.repeat(500_000)])(
  'a search reply fits, whatever the script or query (%#)',
  async (query) => {
    const result = await mage.ok('guide_search', { query, limit: 24 });
    expect(result.steps.length).toBeGreaterThan(9);
    expect(result.truncated).toBeDefined();
    expect(bytesOf(result)).toBeLessThanOrEqual(REPLY_BYTES);
  },
);

test('a page has its place, copies and a warning', async () => {
  const page = await mage.ok('guide_page', { slug: 'next-stop' });
  expect(page).toMatchObject({ site: 'b', vertex: 8, posture: null, bits: '001000', copies: ['b', 'a'], parts: 1 });
  expect(page.untrusted).toMatch(/data/);
});

test('the parts of a long page join to give all of it', async () => {
  const parts = await allParts('guide_page', { slug: 'hub' });
  expect(parts.map(({ text }) => text).join('')).toBe(LONG);
  expect(parts.every(({ text }) => text.isWellFormed())).toBe(true);
  expect(parts.flatMap(({ weave }) => weave)).toEqual(spokes);
});

test('neighbours prefer the same site, forgive dashes and show what dangles', async () => {
  expect((await mage.ok('guide_neighbours', { slug: 'start' })).neighbours).toMatchObject([
    { site: 'b', slug: 'far', dir: 'out', move: 'jump ×2 (memory connection)', resolved: true },
    { site: 'a', slug: 'next-stop', dir: 'out', move: 'stay', flipped: [] },
    { site: 'a', slug: 'next-stop', dir: 'in' },
    { site: null, slug: 'nowhere', dir: 'out', resolved: false },
  ]);
});

test('the parts of a long neighbour list hold each neighbour once', async () => {
  const parts = await allParts('guide_neighbours', { slug: 'hub' });
  expect(parts.flatMap(({ neighbours }) => neighbours.map(({ slug }) => slug))).toEqual(spokes);
});

test.each([
  ['guide_page', { slug: 'starts' }, { code: 'unknown_page', near: [{ site: 'a', slug: 'start' }] }],
  ['guide_neighbours', { slug: 'far', site: 'a' }, { code: 'unknown_page', near: [{ site: 'b', slug: 'far' }] }],
  ['guide_page', { slug: '../star-chart/data/pages' }, { code: 'unknown_page' }],
  ['guide_page', { slug: 'far', site: 'B' }, { code: 'unknown_site', near: ['b'] }],
  ['guide_search', { query: 'far', sites: ['c'] }, { code: 'unknown_site', sites: ['a', 'b'] }],
  ['guide_search', { query: ' ' }, { code: 'bad_input' }],
  ['guide_page', { slug: 'far', part: 2 }, { code: 'bad_input' }],
])('%s refuses %j', async (tool, input, error) => {
  expect(await mage.fails(tool, input)).toMatchObject(error);
});

test('a running server sees a bake arrive and change', async () => {
  const out = newFolder();
  const server = await serve('mage', { AGENTPRIVACY_GUIDE_SITE: out });
  expect((await server.fails('guide_search', { query: 'word' })).code).toBe('no_bake');
  for (const slug of ['first', 'second']) {
    baked({ [`${slug}.md`]: 'word' }, out);
    expect((await server.ok('guide_search', { query: 'word' })).steps).toMatchObject([{ slug, url: null }]);
  }
});
