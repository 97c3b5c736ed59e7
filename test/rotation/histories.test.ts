// Where a verifier gets a key history, what a retired key can still show, and the dates that a history may bear.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { documentFromBytes } from '../../shared/formats/document.ts';
import { extendHistory, openHistory } from '../../shared/formats/keys/history.ts';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { rotation } from '../../swordsman/gate/key-changes.ts';
import { proveEntry } from '../../swordsman/kinds/checkpoint.ts';
import { rebuildPublicStore } from '../../swordsman/owner/actions.ts';
import { baked } from '../bake/support.ts';
import { claim, localMage } from '../delta/support.ts';
import { DID, gateOf, keystore, swordsmanOf } from '../support/keystore.ts';
import { tempFile } from '../support/world.ts';
import { copyOf, evidence, giveRecovery, randomKey, recoveryKey, rotate } from './support.ts';

const { out: bake } = baked({ 'Returns.md': 'A lamp can be returned within 30 days.' });
async function cite({ env }) {
  const call = swordsmanOf({ env: { ...env, AGENTPRIVACY_GUIDE_SITE: bake } });
  return call('citation_sign', { answer: 'Yes.', quotes: [{ slug: 'returns', quote: 'A lamp can be returned' }] });
}
const documentAt = (file) => documentFromBytes(fs.readFileSync(file), 'file');
const verdictOn = (document, options = {}) => verifyDocument(document, { signer: DID, ...options });

test('after a routine change, new documents verify under the first did, and the old key needs a proof', async () => {
  const owner = await keystore();
  const recovery = await giveRecovery(owner);
  const kept = await copyOf(owner);
  const early = await cite(owner);
  await cite(owner);
  const { history: keyHistory } = await rotate(owner, recovery);

  const call = swordsmanOf(owner);
  const results = [
    await call('key_sign', { walk: ['harbour'] }),
    await call('key_head'),
    await call('receipt_sign', claim(70)),
    await call('ledger_checkpoint'),
  ];
  const files = [await cite(owner), await call('sigil_seal', { brief: true, size: 128 })];
  for (const document of [
    ...results.map((value) => documentAt(tempFile(value))),
    ...files.map(({ path }) => documentAt(path)),
  ]) {
    expect(verdictOn(document)).toMatchObject({ standing: 'verified', identity: DID });
  }

  const proofOf = (store, { ledgerLength }) => gateOf(store).transactAsOwner((tx) => proveEntry(tx, ledgerLength));
  const late = await cite(kept);
  for (const { path } of [early, late]) expect(verdictOn(documentAt(path), { keyHistory }).standing).toBe('partial');
  expect(verdictOn(documentAt(early.path), { keyHistory, proof: await proofOf(owner, early) }).standing).toBe(
    'verified',
  );
  // The old key's own ledger is shorter than the one in which it ended, so only its word is for it.
  expect(verdictOn(documentAt(late.path), { keyHistory, proof: await proofOf(kept, late) }).standing).toBe('partial');
});

const theft = {};
beforeAll(async () => {
  const owner = await keystore();
  const recovery = await giveRecovery(owner);
  const thief = await copyOf(owner);
  const { history } = await rotate(owner, recovery, true);
  await rebuildPublicStore(gateOf(owner), { settings: readSettings(owner.env), log() {} });
  Object.assign(theft, { owner, thief, history });
});

test("the owner's Mage takes the history from the public store, though that holds no receipt", async () => {
  const mage = localMage({ env: theft.owner.env });
  const [theirs, ours] = [await evidence(theft.thief.call), await evidence(swordsmanOf(theft.owner))];
  expect(await mage('verify_receipt', { receipt: theirs, expected_signer: DID })).toMatchObject({
    valid: false,
    code: 'stolen_key',
  });
  expect(await mage('verify_receipt', { receipt: ours, expected_signer: DID })).toMatchObject({ valid: true });
  const { networkReceipt: receipt } = await theft.thief.call('receipt_sign', claim(70));
  expect(await mage('delta_verify_receipt', { receipt, publicKey: DID })).toMatchObject({
    verified: false,
    code: 'stolen_key',
  });
});

test("import takes the new key's receipts and refuses the thief's", async () => {
  const other = await keystore({}, '09'.repeat(32));
  const importing = async (...args) => (await other.owner('import', ...args, '--signer', DID, '--json')).json;
  const ours = await swordsmanOf(theft.owner)('receipt_sign', claim(71));
  const theirs = tempFile(await theft.thief.call('receipt_sign', claim(72)));
  expect(await importing(ours.path)).toMatchObject({ imported: 1, published: true });
  expect((await importing(theirs, '--keys', tempFile(theft.history))).refused).toMatch(/stolen/);
  expect((await theft.owner.owner('import', theirs, '--signer', DID, '--json')).json.refused).toMatch(/stolen/);
});

test('a history that is dated backwards or in the future is refused', () => {
  const [first, second, recovery, now] = [randomKey(), randomKey(), recoveryKey(), Date.now()];
  const [old, next] = [first, second].map(({ publicKeyHex }) => ({ publicKeyHex }));
  function faultOf(began, changed) {
    const { commitment } = recovery;
    const start = extendHistory(undefined, { now: began, keys: [old], commitment, updater: first, newest: first });
    const keys = [{ ...old, end: { size: 0, root: '0'.repeat(64) } }, next];
    return openHistory(extendHistory(start, { now: changed, keys, commitment, updater: recovery.key, newest: second }))
      .fault?.why;
  }
  expect(faultOf(now - 5000, now)).toBeUndefined();
  expect(faultOf(now, now)).toMatch(/no later/);
  expect(faultOf(now, now - 5000)).toMatch(/no later/);
  expect(faultOf(now, now + 3_600_000)).toMatch(/future/);
});

test('a clock that is behind the last change writes no history', async () => {
  const store = await keystore();
  const { key, history } = await giveRecovery(store);
  const change = () =>
    rotation({ recovery: openHistory(history), recoveryKey: key, next: recoveryKey(), stolen: false });
  await expect(gateOf(store, () => Date.now() - 3_600_000).changeKeys(change)).rejects.toThrow(/clock is behind/);
  expect(gateOf(store).keystore.keys().keys).toHaveLength(1);
});
