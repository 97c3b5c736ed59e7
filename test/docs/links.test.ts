import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { guideAt } from '../../bake/guide.ts';

const pages = fs
  .readdirSync('docs')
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
