// Who wrote a line, worked out from versions of files alone.
import { expect, test } from 'vitest';
import { newAuthorship } from '../../swordsman/deriver/authorship.ts';
import { isPublicHost } from '../../swordsman/deriver/hosts.ts';
import { newVocabulary } from '../../swordsman/deriver/text.ts';

function history() {
  const words = newVocabulary();
  const authorship = newAuthorship(words, async () => []);
  const keys = (lines) => lines && words.keysOf(Buffer.from(lines.map((line) => `${line}\n`).join('')));
  let calls = 0;
  return {
    /** Each edit is a path, and its lines before and after. */
    call: (...edits) =>
      authorship.replay(
        { session: 's', call: ++calls },
        edits.map(([path, before, after]) => ({ path, before: keys(before), after: keys(after), isBrought: false })),
        new Set(),
      ),
    blame: async (path, lines) => (await authorship.linesOf(path, keys(lines))).map(({ by }) => by?.call ?? 0),
  };
}

function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

const TOTAL = ['function total(items) {', '  return items.reduce(add, 0);', '}'];
const TAX = ['function tax(price) {', '  return price * RATE;', '}'];

test('reformatting changes no author', async () => {
  const { call, blame } = history();
  const [mine, withAgents] = [
    ["send('a', first, second);", 'if (x) {', '}'],
    ["send('a', first, second);", 'if (x) {', 'log(one, two)', '}'],
  ];
  const formatted = [
    'send(',
    '\t"a",',
    '\tfirst,',
    '\tsecond,',
    ');',
    'if (x) {\r',
    '\tlog(',
    '\t\tone, two',
    '\t);',
    '}',
  ];
  await call(['a', mine, withAgents]);
  await call(['a', withAgents, formatted]);
  expect(await blame('a', formatted)).toEqual([0, 0, 0, 0, 0, 0, 1, 1, 1, 0]);
  expect(await blame('a', withAgents)).toEqual([0, 0, 1, 0]);
});

test.each([
  [
    'in one call',
    [
      [
        ['a', [...TOTAL, ...TAX], TOTAL],
        ['b', undefined, [...TAX, 'fresh']],
      ],
    ],
    1,
  ],
  ['by cutting first', [[['a', [...TOTAL, ...TAX], TOTAL]], [['b', undefined, [...TAX, 'fresh']]]], 2],
  ['by pasting first', [[['b', undefined, [...TAX, 'fresh']]], [['a', [...TOTAL, ...TAX], TOTAL]]], 1],
])("code that is moved to another file %s is not the agent's", async (_, calls, writer) => {
  const { call, blame } = history();
  for (const edits of calls) await call(...edits);
  expect(await blame('b', [...TAX, 'fresh'])).toEqual([0, 0, 0, writer]);
});

test("lines from two branches are both found after a rebase, and a person's duplicate is not", async () => {
  const { call, blame } = history();
  await call(['a', ['start', 'end'], ['start', ...TOTAL, 'end']]);
  await call(['a', ['start', 'end'], ['start', 'end', ...TAX]]);
  expect(await blame('a', ['start', ...TOTAL, 'end', ...TAX, 'mine', TAX[1]])).toEqual([0, 1, 1, 1, 0, 2, 2, 2, 0, 0]);
});

test.each([1, 2, 3, 4, 5])(
  'through random edits and moves by both, each line keeps its author (seed %i)',
  async (seed) => {
    const [random, { call, blame }] = [seeded(seed), history()];
    let [made, calls] = [0, 0];
    const fresh = (by) => ({ text: `line ${++made}`, by });
    const texts = (lines) => lines.map(({ text }) => text);
    let file = Array.from({ length: 30 }, () => fresh(0));
    for (let turn = 0; turn < 80; turn++) {
      const by = random(2) ? ++calls : 0;
      const next = [...file];
      const cut = next.splice(random(next.length), random(4));
      next.splice(
        random(next.length + 1),
        0,
        ...(random(3) ? Array.from({ length: random(5) }, () => fresh(by)) : cut),
      );
      if (by) await call(['a', texts(file), texts(next)]);
      file = next;
      expect(await blame('a', texts(file))).toEqual(file.map((line) => line.by));
    }
  },
);

test('reading a file after another gives what reading each line would', () => {
  const [random, words] = [seeded(7), newVocabulary()];
  for (let turn = 0; turn < 3000; turn++) {
    const text = Array.from({ length: random(9) }, () => 'ab\n\n'[random(4)]).join('');
    const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
    expect([...words.keysOf(Buffer.from(text))], JSON.stringify(text)).toEqual(lines.map(words.keyOf));
  }
});

test('only a host that looks public is named', () => {
  const named = ['github.com', 'forum.example.org', 'dev.to'];
  const others = [
    '10.0.0.5',
    '8.8.8.8',
    'wiki',
    'wiki.corp',
    'db.internal',
    'jira.example.com',
    'a.corp.example.com',
    'box.tail1.ts.net',
    'wiki.acme-corp.net',
    '10-0-0-5.example.com',
    'the MCP server mail',
    'the file /a/b.com',
  ];
  expect([...named, ...others].filter(isPublicHost)).toEqual(named);
});
