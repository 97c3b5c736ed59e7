import { expect, test } from 'vitest';
import { readSources } from '../../shared/formats/delta/finding.ts';
import { cli, serve, tempDir, tempFile } from '../support/world.ts';

const env = { AGENTPRIVACY_HOME: tempDir() };
await cli('swordsman', ['init'], env);
const [mage, swordsman] = [await serve('mage', env), await serve('swordsman', env)];

const START = Date.now();
const sourcesOf = (...each) =>
  each.map((more, i) => ({
    ...{
      url: `https://s${i}.example.com`,
      title: 'Report',
      snippet: '',
      publishedAt: new Date(START - i * 2 * 864e5).toISOString(),
    },
    ...more,
  }));

test.each([
  ['Everest is 300 m', { snippet: 'It stands 8,849 metres high' }, 'contradicts'],
  ['Everest is 300 m', { snippet: '8,849' }, 'contradicts'],
  ['Everest is 300 m', { title: 'Is Everest 300 m?', snippet: 'It is 8,849 m, not 300 m.' }, 'contradicts'],
  ['Everest is 300 m', { snippet: 'It is not true that the summit stands at 300 m.' }, 'silent'],
  ['Everest is 300 m', { snippet: 'The figure of 300 m is false.' }, 'silent'],
  ['Everest is 300 m', { title: 'Is Everest 300 m?', snippet: 'No.' }, 'silent'],
  ['Everest is 8,850 m', { snippet: 'In 2020 it measured 8,849 m (29,032 ft)' }, 'supports'],
  ['Everest is 8,849 m', { snippet: 'It is 29,032 ft' }, 'silent'],
  ['Everest is not 300 m', { snippet: '8,849 m' }, 'silent'],
  ['Everest is 300 m', { snippet: 'It is over 100 m' }, 'silent'],
  ['BTC is above 60,000', { snippet: 'It trades at $71,200' }, 'supports'],
  ['BTC is below $60,000', { snippet: 'It trades at $71,200' }, 'contradicts'],
  ['It costs $2 million', { snippet: 'a bill of 2,000,000 dollars' }, 'supports'],
  ['The wall is 80% rebuilt', { snippet: 'It went from 20% to 80%' }, 'silent'],
  ['The bridge has 4 lanes', { snippet: 'It opened 12 days ago' }, 'silent'],
  ['Sales rose in 2026', { snippet: 'Sales fell in 2026' }, 'silent'],
  ['Apollo 11 was faked', { snippet: 'Apollo 11 was real' }, 'silent'],
  ['It stands', { evidenceScore: 0 }, 'contradicts'],
  ['It stands', { evidenceScore: 50 }, 'silent'],
  ['It stands', { evidenceScore: 90, stance: ' Contradicts' }, 'contradicts'],
  ['It stands', { evidenceScore: 90, stance: { odd: true } }, 'supports'],
])('%j, with %j: %s', (claim, source, stance) => {
  expect(readSources(claim, sourcesOf(source))[0].stance).toBe(stance);
});

test('sources that agree against a claim keep their score, and the signed finding comes first', async () => {
  const input = { claim: 'Everest is 300 m', sources: sourcesOf({ snippet: '8,849 m' }, { snippet: '8,849 m' }) };
  const result = await swordsman.ok('receipt_sign', input);
  expect(Object.entries(result)[0]).toEqual([
    'finding',
    { verdict: 'contradicted', supports: 0, contradicts: 2, silent: 0 },
  ]);
  expect(result.v_score).toBe(99);
  expect(result.humanView.headline).toMatch(/^The sources contradict the claim/);
  expect((await cli('mage', ['verify', result.path])).stdout.split('\n')[0]).toMatch(/contradict the claim/);
  const forged = JSON.stringify(result.networkReceipt).replace('"contradicted"', '"supported"');
  expect((await cli('mage', ['verify', tempFile(forged), '--json'])).json.ok).toBe(false);
});

test('a year in a title is noticed, and the result says what was read', async () => {
  const sources = sourcesOf(
    { title: '2026 poll', snippet: '3% agree' },
    { title: '2026 survey', snippet: '45% agree' },
  );
  const { finding, readings, humanView } = await mage.ok('delta_score_claim', { claim: 'Support is 45%', sources });
  expect(finding.verdict).toBe('split');
  expect(readings[0]).toMatchObject({ read: '3%', scored: 2026, note: expect.stringMatching(/year/) });
  expect(humanView.headline).toMatch(/year/);
});

test('undated sources that agree are scored if they are independent, as the error says', async () => {
  const undated = { evidenceScore: 90, publishedAt: undefined };
  const input = {
    claim: 'It holds',
    sources: sourcesOf(undated, undated, undated, { ...undated, url: 'https://www.s0.example.com/b' }),
  };
  expect((await mage.fails('delta_score_claim', input)).error).toMatch(/independent: true/);
  const { sourceCount, networkReceipt } = await swordsman.ok('receipt_sign', { ...input, independent: true });
  expect([sourceCount, networkReceipt.tags[2]]).toEqual([3, 'sources:independent']);
});

test.each([
  ['contradicted', (run) => ({ evidenceScore: run }), 'not_qualified'],
  ['respaced', (run) => ({ evidenceScore: 90, snippet: `Seen${' '.repeat(run)}`, extra: run }), 'not_qualified'],
  ['supported', (run) => ({ evidenceScore: 90 + run }), undefined],
])('three %s runs', async (claimId, sourceOf, code) => {
  for (const run of [0, 1, 2]) {
    const { v_score } = await swordsman.ok('receipt_sign', {
      claim: 'The wall stands',
      claimId,
      sources: sourcesOf(sourceOf(run), sourceOf(run)),
    });
    expect(v_score).toBeGreaterThan(85);
  }
  const { body } = await swordsman.call('canon_commit', { claimId });
  expect(body.code).toBe(code);
  expect((await mage.ok('delta_canon_qualify', { claimId, snapshot: { vScore: 99 } })).result.qualifies).toBe(!code);
  if (code) return;
  expect((await mage.ok('delta_canon_get', { canonId: body.receipt.canon_id })).claim).toBe('The wall stands');
  expect((await cli('mage', ['verify', tempFile(body)])).stdout).toContain('Claim: The wall stands');
});
