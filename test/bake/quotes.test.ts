import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blocksOf, passagesOf, shown } from '../../bake/passages.ts';
import { findQuote, wordingOf } from '../../bake/quotes.ts';

const storyOf = (text) => ({ story: [{ type: 'markdown', text }] });
const find = (text, quote) => findQuote(wordingOf(storyOf(text)), quote);
const TABLE = '| Item | Refund |\n|---|---|\n| Lamp | no |\n| Desk | yes |';

test.each([
  ['A lamp is **returned\nin 30** days.', ' returned  in 30 days', 'returned in 30 days'],
  ['A lamp is **returned in 30** days.', 'is **returned in 30** days', 'is returned in 30 days'],
  ['A lamp is **returned in 30** days.', 'in 30** days', 'in 30 days'],
  [
    'See [the terms](a.md), [[Post|our post]] and ==this==.',
    'the terms, our post and this',
    'the terms, our post and this',
  ],
  ['She said “don’t”.', 'said "don\'t"', 'said “don’t”'],
  ['Café &amp; bar', 'Cafe\u0301 & bar', 'Café & bar'],
  ['It is 2*3*4, a_b_c or `*p`.', '2*3*4, a_b_c or *p', '2*3*4, a_b_c or *p'],
  ['We give ~~no~~ full refunds.', 'give ~~no~~ full', 'give ~~no~~ full'],
  ['Type `~~` to strike: ~~so~~, or ~~so~~.', 'to strike: ~~so~~, or', 'to strike: ~~so~~, or'],
  ['The `<s>` token starts a text.', 'starts a text', 'starts a text'],
  ['Unable at first, and then able.', 'able', 'able'],
  ['我们在**东京**大学学习', '东京大学', '东京大学'],
  ['One ends.\n\n- Two starts.', 'ends. Two', 'ends.\nTwo'],
  [TABLE, '| Lamp | no |', 'Lamp | no'],
  [TABLE, 'no Desk', 'no\nDesk'],
])('in %j, %j is found as %j', (text, quote, words) => {
  expect(find(text, quote).quote).toBe(words);
});

test.each([
  ...[
    ['300', '30'],
    ['unable', 'able'],
    ["can't", 'can'],
    ['can’t', 'can'],
    ['non-refundable', 'refundable'],
    ['-5', '5'],
    ['−$5', '$5'],
    ['0.5', '5'],
    ['.5', '5'],
    ['1,500', '1'],
    ['1,500', '500'],
    ['5%', '5'],
    ['a_b', 'b'],
    ['2*3', '3'],
    ['un**able**', 'able'],
    ['ไก่', 'ไก'],
  ].map(([whole, part]) => [`It is ${whole} now`, part, 'cut']),
  ['It is 2*3*4 now', '234', 'absent'],
  ['It is 23 now', '2*3', 'absent'],
  ['It is 5 now', 'is -5', 'absent'],
  ['It is ab now', 'a_b', 'absent'],
  ['It is not able', 'It is able', 'absent'],
  ['It is not able', 'It … able', 'absent'],
  ['Polish it', 'polish it', 'absent'],
  ['the rapist', 'therapist', 'absent'],
  ['Words', '****', 'absent'],
  ['Kept <!-- hidden words -->', 'hidden words', 'absent'],
  ['We give ~~no~~ refunds', 'give no refunds', 'absent'],
  ['We give ~~no~~ refunds', 'give refunds', 'absent'],
  ['~~We give full refunds~~', 'full refunds', 'withdrawn'],
  ['Type `~~` to strike: ~~we give full refunds~~', 'full refunds', 'withdrawn'],
  ['It takes ~~ 5 days. ~~We give full refunds~~', 'full refunds', 'withdrawn'],
  ['It takes \\~\\~5 days. ~~We give full refunds~~', 'full refunds', 'withdrawn'],
  ['~~Type `~~` for full refunds~~', 'full refunds', 'withdrawn'],
  ['| a | b |\n|---|---|\n| ~~5 | ~~We give full refunds~~ |', 'full refunds', 'withdrawn'],
  ['~~We give ~~no~~ full refunds~~', 'no', 'withdrawn'],
  ['~~We give full refunds ~~', 'full refunds', 'withdrawn'],
  ['Some ~~5 <del>or ~~ 6 get full refunds</del>', 'full refunds', 'withdrawn'],
  ['<del>We give full refunds</del>', 'full refunds', 'withdrawn'],
  ['An older bake has %% a draft %% in it', 'a draft', 'withdrawn'],
])('in %j, %j is refused as %s', (text, quote, why) => {
  expect(find(text, quote)).toBe(why);
});

