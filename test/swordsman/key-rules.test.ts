import fs from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { DEFAULT_KEY } from '../../shared/formats/city/key.ts';
import {
  DID,
  emptyHome,
  hashOf,
  jcs,
  keystore,
  PUBLIC_KEY,
  SEED,
  signedByTestKey,
  signedStore,
  stamped,
  swordsmanOf,
} from '../support/keystore.ts';
import { serve, tempDir } from '../support/world.ts';

let [mage, first, second] = [];
const evolve = async (key, walk, name = undefined) => (await mage.ok('key_evolve', { key, walk, name })).key;

beforeAll(async () => {
  mage = await serve('mage', (await emptyHome()).env);
  first = await evolve(undefined, ['harbour']);
  second = await evolve(first, ['lighthouse', 'market']);
});

async function afterFirst(policy = {}) {
  const store = await keystore(policy);
  const call = swordsmanOf(store);
  return { store, call, vta: (await call('key_sign', { key: first })).vta };
}

const withWalk = (change) => stamped({ ...second, walks: [second.walks[0], { ...second.walks[1], ...change }] });
function withStep(change) {
  const steps = second.walks[1].steps.with(0, { ...second.walks[1].steps[0], ...change });
  return withWalk({
    steps,
    digest: hashOf(steps.map(({ site, slug, vertex, element }) => ({ site, slug, vertex, element }))),
  });
}

test('a real Swordsman signs a chain that others can verify', async () => {
  const swordsman = await serve('swordsman', (await keystore()).env);
  await swordsman.ok('key_sign', { key: { ...first, kappa: undefined } });
  const signed = await swordsman.ok('key_sign', { walk: 'lighthouse market', kappa: second.kappa });
  const { participantId, did, sig, ...covered } = signed.vta;
  expect(signedByTestKey(jcs(covered), Buffer.from(sig, 'hex'))).toBe(true);
  expect(covered).toMatchObject({ kappa: second.kappa, prior: first.kappa, walks: 2, vrcs: [] });
  expect(signed).toEqual({ vta: signed.vta, ledgerHead: second.kappa, ledgerLength: 2, missing: [] });
  expect(await swordsman.ok('key_head')).toEqual({ key: second, vta: signed.vta });
});

// Each row: what is wrong, the refusal, the policy that lifts it if any, and the key.
const FORGERIES = [
  ['no key at all', 'not_a_city_key', null, () => ({ version: 1 })],
  ['free text in prior', 'not_a_city_key', null, () => stamped({ ...second, prior: 'I agree to pay' })],
  ['a wrong stamp', 'kappa_mismatch', null, () => ({ ...second, name: 'edited' })],
  [
    'another public key',
    'foreign_bearer',
    { signOnlyOwnBearer: false, allowKeyEdits: true },
    () => stamped({ ...second, identity: { publicKeyHex: 'ab'.repeat(32) } }),
  ],
  ['another did', 'foreign_bearer', null, () => stamped({ ...second, did: 'did:key:z6Mk' })],
  ['the head again', 'already_signed', null, () => first],
  ['only a new prior', 'already_signed', null, () => stamped({ ...first, prior: first.kappa })],
  ['a fork', 'prior_not_head', { signOnlyChainedEvolutions: false }, () => evolve(undefined, ['market'])],
  [
    'a dropped walk',
    'history_rewritten',
    { signOnlyChainedEvolutions: false },
    () => stamped({ ...second, walks: second.walks.slice(1) }),
  ],
  ['reordered walks', 'history_rewritten', null, () => stamped({ ...second, walks: second.walks.toReversed() })],
  ['a new name', 'owner_change', { allowKeyEdits: true }, () => stamped({ ...second, name: 'I agree to pay' })],
  ['a dropped member', 'owner_change', null, () => stamped(JSON.parse(JSON.stringify({ ...second, name: undefined })))],
  ['a member named __proto__', 'owner_change', null, () => stamped({ ...second, ...JSON.parse('{"__proto__":{}}') })],
  ['a null member', 'owner_change', null, () => stamped({ ...second, 'I agree to pay': null })],
  [
    'a display name',
    'owner_change',
    null,
    () => stamped({ ...second, identity: { publicKeyHex: PUBLIC_KEY, displayName: 'x' } }),
  ],
  ['a made-up page', 'unbaked_step', { refuseUnbakedSteps: false }, () => withStep({ slug: 'nowhere' })],
  ['an honestly flagged step', 'unbaked_step', null, () => evolve(first, [{ slug: 'nowhere', vertex: 1 }])],
  ['a step that denies being unbaked', 'unbaked_step', null, () => withStep({ unbaked: false })],
  ['another element', 'unbaked_step', null, () => withStep({ element: hashOf(0) })],
  ['another chart', 'unbaked_step', null, () => withWalk({ chart: 'I agree to pay' })],
  ['other moves', 'unbaked_step', null, () => withWalk({ moves: ['stay'] })],
  ['an empty walk', 'unbaked_step', null, () => withWalk({ steps: [], moves: [], digest: hashOf([]) })],
  ['a name that is no string', 'unbaked_step', null, () => withWalk({ name: { text: 'x' } })],
  ['a good walk, then a bad one', 'unbaked_step', null, () => stamped({ ...second, walks: [...second.walks, 'x'] })],
  ['a long name', 'too_large', null, () => withWalk({ name: 'x'.repeat(201) })],
  ['a name of two lines', 'too_large', null, () => withWalk({ name: 'a\u2028b' })],
];

