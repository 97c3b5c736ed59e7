import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { blocksOf } from '../../bake/passages.ts';
import { parseNote } from '../../bake/sources/note.ts';
import { textOf } from '../../bake/story.ts';
import { baked, hitsIn, quoteIn, storyIn, wikiPage } from './support.ts';

const wordsOf = (text) =>
  blocksOf(parseNote(text, { warn() {}, omit() {} }))
    .map((block) => block.text)
    .join(' ');

describe('no text is lost', () => {
  // Each KEPT must be there to search and quote, and no SECRET.
  test.each([
    'One %% KEPT\n\nKEPT',
    '%%\nKEPT',
    'Run:\n\n    %%timeit KEPT\n\nKEPT\n\n    %%bash\n\nKEPT %% SECRET %%',
    '- ```python\n  %%timeit KEPT\n  ```\n- KEPT\n- ```\n  %%bash\n  ```',
    '````\n```\n%% KEPT\n```\n%% KEPT\n````\n%% SECRET %%',
    'A `span\nof %% KEPT` KEPT `%%`',
    '$a %% b$ KEPT $c %% d$',
    '$$\na %% KEPT\n\nb %% KEPT\n$$\n\nKEPT %% SECRET %%',
    'It costs $5 %% SECRET %% or $6 KEPT',
    'Up 5%% KEPT and 7%% KEPT',
    'Up 100%% KEPT %% SECRET %% KEPT',
    'A stray %% KEPT\n\nKEPT %% SECRET %% KEPT',
    'A stray %% KEPT\n\nKEPT\n\n%%\nSECRET\n\nSECRET\n%%\nKEPT',
    'KEPT %% SECRET\n\nSECRET %% KEPT',
    '%%\nSECRET\n\nSECRET\n%%\nKEPT\n%%\nSECRET\n\nSECRET\n%%',
    '%% SECRET 5%% KEPT',
    'Room 4%%SECRET 1234%% KEPT',
    '```KEPT',
    '%% SECRET`s %% KEPT `x`',
    '%%\nSECRET\n\n    SECRET %%\n\nKEPT',
    '%%\nSECRET\n```\n%%timeit SECRET\n```\n%%\nKEPT',
    '%% SECRET https://example.org/a%% KEPT',
    'https://example.org/a%%20b KEPT https://example.org/c%%20d',
    'An arrow <!-- KEPT\n\nKEPT --> KEPT',
    '<!-- KEPT\n\nKEPT',
    '    <!-- KEPT -->\n\n<!-- SECRET\n\nSECRET -->\nKEPT',
    'Words[^1]\n\n[^1]: KEPT\n[^2]: KEPT (KEPT)\n[Ann]: KEPT',
    '| a | b |\n|---|---|\n| [[x|KEPT]] | KEPT |\n| 1 | 2 | KEPT |\n| `a|KEPT` | KEPT |',
    '> | a |\n> |---|\n> | 1 | KEPT |',
    '```ad-note KEPT\nKEPT\n```',
    `${Array.from({ length: 60 }, (_, i) => `${'  '.repeat(i)}- KEPT`).join('\n')}\n\nKEPT`,
    '---\ntitle: Issue #KEPT\n# KEPT\nnested:\n  deep: [KEPT, {a: KEPT}]\nescaped: "%% KEPT %%"\n---\nKEPT',
    '---\n# KEPT\n---\nKEPT',
    '---\nKEPT\n---\nKEPT',
    '---\na: KEPT\na: KEPT\n---\nKEPT',
  ])('in %j', (text) => {
    const words = wordsOf(text);
    expect(words.match(/KEPT/g)).toEqual(text.match(/KEPT/g));
    expect(words).not.toContain('SECRET');
  });

  test('whatever marks stand before it, a word outside comments and addresses stays', () => {
    const mark = fc.constantFrom(
      ...'\n|\n\n|    |> |- |1. |# |`|$|$$|[^1]: |[a]: |---\n|*|~~ |<b>|\\'.split('|'),
      ' | ',
      '\n|-|-|\n',
    );
    fc.assert(
      fc.property(fc.array(fc.array(mark, { maxLength: 2 }), { maxLength: 20 }), (marks) => {
        const words = wordsOf(marks.map((each, i) => `${each.join('')}w${i}x `).join(''));
        for (const i of marks.keys()) expect(words).toContain(`w${i}x`);
      }),
      { numRuns: 1000 },
    );
  });

  test('comments and a stray mark are reported by line', () => {
    const { omitted, warnings } = baked({ 'a.md': '---\na: b\n---\n%% one\ntwo %%\n\n<!-- three -->\n\nfour %% five' });
    expect(omitted.map(({ where }) => where)).toEqual(['lines 4-5', 'line 7']);
    expect(warnings).toEqual([{ file: 'a.md', reason: expect.stringContaining('line 9') }]);
  });

  test("a wiki picture's caption is found", () => {
    const bake = baked({ 'p.json': wikiPage('P', '', { story: [{ type: 'image', caption: 'A quokka' }] }) });
    expect(hitsIn(bake, 'quokka')).toMatchObject([{ snippet: 'A quokka' }]);
  });
});

