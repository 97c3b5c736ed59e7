import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { runEngine } from '../../shared/formats/delta/engine.ts';
import { topicOf } from '../../shared/formats/delta/network.ts';
import { collated } from '../../shared/formats/delta/primitives.ts';
import { reputationOf } from '../../shared/formats/delta/reputation.ts';
import { rankSources } from '../../shared/formats/delta/sources.ts';
import { hashOf, PUBLIC_KEY } from '../support/keystore.ts';
import { cli, serve } from '../support/world.ts';
import { AS_OF, claim, DAY, localMage, source } from './support.ts';

const call = localMage();
const spec = (id, value, key = 'k') => ({ id, label: id, metrics: [{ key, value }] });
const bundle = (dataSpecs, more = {}) => ({ bundleId: 'b', claim: 'c', thresholdPct: 0.1, dataSpecs, ...more });
const engine = (...args) => call('delta_run_engine', { bundle: bundle(...args) });

describe('the engine', () => {
  it('gives one receipt for every order of specs with distinct ids', () => {
    // The last three ids differ, and collate alike.
    const id = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom('\u00e9', 'e\u0301', '\u00e9\u0001'));
    const metric = fc.record({ key: fc.constantFrom('a', 'b', '10', '9', '__proto__'), value: fc.integer() });
    const one = fc.record({ id, label: fc.string({ minLength: 1 }), metrics: fc.array(metric) });
    const orders = fc
      .uniqueArray(one, { minLength: 2, selector: ({ id }) => id })
      .chain((specs) => fc.tuple(fc.constant(specs), fc.shuffledSubarray(specs, { minLength: specs.length })));
    fc.assert(fc.property(orders, ([a, b]) => void expect(runEngine(bundle(b))).toEqual(runEngine(bundle(a)))));
  });

  it("sorts ids as ICU's collator does, plain or not", () => {
    const id = fc.string({ unit: fc.constantFrom(...'abcdefghijklmnopqrstuvwxyz0123456789---_Bé'), maxLength: 4 });
    const { compare } = new Intl.Collator('en-US');
    fc.assert(
      fc.property(fc.uniqueArray(id, { size: 'medium' }), (ids) => {
        expect(collated(ids.map((id) => ({ id }))).map(({ id }) => id)).toEqual(ids.toSorted(compare));
      }),
    );
  });

  it('does not call -10 and -100 a consensus, and hashes what it returns', async () => {
    const { hash, ...body } = (await engine([spec('a', -10), spec('b', -100)])).receipt;
    expect(body).toMatchObject({ outcome: 'indeterminate', deltaFinal: 1.63636364 });
    expect(hashOf(body)).toBe(`sha256:${hash}`);
  });

  it("counts only a spec's first value for a key, and keeps a key named __proto__", async () => {
    const twice = { id: 'a', label: 'a', metrics: [5, 500].map((value) => ({ key: '__proto__', value })) };
    const { receipt } = await engine([twice, spec('b', 5, '__proto__')]);
    expect(JSON.stringify(receipt.rounds[0].deltasByMetric)).toBe('{"__proto__":0}');
  });

  it.each([
    [Number.POSITIVE_INFINITY, 1, 'EXECUTION_ERROR'],
    [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY, 'EXECUTION_ERROR'],
    [1.7e308, 1e308, 'EXECUTION_ERROR'],
    [Number.NaN, 1, 'VALIDATION_ERROR'],
    ['1', 1, 'VALIDATION_ERROR'],
  ])('refuses %s beside %s', async (a, b, code) => {
    expect((await engine([spec('a', a), spec('b', b)])).code).toBe(code);
  });

  it('refuses a receipt that its rounds would make huge', async () => {
    const specs = [1, 2].map((value) => spec(`s${value}`, value, 'k'.repeat(400_000)));
    expect((await engine(specs, { maxRounds: 100 })).code).toBe('too_large');
  });

  it('heeds MAX_BUNDLE_SIZE and VERBOSE_ERRORS', async () => {
    const input = { bundle: bundle([spec('a', 1.7e308), spec('b', 1e308)]) };
    const under = (env) => localMage({ env })('delta_run_engine', input);
    expect((await under({ MAX_BUNDLE_SIZE: '50' })).details.maxBundleSize).toBe(50);
    expect(await under({ MAX_BUNDLE_SIZE: '0' })).toEqual({ error: expect.any(String), code: 'EXECUTION_ERROR' });
    expect((await under({ VERBOSE_ERRORS: 'true' })).details.originalError).toContain('spreadOf');
    expect(() => under({ MAX_BUNDLE_SIZE: 'big' })).toThrow('MAX_BUNDLE_SIZE');
  });
});