test('the text on either side is bounded, and shows a dropped "not"', () => {
  const filler = 'word '.repeat(500);
  const { heading, before, after } = find(
    `# A\n\n## B\n\n${filler}It is not true that lamps float. ${filler}`,
    'lamps float',
  );
  expect(heading).toBe('B');
  expect(before).toMatch(/^…word .{150,195}$/);
  expect(before).toMatch(/not true that $/);
  expect(after).toMatch(/^.{150,195}word…$/);
});

const WORDS = [
  'not',
  'able',
  'unable',
  '30',
  '300',
  '3.5',
  '-5',
  '5',
  "can't",
  'can',
  'a_b',
  'ab',
  '2*3',
  '23',
  'non-stop',
  'stop',
  'é',
];
const word = fc.constantFrom(...WORDS);
const dress = fc.constantFrom('%', '%', '**%**', '_%_', '`%`', '[%](x.md)', '[[Note|%]]', '==%==');
const gap = fc.constantFrom(' ', ' ', '  ', '\n', '\n\n', '\n\n- ', '\n\n> ', '\n\n## ');
const page = (maxLength) => fc.array(fc.tuple(word, dress, gap), { minLength: 1, maxLength, size: 'max' });
const written = (parts) => parts.map(([text, marks, space]) => marks.replace('%', text) + space).join('');

test("a quote is found exactly when its words are a run of the page's, and those words are what is signed", () => {
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.array(word, { maxLength: 1 }));
  const outcomes = new Set();
  fc.assert(
    fc.property(
      page(12),
      fc.nat(),
      fc.nat(4),
      fc.option(edit),
      fc.nat(2),
      fc.nat(2),
      (parts, from, length, change, left, right) => {
        const words = parts.map(([text]) => text);
        const run = words.slice(from % words.length).slice(0, length + 1);
        const edited = (change ? run.toSpliced(change[0] % run.length, change[1], ...change[2]) : run).join(' ');
        const quote = edited.slice(left, edited.length - right).trim();
        // What is left of a cut word can be a bare mark, and marks are forgiven.
        fc.pre(/^(-?\d|\p{L})/u.test(quote) && !/[*_]$/.test(quote));
        const found = find(written(parts), quote);
        const isRun = ` ${words.join(' ')} `.includes(` ${quote} `);
        outcomes.add(isRun);
        if (isRun) expect(found.quote?.replaceAll('\n', ' ')).toBe(quote);
        else expect(found).toBeTypeOf('string');
      },
    ),
    { numRuns: 3000 },
  );
  expect(outcomes.size).toBe(2);
});

test('every passage that search can show can be quoted', () => {
  fc.assert(
    fc.property(page(200), fc.boolean(), (parts, isOneParagraph) => {
      const story = storyOf(`${written(isOneParagraph ? parts.map((part) => part.with(2, ' ')) : parts)}\n\n${TABLE}`);
      const wording = wordingOf(story);
      for (const passage of blocksOf(story).flatMap(passagesOf))
        expect(findQuote(wording, shown(passage))).toHaveProperty('quote');
    }),
    { numRuns: 30 },
  );
});
