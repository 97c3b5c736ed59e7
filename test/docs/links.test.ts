import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { guideAt } from '../../bake/guide.ts';
import { cli, serve, tempDir } from '../support/world.ts';

const pages = fs
  .readdirSync('docs', { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const read = (file) => fs.readFileSync(file, 'utf8');
const anchorsIn = (file) =>
  [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('each page of the default bake has a posture, and links to and from another', () => {
  const guide = guideAt('dist/manual')();
  expect(guide.pages).toHaveLength(pages.length);
  for (const page of guide.pages) {
    expect([page.postured, page.links.length > 0, guide.linkingTo(page).length > 0], page.slug).toEqual([
      true,
      true,
      true,
    ]);
  }
});

test.each(['README.md', ...pages])('the links in %s lead somewhere', (file) => {
  for (const [link, name, anchor] of read(file)
    .replace(/`[^`\n]*`/g, '')
    .matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)) {
    const target = name ? path.join(path.dirname(file), name) : file;
    expect(fs.existsSync(target) && (!anchor || anchorsIn(target).includes(anchor)), link).toBe(true);
  }
});

test('the README lists every page, and the manual every refusal', () => {
  expect(pages.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
  const sources = fs.readdirSync('swordsman', { recursive: true }).filter((name) => name.endsWith('.ts'));
  const codes = sources.flatMap((name) =>
    [...read(`swordsman/${name}`).matchAll(/new Refusal\(\s*'(\w+)'/g)].map(([, code]) => code),
  );
  const manual = pages.map(read).join('');
  expect(codes).toContain('unbaked_step');
  expect(codes.filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});

const RELEASED_SLUGS =
  `architecture bake benchmarks claims command-rules commands consent decisions doctor envoy evidence
  from-agentprivacy from-ccs from-jevguard from-uvrn guard-rules guard hook keystore ledger meeting proxy report search
  security servers setup socket tools verify walks`.split(/\s+/);

test('each slug of a released manual can still be read and walked', async () => {
  const env = { HOME: tempDir() };
  await cli('swordsman', ['init'], env);
  const [mage, swordsman] = await Promise.all([serve('mage', env), serve('swordsman', env)]);
  const found = [];
  for (const slug of RELEASED_SLUGS) found.push((await mage.ok('guide_page', { slug, site: 'manual' })).slug);
  expect(found[RELEASED_SLUGS.indexOf('from-ccs')]).toBe('migrating');

  // A step names the page as it is today, so an alias never enters a signed key.
  await swordsman.ok('key_sign', { walk: RELEASED_SLUGS });
  const { key } = await swordsman.ok('key_head');
  expect(key.walks[0].steps.map(({ slug }) => slug)).toEqual(found);
});