describe('ranking', () => {
  it('merges exactly the duplicates that comparing every pair would', () => {
    const value = fc
      .tuple(fc.constantFrom(0, 0.99, -1, 100, -5000, 1e15), fc.integer({ min: -30, max: 30 }))
      .map(([centre, step]) => centre + (Math.max(1, Math.abs(centre)) * step) / 1000);
    const given = fc.array(fc.tuple(value, fc.integer({ min: -8, max: 8 })), { minLength: 2, size: 'large' });
    const now = Date.parse(AS_OF);
    fc.assert(
      fc.property(given, (pairs) => {
        // All are in the future, and so equally recent: the ranking is the order given.
        const sources = pairs.map(([x, hours]) =>
          source('s', {
            snippet: x.toFixed(4),
            publishedAt: new Date(now + 9 * DAY + (hours * DAY) / 4).toISOString(),
          }),
        );
        const { readings, dropped } = rankSources(sources, now);
        const [kept, expected] = [[], []];
        for (const b of readings) {
          const gap = (a) => Math.abs(a.value - b.value) / Math.max(Math.abs(a.value), Math.abs(b.value), 1);
          const twin = kept.find((a) => gap(a) <= 0.01 && Math.abs(a.time - b.time) <= DAY);
          if (twin) expected.push([b.index, twin.index]);
          else kept.push(b);
        }
        expect(dropped.map(({ index, mergedInto }) => [index, mergedInto])).toEqual(expected);
      }),
    );
  });

  it('reads a time without a zone as UTC on any machine', async () => {
    const dates = ['2026-06-02T00:00', 'June 2, 2026', '2026-06-02 00:00:00', 'Tue, 02 Jun 2026 02:00:00 +0200'];
    const sources = dates.map((publishedAt, i) => source('s', { publishedAt, evidenceScore: 10 + i }));
    const input = JSON.stringify({ claim: 'c', sources, asOf: '5 June 2026' });
    const { json } = await cli('mage', ['call', 'delta_score_claim', input], { TZ: 'Asia/Tokyo', LANG: 'sv_SE' });
    expect([json.asOf, json.humanView.scoreCard.freshness]).toEqual([AS_OF, 90]);
  });
});

describe('a scored claim', () => {
  const score = (input) => call('delta_score_claim', input);

  it('says which sources were dropped or merged, and why', async () => {
    const { sources } = claim(80, 60);
    const result = await score({ claim: 'c', sources: [...sources, source('none'), sources[0]] });
    expect(result.humanView.dropped).toEqual([
      expect.stringMatching(/sources\[2\].*no number/),
      expect.stringMatching(/sources\[3\] was merged into sources\[0\].*1%/),
    ]);
    expect(result.networkReceipt.narrative).toContain(`${result.humanView.verdictLabel}: 2 of 4 sources`);
  });

  it('binds its score and its inputs, unknown members included', async () => {
    const input = claim(80);
    input.sources[0] = JSON.parse(`{"__proto__":1,${JSON.stringify(input.sources[0]).slice(1)}`);
    const inputs = hashOf({ claim: input.claim, sources: input.sources }).replace('sha256', 'inputs');
    expect((await score(input)).networkReceipt.tags).toEqual(['vscore:99', inputs]);
  });

  it('marks mock evidence inside the hash', async () => {
    const { evidenceMode, networkReceipt, humanView } = await score({ claim: 'c', sources: [] });
    expect(evidenceMode).toBe('mock');
    for (const text of [networkReceipt.narrative, humanView.headline]) expect(text).toContain('MOCK');
  });

  it('shortens a long claim in its narrative, between characters', async () => {
    for (const start of ['', 'x']) {
      const { narrative } = (await score(claim(80, 80, { claim: start + '😀'.repeat(400) }))).networkReceipt;
      expect([narrative.length <= 500, narrative.isWellFormed()]).toEqual([true, true]);
    }
  });

  it.each([
    { claim: '' },
    { claim: 7 },
    { topic: '' },
    { asOf: 'soon' },
    { sources: {} },
    { sources: [source('a')] },
    { sources: [source('a'), null] },
    ...[{ credibility: null }, { credibility: 1.1 }, { evidenceScore: -1 }, { url: 1 }, { extra: 1 / 0 }].map(
      (bad) => ({
        sources: [source('a', { evidenceScore: 1 }), source('b', { evidenceScore: 9, ...bad })],
      }),
    ),
  ])('refuses %o', async (change) => expect((await score(claim(1, 9, change))).code).toBe('VALIDATION_ERROR'));

  it('records each connector, whether it answered, found nothing, failed or hung', async () => {
    const { sources } = claim(80);
    const connectors = [
      { name: 'works', fetch: async () => sources },
      { name: 'empty', fetch: async () => [] },
      { name: 'fails', fetch: () => Promise.reject(new Error('token=hunter2')) },
      { name: 'garbles', fetch: async () => [{ url: 1 }] },
      { name: 'hangs', timeoutMs: 10, fetch: () => new Promise(() => {}) },
    ];
    const result = await localMage({ connectors })('delta_score_claim', { claim: 'c' });
    const statuses = result.masterReceipt.nodes.map(({ id, status }) => `${id} ${status}`);
    expect(statuses).toEqual(['empty unavailable', 'fails off', 'garbles off', 'hangs off', 'works on']);
    expect(result).toMatchObject({ evidenceMode: 'connector', sources, humanView: { gaps: { length: 4 } } });
    expect(result.networkReceipt.tags[1]).toBe(hashOf({ claim: 'c', sources }).replace('sha256', 'inputs'));
    expect(JSON.stringify(result)).not.toContain('hunter2');

    const failed = await localMage({ connectors: [connectors[2]] })('delta_score_claim', { claim: 'c' });
    expect(failed).toMatchObject({ code: 'EXECUTION_ERROR', details: { nodes: [{ id: 'fails', status: 'off' }] } });
  });

  it.each([
    ['Weather/Rain/NYC', 'custom/weather/rain-NYC'],
    ['/Markets//Crypto Coins/BTC/usd', 'markets/crypto-coins/BTC-usd'],
    ['!!', 'custom/unspecified'],
  ])('files %s under %s', (written, topic) => expect(topicOf(written)).toBe(topic));
});