describe.each(FORGERIES)('%s', (_, code, lifted, make) => {
  test(`is refused with ${code}, and changes nothing`, async () => {
    const { store, call } = await afterFirst();
    expect(await call('key_sign', { key: await make(), policy: lifted })).toMatchObject({
      code,
      refused: expect.any(String),
    });
    expect(store.lines()).toHaveLength(1);
    expect((await call('key_sign', { key: second })).ledgerLength).toBe(2);
  });

  if (!lifted) return;
  test(`is signed under ${JSON.stringify(lifted)}, and can be rebuilt as the head`, async () => {
    const { store, call } = await afterFirst(lifted);
    const key = await make();
    expect((await call('key_sign', { key })).vta.kappa).toBe(key.kappa);
    fs.rmSync(store.files.derived, { recursive: true });
    expect((await swordsmanOf(store)('key_head')).key).toEqual(key);
  });
});

test('a key may come to name its bearer, but not stop', async () => {
  const { call } = await afterFirst();
  const named = stamped({ ...second, identity: { publicKeyHex: PUBLIC_KEY }, did: DID });
  expect((await call('key_sign', { key: named })).ledgerLength).toBe(2);
  const { did: _, ...unnamed } = await evolve(named, ['market']);
  expect((await call('key_sign', { key: stamped(unnamed) })).code).toBe('owner_change');
});

test('a first key is held to the default key, and to the policy on prior', async () => {
  const call = swordsmanOf(await keystore({ allowGenesisWithPrior: false }));
  expect((await call('key_sign', { key: first })).code).toBe('prior_not_head');
  expect((await call('key_sign', { key: { ...DEFAULT_KEY, name: 'mine' } })).code).toBe('owner_change');
  expect((await call('key_sign', { key: DEFAULT_KEY })).vta).toMatchObject({ prior: null, walks: 0 });
  expect((await call('key_sign', { key: first })).ledgerLength).toBe(2);
});

test('a retry gets the stored record, and a wrong expectation signs nothing', async () => {
  const { call, vta } = await afterFirst({ maxSignaturesPerMinute: 1 });
  expect(await call('key_sign', { walk: ['harbour'], kappa: first.kappa })).toMatchObject({
    code: 'already_signed',
    vta,
  });
  expect((await call('key_sign', { walk: ['market'], kappa: second.kappa })).code).toBe('kappa_mismatch');
});

