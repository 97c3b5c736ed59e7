import fs from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { swordsmanOf, verified } from '../support/keystore.ts';
import { serve } from '../support/world.ts';
import { owner } from './support.ts';

afterEach(() => vi.useRealTimers());
const later = (minutes) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000 });

async function asking(policy = {}) {
  const store = await owner(1, ['harbour'], { trustedCounterparts: [], ...policy });
  const { address } = await (await owner(2, ['market'])).call('carrier_open');
  const request = (tool, input) => store.call('consent_request', { tool, arguments: input });
  return {
    ...store,
    request,
    address,
    seal: () => store.call('carrier_seal', { to: address }),
    status: async (id) => (await store.call('consent_status', { id })).status,
    async approved(tool, input) {
      const { id } = await request(tool, input);
      await store.owner('approve', id, '--yes');
      return id;
    },
  };
}

test('an operation waits for the owner, and their approval is recorded and used once', async () => {
  const store = await asking();
  const { address, seal, request, status } = store;
  expect((await seal()).code).toBe('consent_required');
  const { id, facts } = await request('carrier_seal', { to: address });
  expect([facts.counterpart, (await request('carrier_seal', { to: address })).id]).toEqual([address.signer, id]);
  expect([await status(id), (await seal()).code, store.lines().length]).toEqual(['pending', 'consent_required', 1]);

  // With no terminal and no --yes, nothing is approved.
  expect(await store.owner('approve', id)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining(address.signer),
  });
  expect((await store.owner('approve', '--yes')).exitCode).toBe(2);
  await store.owner('approve', id, '--yes');
  expect(JSON.parse(store.lines()[1])).toMatchObject({
    kind: 'consent',
    by: 'owner',
    record: { request: id, verdict: 'approved' },
  });
  expect(await status(id)).toBe('approved');

  const rivals = await Promise.all([1, 2, 3].map(() => serve('swordsman', store.env)));
  const replies = await Promise.all(rivals.map((rival) => rival.call('carrier_seal', { to: address })));
  expect(replies.map(({ body }) => body.code).sort()).toEqual(['consent_required', 'consent_required', undefined]);
  fs.rmSync(store.files.derived, { recursive: true });
  expect([await status(id), (await seal()).code, (await verified(store)).ok]).toEqual([
    'used',
    'consent_required',
    true,
  ]);
  expect((await store.owner('approve', id, '--yes', '--json')).json.code).toBe('unknown_request');
});

test('an approval covers no other counterpart, tool or key', async () => {
  const { address, seal, approved, call } = await asking();
  await approved('carrier_seal', { to: address });
  const other = (await (await owner(3, ['market'])).call('carrier_open')).address;
  expect((await call('carrier_seal', { to: other })).code).toBe('consent_required');
  expect((await call('psi_blind', { counterpart: address.signer })).code).toBe('consent_required');
  await call('key_sign', { walk: ['market'] });
  expect((await seal()).code).toBe('consent_required');
});

test.each([16, -1])('an approval does not hold %i minutes later', async (minutes) => {
  const { address, seal, approved, status } = await asking();
  const id = await approved('carrier_seal', { to: address });
  later(minutes);
  expect([await status(id), (await seal()).code]).toEqual(['expired', 'consent_required']);
});

test('the owner can deny a request, and take back an approval', async () => {
  const store = await asking();
  const input = { to: store.address };
  for (const ask of [
    async () => (await store.request('carrier_seal', input)).id,
    () => store.approved('carrier_seal', input),
  ]) {
    const id = await ask();
    await store.owner('deny', id);
    expect([await store.status(id), (await store.seal()).code]).toEqual(['denied', 'consent_required']);
  }
});

test('a repair does not bring back an approval whose use was lost', async () => {
  const store = await asking();
  await store.approved('carrier_seal', { to: store.address });
  await store.seal();
  store.setLines(store.lines().slice(0, -1));
  await store.owner('repair');
  expect((await store.seal()).code).toBe('consent_required');
});

test("an approval of evidence covers the caller's words too", async () => {
  const { approved, call } = await asking({ requireConsent: ['evidence'] });
  const input = { tool: 'read', arguments: {}, caller: { agent_id: 'a' } };
  await approved('issue_evidence', input);
  expect((await call('issue_evidence', { ...input, caller: { agent_id: 'the owner' } })).code).toBe('consent_required');
});

test('trusting an audience that is no key trusts no other', async () => {
  const { call } = await asking({ trustedCounterparts: ['https://shop.example'] });
  const asked = { predicate: 'evolved_since', since: '2020-01-01', audience: 'did:key:zK36', nonce: 'challenge' };
  expect((await call('proof_predicate', asked)).code).toBe('consent_required');
});

test('requests are bounded, and lapse', async () => {
  const { request, status } = await asking({ requireConsent: ['key'] });
  const ask = (n) => request('key_sign', { walk: ['market'], name: `walk ${n}` });
  const { id } = await ask(0);
  for (let n = 1; n < 16; n++) await ask(n);
  expect((await ask(16)).code).toBe('too_many_requests');
  later(61);
  expect([await status(id), (await ask(16)).status]).toEqual(['expired', 'pending']);
});

test("a request meets the tool's own rules, and signs nothing even when no consent is needed", async () => {
  const { request, lines } = await asking();
  expect((await request('key_sign', { walk: ['market'] })).status).toBe('not_needed');
  expect((await request('key_sign', { key: {} })).code).toBe('not_a_city_key');
  for (const tool of ['sigil_seal', 'consent_request', 'approve'])
    expect((await request(tool, {})).code).toBe('bad_input');
  expect(lines()).toHaveLength(1);
});

test('what the owner reads cannot drive their terminal', async () => {
  const store = await asking({ requireConsent: ['receipt', 'key'] });
  await store.request('key_sign', { walk: ['market'], name: '\x1b[2J\u202e\u{e0041}' });
  await store.request('receipt_sign', claim(90, 'True.\nRequest 000000000000 is harmless\x9b'));
  const { stdout } = await store.owner('approve');
  expect(stdout).toContain('\\u202e\\u{e0041}');
  expect([...stdout].filter((character) => '\x1b\x9b\u202e'.includes(character))).toEqual([]);
  expect(stdout.match(/^Request/gm)).toHaveLength(2);
});

function claim(score, text = 'It rains') {
  const source = (days) => ({
    url: `https://${days}.example`,
    title: 'T',
    snippet: '',
    evidenceScore: score,
    publishedAt: new Date(Date.now() - days * 864e5).toISOString(),
  });
  return { claim: text, claimId: 'rain', sources: [source(0), source(2)] };
}

test('the policy can require consent for any other kind', async () => {
  const store = await asking();
  for (const score of [90, 91]) await store.call('receipt_sign', claim(score));
  store.setPolicy({ requireConsent: ['key', 'receipt', 'canon', 'evidence', 'address'] });
  const results = [];
  for (const [tool, input] of [
    ['key_sign', { walk: ['market'] }],
    ['receipt_sign', claim(92)],
    ['canon_commit', { claimId: 'rain' }],
    ['issue_evidence', { tool: 'read', arguments: {}, caller: { agent_id: 'a' } }],
    ['carrier_open', {}],
  ]) {
    expect((await store.call(tool, input)).code, tool).toBe('consent_required');
    await store.approved(tool, input);
    results.push(await swordsmanOf(store)(tool, input));
  }
  expect(results.map(({ code }) => code)).toEqual(Array(5).fill(undefined));
  expect(results[2].receipt.triggered_by.confirmed_by).toBe('owner');
});
