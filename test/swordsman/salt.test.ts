import { expect, test } from 'vitest';
import { emptyHome, SEED, signedStore, swordsmanOf } from '../support/keystore.ts';

const walk = ['harbour'];

async function salting() {
  const store = await emptyHome();
  await store.owner('init', '--salt', '--seed', SEED);
  return { ...store, call: swordsmanOf(store) };
}

test('the first key that the Swordsman builds gets a random salt, which later keys keep', async () => {
  const [a, b, plain] = [await salting(), await salting(), await signedStore(1)];
  const signed = [await a.call('key_sign', { walk }), await b.call('key_sign', { walk })];
  expect(new Set([...signed.map(({ vta }) => vta.kappa), plain.records[0].kappa]).size).toBe(3);
  const { salt } = (await a.call('key_head')).key;
  await a.call('key_sign', { walk });
  expect((await a.call('key_head')).key).toMatchObject({ salt, prior: signed[0].vta.kappa });
  expect(await a.call('vta_publish')).not.toHaveProperty('warning');
});

test('a caller that brings a κ or a key gets exactly that, and a bare walk is salted later', async () => {
  const { key } = await swordsmanOf(await signedStore(1))('key_head');
  for (const input of [{ walk, kappa: key.kappa }, { key }]) {
    const { call } = await salting();
    expect((await call('key_sign', input)).vta.kappa).toBe(key.kappa);
    await call('key_sign', { walk });
    expect((await call('key_head')).key.salt).toMatch(/^[0-9a-f]{32}$/);
  }
});

test('the salted key that the owner approves is the one that is signed', async () => {
  const { call, owner, setPolicy } = await salting();
  setPolicy({ requireConsent: ['key'] });
  const { id, facts } = await call('consent_request', { tool: 'key_sign', arguments: { walk } });
  await owner('approve', id, '--yes');
  expect((await call('key_sign', { walk })).vta.kappa).toBe(facts['new key']);
});

test('an unsalted head is warned of, until the command that is named has run', async () => {
  const store = await signedStore(1);
  const call = swordsmanOf(store);
  expect((await call('vta_publish')).warning).toContain('"sovereign city salt"');
  expect((await store.owner('status')).stdout).toContain('"sovereign city salt"');
  await store.owner('salt');
  const { vta, warning } = await call('vta_publish');
  expect([vta.prior, vta.walks, warning]).toEqual([store.records[0].kappa, 1, undefined]);
  expect((await store.owner('status')).stdout).not.toContain('sovereign city salt');
  expect((await call('key_sign', { walk })).vta.walks).toBe(2);
});