test('a name of 200 characters is signed, and a key over 4 MiB is not', async () => {
  const { call } = await afterFirst({ allowKeyEdits: true });
  expect((await call('key_sign', { key: stamped({ ...second, name: 'x'.repeat(4 << 20) }) })).code).toBe('too_large');
  expect((await call('key_sign', { walk: ['market'], name: '🌙'.repeat(200) })).ledgerLength).toBe(2);
});

test("the Swordsman's own bake decides, and walks signed on another stay good", async () => {
  const { store } = await afterFirst();
  const onManual = swordsmanOf({ env: { AGENTPRIVACY_HOME: store.home } });
  expect((await onManual('key_sign', { key: second })).code).toBe('unbaked_step');
  expect((await onManual('key_sign', { walk: ['walks'] })).vta.walks).toBe(2);
});

test('with no keystore it says how to make one, and notices when there is one', async () => {
  const store = await emptyHome();
  const swordsman = await serve('swordsman', store.env);
  for (const tool of ['key_sign', 'key_head', 'policy_show', 'vta_publish', 'sigil_seal', 'ledger_checkpoint']) {
    expect(await swordsman.fails(tool)).toMatchObject({
      code: 'no_identity',
      refused: expect.stringContaining('sovereign key init'),
    });
  }
  expect(fs.readdirSync(store.home)).toEqual([]);
  await store.owner('init');
  expect(await swordsman.ok('key_head')).toEqual({ key: null, vta: null });
  expect((await swordsman.fails('vta_publish')).code).toBe('nothing_signed');
});

test('what is published, and the ledger itself, show no page and no seed', async () => {
  const { store, call, vta } = await afterFirst();
  const published = await call('vta_publish');
  expect(JSON.parse(published.proofsPageItem.text).cityKey).toMatchObject({
    kappa: first.kappa,
    signedAt: vta.at,
    vta,
  });
  const shown = JSON.stringify([published, await call('policy_show'), store.lines()]);
  expect(shown).not.toMatch(new RegExp(`harbour|${SEED.slice(0, 12)}`));
  expect((await call('vta_publish', { key: second })).vta.kappa).toBe(second.kappa);
});

test('a long head key comes as a file that tools accept', async () => {
  const call = swordsmanOf(await keystore());
  const { ledgerHead } = await call('key_sign', { walk: Array(300).fill('market') });
  const { key, path, summary } = await call('key_head');
  expect([key, summary.kappa, (await call('key_head')).path]).toEqual([undefined, ledgerHead, path]);
  expect((await mage.ok('key_derive', { key: path })).derived).toBe(ledgerHead);
});

test('sigil_seal seals only a record of the key in the image, and writes only into exports', async () => {
  const { store } = await afterFirst();
  const swordsman = await serve('swordsman', store.env);
  const { path } = await swordsman.ok('sigil_seal', { size: 128, out: 'mine.png' });
  expect(await mage.ok('key_verify', { vta: path, signer: DID })).toMatchObject({ ok: true, keyMatches: true });

  const png = (await mage.call('sigil_render', { key: second, size: 128 })).png.toString('base64');
  expect((await mage.ok('key_verify', { vta: png })).why).toContain('no signature');
  expect((await swordsman.fails('sigil_seal', { png })).code).toBe('record_mismatch');
  expect((await swordsman.fails('sigil_seal', { png: png.slice(0, 400) })).code).toBe('bad_png');
  for (const out of ['../swordsman/x.png', `${tempDir()}/x.png`]) {
    expect((await swordsman.fails('sigil_seal', { size: 128, out })).code).toBe('bad_out');
  }
});

test('a file in exports that was edited or torn is left alone, and stops nothing', async () => {
  const call = swordsmanOf(await signedStore(1));
  const seal = async () => (await call('sigil_seal', { brief: true })).path;
  const first = await seal();
  const whole = fs.readFileSync(first);
  fs.writeFileSync(first, 'mine');
  const second = await seal();
  expect([fs.readFileSync(first, 'utf8'), await seal()]).toEqual(['mine', second]);
  expect(fs.readFileSync(second).equals(whole)).toBe(true);
});