describe('drift and comparison', () => {
  const components = { completeness: 0, parity: 0, freshness: 100 };
  const receipt = { receipt_id: 'r', timestamp: '2020-01-01', v_score: 30, components };

  it("stops at a profile's floor", async () => {
    const { drift } = (await call('delta_score_drift', { receipt, profile: 'slow', asOf: AS_OF })).receipt;
    expect(drift).toMatchObject({ decayed_score: 20, delta: -10, decayed_freshness: 0, status: 'CRITICAL' });
  });

  it('lets the smaller id win a tie, after clamping', async () => {
    const receipts = [
      { claimId: 'b', vScore: 250 },
      { claim_id: 'a', v_score: 1 },
    ];
    const { result } = await call('delta_compare', { receipts, options: { normalize: true } });
    expect(result).toMatchObject({ winner: receipts[1], delta: 0 });
  });

  it('refuses what is not a scored receipt', async () => {
    const raw = (await engine([spec('a', 1), spec('b', 1)])).receipt;
    const codes = await Promise.all([
      call('delta_compare', { receipts: [raw, raw] }),
      call('delta_score_drift', { receipt: raw }),
      call('delta_score_drift', { receipt: { ...receipt, v_score: 1 / 0 } }),
      call('delta_score_drift', { receipt, profile: 'constructor' }),
      call('delta_score_drift', { receipt: { ...receipt, receipt_id: undefined } }),
    ]);
    expect(codes.map(({ code }) => code)).toEqual([...Array(4).fill('VALIDATION_ERROR'), 'EXECUTION_ERROR']);
  });
});

it('rises through the levels of reputation', () => {
  const levelAt = (length) => {
    const activities = Array.from({ length }, (_, i) => ({ signer: PUBLIC_KEY, receiptHash: `${i}` })).flatMap(
      (activity, i) => [
        { ...activity, kind: 'scoring', claimId: 'c', vScore: 90, time: i, order: i },
        { ...activity, kind: 'canonizing' },
      ],
    );
    return reputationOf(PUBLIC_KEY, activities)?.level;
  };
  expect([0, 9, 10, 99, 100].map(levelAt)).toEqual([undefined, 'new', 'established', 'established', 'trusted']);
});

it('offers its schemas and prompts, and never fails a validation or a verification', async () => {
  const mage = await serve('mage');
  const { resources } = (await mage.request('resources/list')).result;
  const { resourceTemplates } = (await mage.request('resources/templates/list')).result;
  expect([resources.length, resourceTemplates.length]).toEqual([2, 2]);
  for (const { uri } of resources) {
    expect(JSON.parse((await mage.request('resources/read', { uri })).result.contents[0].text).required).toContain(
      'bundleId',
    );
  }
  const { prompts } = (await mage.request('prompts/list')).result;
  expect(prompts.map(({ name }) => name)).toEqual(['verify_data', 'create_bundle', 'analyze_receipt']);
  for (const { name, arguments: declared } of prompts) {
    const values = Object.fromEntries(declared.map((argument) => [argument.name, `$& <${argument.name}>`]));
    const [{ content }] = (await mage.request('prompts/get', { name, arguments: values })).result.messages;
    for (const value of Object.values(values)) expect(content.text).toContain(value);
  }
  for (const given of [undefined, null, 7, [], {}, 'no such file']) {
    expect((await mage.ok('delta_validate_bundle', { bundle: given })).valid).toBe(false);
    expect((await mage.ok('delta_verify_receipt', { receipt: given })).verified).toBe(false);
  }
});
