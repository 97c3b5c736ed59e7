import fs from 'node:fs';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { pendingChanges } from '../../bake/bake.ts';
import { PDF_LIMITS } from '../../bake/pdf/protocol.ts';
import { extractApart } from '../../bake/sources/pdf.ts';
import { textOf } from '../../bake/story.ts';
import { packagePath } from '../../shared/host/settings.ts';
import { baked, hitsIn, pdfOf, quoteIn, storyIn } from './support.ts';

const annotation = (members) => `<</Type/Annot/Rect[0 0 90 20]${members}>>`;
const FORM = annotation('/Subtype/Widget/FT/Tx/T(Tenant)/V(Ann Lee)') + annotation('/Subtype/Text/Contents(quokka)');
const LEASE = pdfOf([
  ['The deposit is non-refundable.', 'Keys are re-', 'turned in May. Rent is non-', 'refundable and is due'],
  [],
  ['on Mondays. Pets may *not* swim.'],
  { stream: '', extra: `/Annots[${FORM}]` },
]);

test('a hit and a quote name their page, and what has no text is reported', () => {
  const bake = baked({ 'Lease.pdf': LEASE });
  const [hit] = hitsIn(bake, 'pets swim');
  expect(hit).toMatchObject({ slug: 'lease', heading: 'Page 3', snippet: 'on Mondays. Pets may *not* swim.' });
  expect(quoteIn(bake, 'lease', hit.snippet).heading).toBe('Page 3');
  expect(quoteIn(bake, 'lease', 'returned in May. Rent is non-refundable').heading).toBe('Page 1');
  expect(quoteIn(bake, 'lease', 'Tenant: Ann Lee').heading).toBe('Page 4');
  expect(quoteIn(bake, 'lease', hitsIn(bake, 'due on Mondays')[0].snippet).heading).toBe('Page 1');
  expect(quoteIn(bake, 'lease', 'Page 3')).toBe('absent');
  expect(textOf(storyIn(bake, 'lease'))).toContain('[Page 3]\non Mondays');
  expect(bake.omitted.map(({ where }) => where)).toEqual(['page 2', 'page 4']);
  expect(bake.warnings).toEqual([]);

  const pending = () => pendingChanges({ source: bake.source, out: bake.out, privateFolders: [] }).changed;
  expect(pending()).toEqual([]);
  fs.writeFileSync(path.join(bake.source, 'Lease.pdf'), pdfOf([['Other terms']]));
  expect(pending()).toEqual(['notes/lease']);
});

test('a PDF that cannot be read is left out with its reason, and the rest is baked', () => {
  const key = `<${'ab'.repeat(32)}>`;
  const system = '/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>';
  const font = `/Subtype/Type0/BaseFont/X/Encoding/90ms-RKSJ-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/X${system}>>]`;
  const { pages, skipped } = baked({
    'a.md': 'kept',
    'damaged.pdf': 'no PDF',
    'font.pdf': pdfOf([['words']], { font }),
    'locked.pdf': pdfOf([['x']], { trailer: `/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>/ID[<00><00>]` }),
    'scan.pdf': pdfOf([[]]),
  });
  expect(pages).toBe(1);
  expect(skipped.map(({ reason }) => /damaged|decoded|password|OCR/.exec(reason)?.[0])).toEqual([
    'damaged',
    'decoded',
    'password',
    'OCR',
  ]);
});

test('a small file that inflates to gigabytes is stopped by memory or by time', () => {
  // Each of its streams is the same 64 MiB of spaces.
  const stream = deflateSync(deflateSync(Buffer.alloc(2 ** 26, ' '))).toString('latin1');
  const extra = `/Contents[${'5 0 R '.repeat(100)}]`;
  const bomb = pdfOf([{ stream, filter: '/Filter[/FlateDecode/FlateDecode]', extra }]);
  expect(extractApart(bomb, { ...PDF_LIMITS, memory: 200 * 2 ** 20 })).toEqual({ fault: 'memory' });
  expect(extractApart(bomb, { ...PDF_LIMITS, seconds: 0.2 })).toEqual({ fault: 'time' });
});

test('only the PDF reader holds the PDF library', () => {
  const scripts = fs.readdirSync(packagePath('dist'), { recursive: true }).filter((name) => name.endsWith('.js'));
  const read = (name) => fs.readFileSync(packagePath('dist', name), 'utf8');
  const holders = scripts.filter((name) => /PasswordException|["']unpdf["']/.test(read(name)));
  expect(holders.length).toBeGreaterThan(0);
  for (const name of holders) expect(name).toMatch(/^sovereign.(extract|pdfjs)-/);
});
