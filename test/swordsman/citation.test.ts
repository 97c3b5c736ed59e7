import fs from 'node:fs';
import { expect, test } from 'vitest';
import { baked } from '../bake/support.ts';
import { keystore, swordsmanOf } from '../support/keystore.ts';
import { cli, serve, tempDir, tempFile } from '../support/world.ts';

const RETURNS =
  '## Who qualifies\n\nIt is not so that a lamp can be **returned within 30 days**. Ask at the desk first.';
const NOTES = {
  'shop/Returns.md': RETURNS,
  'Salaries.md': 'The glassblower earns the most. Books: postgres://pay:otter5930@db',
};
const { out, source } = baked(NOTES);
const env = { AGENTPRIVACY_HOME: tempDir(), AGENTPRIVACY_GUIDE_SITE: out };
const { did } = (await cli('swordsman', ['init', '--json'], env)).json.identity;
const swordsman = await serve('swordsman', env);

const QUOTE = 'a lamp can be returned within 30 days';
const citing = (quote, more = {}) => ({
  question: 'Lamps?',
  answer: 'Yes, for a month.',
  quotes: [{ slug: 'returns', quote }],
  ...more,
});
const signed = await swordsman.ok('citation_sign', citing(QUOTE));
const verify = (...flags) => cli('mage', ['verify', signed.path, '--signer', did, ...flags]);

test("the file has the page's words and place, and nothing else of the owner's", async () => {
  const { json } = await verify('--json');
  expect(json).toMatchObject({ kind: 'citation', standing: 'verified', answer: 'Yes, for a month.' });
  expect(json.quotes).toMatchObject([
    {
      title: 'Returns',
      source: 'shop/Returns.md',
      heading: 'Who qualifies',
      before: expect.stringMatching(/not so that $/),
      quote: QUOTE,
    },
  ]);
  const text = fs.readFileSync(signed.path, 'utf8');
  expect(text).not.toContain(source);
  expect(text).not.toMatch(/salaries|seq|ledger/i);
  expect((await verify()).stdout).toMatch(/own words.*not so that\n +> a lamp.*nobody checked/s);
});

test('a secret beside a quote is masked', async () => {
  const { path } = await swordsman.ok(
    'citation_sign',
    citing('', { quotes: [{ slug: 'salaries', quote: 'The glassblower' }] }),
  );
  expect(JSON.parse(fs.readFileSync(path, 'utf8')).quotes[0].after).toMatch(/earns the most.*pay:\[secret\]@db/);
});

test('the ledger holds only a salted commitment, and a proof ties the file to it', async () => {
  const again = await swordsman.ok('citation_sign', citing(QUOTE));
  const ledger = fs.readFileSync(`${env.AGENTPRIVACY_HOME}/swordsman/ledger.jsonl`, 'utf8');
  expect(ledger).not.toMatch(/lamp|month|returns/i);
  expect(ledger).not.toContain(JSON.parse(fs.readFileSync(signed.path, 'utf8')).salt);
  for (const [{ ledgerLength: seq }, code] of [
    [signed, undefined],
    [again, 'wrong_proof'],
  ]) {
    const { proof } = await swordsman.ok('ledger_checkpoint', { seq });
    expect((await verify('--json', '--proof', tempFile(proof))).json.code).toBe(code);
  }
});

test.each([
  [
    citing('returned within 90 days'),
    { code: 'quote_not_found', nearest: { heading: 'Who qualifies', text: expect.stringContaining(QUOTE) } },
  ],
  [citing('The glassblower earns the most.'), { code: 'quote_not_found', index: 0 }],
  [
    citing('', { quotes: [{ slug: 'return', quote: QUOTE }] }),
    { code: 'quote_not_found', near: [{ slug: 'returns' }] },
  ],
  [citing(' '), { code: 'bad_input' }],
  [citing('x'.repeat(1501)), { code: 'too_large' }],
  [citing(QUOTE, { answer: 'x'.repeat(4001) }), { code: 'too_large' }],
  [citing(QUOTE, { question: 'x'.repeat(1001) }), { code: 'too_large' }],
  [citing('', { quotes: Array(13).fill({ slug: 'returns', quote: QUOTE }) }), { code: 'too_large' }],
])('refusal %# signs nothing', async (input, failure) => {
  const length = async () => (await swordsman.ok('policy_show')).ledgerLength;
  const before = await length();
  expect(await swordsman.fails('citation_sign', input)).toMatchObject(failure);
  expect(await length()).toBe(before);
});

test.each([
  ['left alone', NOTES, 'unchanged', 'returns'],
  ['edited', { 'shop/Returns.md': `${RETURNS} More.` }, 'changed', 'returns'],
  [
    'reworded, with a copy elsewhere',
    { 'shop/Returns.md': RETURNS.replace('30', '300'), 'Old.md': RETURNS },
    'gone',
    'returns',
  ],
  ['given a namesake', { ...NOTES, 'Returns.md': 'Tax.' }, 'unchanged', 'shop-returns'],
  ['renamed', { 'Refunds.md': RETURNS, 'Returns.md': 'Tax.' }, 'unchanged', 'refunds'],
  ['renamed and edited', { 'Refunds.md': `${RETURNS} More.` }, 'changed', 'refunds'],
  ['deleted', { 'Other.md': `Some say ${QUOTE} elsewhere.` }, 'gone', undefined],
])('a note that was %s', async (_, notes, today, slug) => {
  const { ok, quotes } = (await verify('--json', '--bake', baked(notes).out)).json;
  expect([ok, quotes[0].today, quotes[0].now?.slug]).toEqual([true, today, slug]);
});

test('key_sign says that it drops a quote', async () => {
  expect((await swordsman.ok('key_sign', { walk: [{ slug: 'returns', quote: QUOTE }] })).note).toMatch(/citation_sign/);
});

test("the hash of an owner's approval tests no guess at the answer, in a keystore with no salt", async () => {
  async function hashIn(seed) {
    const store = await keystore({ requireConsent: ['citation'] }, seed.repeat(32));
    const call = swordsmanOf({ env: { ...env, AGENTPRIVACY_HOME: store.home } });
    const ask = () => call('consent_request', { tool: 'citation_sign', arguments: citing(QUOTE) });
    const [{ facts }, again] = [await ask(), await ask()];
    expect(again.facts).toEqual(facts);
    return facts.content;
  }
  expect(await hashIn('01')).not.toBe(await hashIn('02'));
});

test('a citation that its proof fails gives no answer or quotes to be read as checked', async () => {
  const { json } = await verify('--json', '--proof', tempFile('{}'));
  expect([json.code, json.answer, json.quotes]).toEqual(['wrong_proof', undefined, undefined]);
});