test('front matter can be searched, read and quoted', () => {
  const front =
    'company: Saltmarsh Ceramics\nposture: 001100\ncity: "Z\\u00fcrich"\npeople:\n- Ann Lee\ntopic: cold chain';
  const bake = baked({ 'Call.md': `---\n${front}\n---\nWe spoke of the cold chain.`, 'Other.md': 'Freight' });
  const [hit] = hitsIn(bake, 'Saltmarsh Ceramics');
  expect(hit).toMatchObject({ slug: 'call', heading: 'Front matter', snippet: 'company: Saltmarsh Ceramics' });
  expect(quoteIn(bake, 'call', hit.snippet)).toMatchObject({ heading: 'Front matter', quote: hit.snippet });
  expect(textOf(storyIn(bake, 'call'))).toMatch(/^---\ncompany: Saltmarsh Ceramics\n.*Ann Lee.*---\n\nWe spoke/s);
  expect(hitsIn(bake, 'zurich')).toHaveLength(1);
  expect(hitsIn(bake, 'posture')).toEqual([]);
  // The note's own text is preferred.
  expect(hitsIn(bake, 'cold chain')).toMatchObject([{ heading: null, snippet: 'We spoke of the cold chain.' }]);
  expect(quoteIn(bake, 'call', 'cold chain')).toMatchObject({ heading: undefined, after: '.' });
});

describe('camelCase', () => {
  const bake = baked({
    'Hooks.md': 'First.\n\nCall `useShoppingCart` once.\n\nHTTPServer, utf8Decoder, größeÄndern and parseURLs.',
    'PaymentGateway.md': 'Takes money.',
    'Prose.md': 'The payment gateway is slow at rate limiting.',
  });
  test.each([
    ['shopping cart', 'hooks', 'useShoppingCart'],
    ['carts', 'hooks', 'useShoppingCart'],
    ['useshoppingcart', 'hooks', 'useShoppingCart'],
    ['ShoppingCart', 'hooks', 'useShoppingCart'],
    ['http server', 'hooks', 'HTTPServer'],
    ['decoder', 'hooks', 'utf8Decoder'],
    ['ändern', 'hooks', 'größeÄndern'],
    ['urls', 'hooks', 'parseURLs'],
    ['payment gateway', 'paymentgateway', 'Takes'],
    ['rateLimiting', 'prose', 'rate limiting'],
  ])('%j finds %s', (query, slug, word) => {
    expect(hitsIn(bake, query)[0]).toMatchObject({ slug, snippet: expect.stringContaining(word) });
  });

  test('a phrase still runs through the whole word', () => {
    expect(hitsIn(bake, 'call useShoppingCart once')[0].via).toBe('phrase');
  });
});

describe('plain text', () => {
  const text = 'Buy *two* lamps %% now %% <!-- or three -->\n# not a heading\n\n[a]: café';
  test.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-16 with CRLF', Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ])('in %s is baked as it is written', (_, bytes) => {
    const bake = baked({ 'To Do.TXT': bytes });
    expect(textOf(storyIn(bake, 'to-do'))).toBe(text);
    expect(hitsIn(bake, 'lamps')[0].snippet).toBe('Buy *two* lamps %% now %% <!-- or three --> # not a heading');
    expect(quoteIn(bake, 'to-do', 'now')).toHaveProperty('quote', 'now');
  });

  test("takes no Markdown note's slug, and does not make a wiki into a vault", () => {
    const { guide } = baked({ 'Plan.md': '', 'Plan.txt': '', 'Plan.org': '' });
    expect(guide.pages.map(({ slug }) => slug)).toEqual(['plan', 'plan-org', 'plan-txt']);
    expect(baked({ 'p.json': wikiPage('P'), 'robots.txt': '', 'a.txt': '' }).guide.sites).toEqual(['wiki']);
  });
});
