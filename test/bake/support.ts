import fs from 'node:fs';
import path from 'node:path';
import { bake } from '../../bake/bake.ts';
import { guideAt } from '../../bake/guide.ts';
import { findQuote, wordingOf } from '../../bake/quotes.ts';
import { searchOf } from '../../bake/search/index.ts';
import { readStory } from '../../bake/story.ts';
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

/** A PDF whose pages hold these lines. A page may instead be `{stream, filter?, extra?}`, with its own drawing commands. */
export function pdfOf(pages, { font = '/Subtype/Type1/BaseFont/Helvetica', trailer = '' } = {}) {
  const drawn = (lines) => `BT /F 12 Tf 14 TL 50 700 Td ${lines.map((line) => `(${line}) Tj T*`).join(' ')} ET`;
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, i) => `${4 + 2 * i} 0 R`).join(' ')}]>>`,
    `<</Type/Font${font}>>`,
    ...pages.flatMap((page, i) => {
      const { stream, filter = '', extra = '' } = Array.isArray(page) ? { stream: drawn(page) } : page;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * i} 0 R${extra}>>`,
        `<</Length ${stream.length}${filter}>>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let file = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [i, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R${trailer}>>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + table + end, 'latin1');
}

export const storyIn = ({ guide }, slug) => readStory(guide.folder, guide.find(slug));
export const quoteIn = (bake, slug, quote) => findQuote(wordingOf(storyIn(bake, slug)), quote);
export const hitsIn = ({ guide }, query) =>
  searchOf(guide)(query, 9).hits.map(({ page, ...hit }) => ({ slug: page.slug, ...hit }));
