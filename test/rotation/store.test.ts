// What the public store says once its owner has changed keys.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { claim, localMage } from '../delta/support.ts';
import { DID, gateOf, keystore, signedStore, swordsmanOf } from '../support/keystore.ts';
import { serve } from '../support/world.ts';
import { giveRecovery, rotate } from './support.ts';

test("an answer that rests on a stolen key's record says so, from the Swordsman's next start", async () => {
  const store = await keystore();
  const [call, mage] = [swordsmanOf(store), localMage({ env: store.env })];
  const qualify = (claimId) => mage('delta_canon_qualify', { claimId, snapshot: { vScore: 90 } });
  await call('receipt_sign', claim(70));
  const second = await rotate(store, await giveRecovery(store));
  const { signerPublicKey: address } = await call('receipt_sign', claim(71));
  expect(await mage('delta_verify_identity', { address })).toEqual({
    reputation: expect.objectContaining({ signerAddress: DID, receipts: 2 }),
    store: { owner: DID, pinned: false },
  });

  await rotate(store, second, true);
  await (await serve('swordsman', store.env)).close();
  // The second look at reputation reads no record again.
  const looks = [await qualify('wall')];
  for (const _ of [1, 2]) looks.push(await mage('delta_verify_identity', { address }));
  for (const look of looks) expect(look.store.notice).toMatch(/reported stolen.*proof/);

  await call('receipt_sign', claim(72, 72, { claimId: 'later' }));
  expect((await qualify('later')).store).toEqual({ owner: DID, pinned: false });
});

test('a file whose entry a repair signed again, under a later key, is not called changed', async () => {
  const store = await signedStore(1);
  const { path: file } = await swordsmanOf(store)('receipt_sign', claim(70));
  const { history: keyHistory } = await rotate(store, await giveRecovery(store));
  store.setLines(store.lines().with(0, 'spoilt'));
  await gateOf(store).repair();
  fs.rmSync(path.join(store.home, 'public'), { recursive: true });
  await (await serve('swordsman', store.env)).close();

  const value = JSON.parse(fs.readFileSync(file, 'utf8'));
  const outcome = (given, options) => verifyDocument({ value: given }, { signer: DID, ...options });
  expect(outcome(value, { keyHistory })).toMatchObject({ standing: 'partial', unsigned: [] });
  expect(outcome({ ...value, by: 'anyone' }, { keyHistory }).code).toBe('changed');
  expect(outcome(value, {}).why).toMatch(/key history/);
});
