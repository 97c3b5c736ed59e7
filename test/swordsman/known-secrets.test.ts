import { expect, test } from 'vitest';
import { knownSecrets } from '../../swordsman/secrets/known.ts';
import { gateOf, keystore } from '../support/keystore.ts';

test('a sandbox cannot have its calls held against values that were learnt outside it', async () => {
  const store = await keystore();
  const outside = { gate: gateOf(store), settings: { keystore: store.home } } as Parameters<typeof knownSecrets>[0];
  const inside = { ...outside, confined: `sha256:${'a'.repeat(64)}` };
  async function values(context, text = '') {
    const known = await knownSecrets(context, { root: '/shop' }, text ? [{ file: '/shop/.env', text }] : []);
    return known.values.map(({ value }) => value);
  }
  await values(outside, 'DB_PASSWORD=fern-lantern-41');
  expect(await values(inside)).toEqual([]);
  await values(inside, 'DB_PASSWORD=pear-lantern-73');
  expect(await values(inside)).toEqual(['pear-lantern-73']);
  expect(await values(outside)).toEqual(['fern-lantern-41']);
});
