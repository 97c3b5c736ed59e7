// What must go on working after a rotation, and after one that is cut short.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { verifyCard, verifyKeyRecord } from '../../shared/formats/verifiers.ts';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { rotation } from '../../swordsman/gate/key-changes.ts';
import { changePassphrase, initKeystore } from '../../swordsman/keystore/init.ts';
import { newRecovery, parseRecovery } from '../../swordsman/keystore/recovery-file.ts';
import { KINDS } from '../../swordsman/kinds/registry.ts';
import { makeRecovery, rotate as rotateAsOwner } from '../../swordsman/owner/rotation.ts';
import { owner as meetingOwner } from '../meeting/support.ts';
import { DID, emptyHome, gateOf, SEED, signedStore, swordsmanOf, testCard, verified } from '../support/keystore.ts';
import { cli, serve, tempDir, tempFile } from '../support/world.ts';
import { copyInto, copyOf, evidence, giveRecovery, rotate } from './support.ts';

const SLOW = { timeout: 240_000 };

test("the first release's home is given a recovery key, rotated, and verified from its first entry", SLOW, async () => {
  const fixture = path.resolve('test/fixtures/home-1');
  const { did, canonId, commitment } = JSON.parse(fs.readFileSync(`${fixture}/expected.json`, 'utf8'));
  const { owner, call, env, home, files } = copyInto({ home: fixture }, await emptyHome());
  const [one, two] = ['one.recovery', 'two.recovery'].map((name) => path.join(tempDir(), name));
  const secret = ['--passphrase-file', tempFile('passphrase\n'), '--json'];
  expect((await owner('status')).stdout).toMatch(/no recovery key/);
  expect((await owner('recovery', '--out', one, ...secret)).json).toMatchObject({ ok: true, did });

  const before = fs.readFileSync(files.identity, 'utf8');
  const wrong = ['--passphrase-file', tempFile('another'), '--json'];
  expect((await owner('rotate', '--recovery', one, '--out', two, ...wrong)).json.code).toBe('bad_passphrase');
  expect((await owner('rotate', '--recovery', tempFile('{}'), '--out', two, ...secret)).json.code).toBe('bad_recovery');
  expect([fs.readFileSync(files.identity, 'utf8'), fs.existsSync(two)]).toEqual([before, false]);

  const { key } = (await owner('rotate', '--recovery', one, '--out', two, '--stolen', ...secret)).json;
  expect((await owner('rotate', '--recovery', one, '--out', `${two}2`, ...secret)).json.code).toBe('wrong_recovery');
  expect((await owner('verify', '--checkpoint', `${home}/checkpoint.txt`)).exitCode).toBe(0);
  expect((await owner('log')).stdout).not.toMatch(/altered/);

  fs.rmSync(files.derived, { recursive: true });
  const { vta } = await call('key_sign', { walk: ['harbour'] });
  expect([vta.did, vta.walks, vta.vrcs]).toEqual([key, 3, [commitment]]);
  const sources = [0, 1].map((n) => ({
    url: `https://s${n}.example.com`,
    title: 't',
    snippet: '',
    evidenceScore: 90,
    publishedAt: new Date(Date.now() - n * 2 * 864e5).toISOString(),
  }));
  const { networkReceipt } = await (await serve('swordsman', env)).ok('receipt_sign', {
    claim: 'It stands',
    claimId: 'wall',
    sources,
  });
  const mage = await serve('mage', env);
  expect((await mage.ok('delta_canon_get', { canonId })).receipt.claim_id).toBe('harbour');

  const [keys, proof] = [(await owner('keys', '--json')).json, (await owner('prove', '1')).json];
  for (const record of [proof, networkReceipt]) {
    expect((await mage.ok('record_verify', { record, signer: did, keys })).standing).toBe('verified');
  }
  const sigil = ['verify', `${home}/sigil.png`, '--signer', did, '--keys', tempFile(keys), '--json'];
  expect((await cli('mage', sigil, env)).json.code).toBe('stolen_key');
});

test('a Swordsman that was unlocked once changes keys with no restart, and a backup restores', SLOW, async () => {
  const store = await emptyHome();
  await initKeystore(store.files, KINDS, { seed: SEED, card: testCard(), passphrase: async () => 'seed' });
  const secret = ['--passphrase-file', tempFile('seed'), '--json'];
  const [one, two, backup] = ['one', 'two', 'backup'].map((name) => path.join(tempDir(), name));
  const running = await serve('swordsman', store.env, secret.slice(0, 2));
  await running.ok('key_sign', { walk: ['harbour'] });
  await store.owner('recovery', '--out', one, ...secret);
  const { key } = (await store.owner('rotate', '--recovery', one, '--out', two, ...secret)).json;
  expect((await running.ok('key_sign', { walk: ['market'] })).vta).toMatchObject({ did: key, walks: 2 });
  const { card, encrypted } = gateOf(store).keystore.identity();
  expect([encrypted, verifyCard(card, { signer: key }).ok]).toEqual([true, true]);

  await store.owner('export', backup, ...secret);
  expect((await (await emptyHome()).owner('restore', backup, ...secret)).json).toMatchObject({ ok: true, did: DID });
});

test('a backup from before the last rotation, or before any recovery key, can be rotated', async () => {
  const store = await signedStore(1);
  const backups = [await copyOf(store)];
  const first = await giveRecovery(store);
  backups.push(await copyOf(store));
  await evidence(swordsmanOf(store));
  const second = await rotate(store, first);
  const stolen = await evidence(swordsmanOf(store));
  for (const backup of backups) {
    const options = { signer: DID, keyHistory: (await rotate(backup, second, true)).history };
    expect((await verified(backup)).ok).toBe(true);
    expect(verifyDocument({ value: await evidence(backup.call) }, options).standing).toBe('verified');
    expect(verifyDocument({ value: stolen }, options).code).toBe('stolen_key');
  }
});

test('after a routine rotation old records verify only with a proof, and alone fail after a theft', async () => {
  const store = await signedStore(1);
  const first = await giveRecovery(store);
  const copy = await copyOf(store);
  const second = await rotate(store, first);
  const check = (value, { history }, proof = undefined) =>
    verifyDocument({ value }, { signer: DID, keyHistory: history, proof });
  expect(check(store.records[0], second)).toMatchObject({ standing: 'partial', notices: [expect.any(String)] });
  const { proof } = await swordsmanOf(store)('ledger_checkpoint', { seq: 1 });
  expect(check(store.records[0], second, proof).standing).toBe('verified');
  await evidence(copy.call);
  expect(check((await copy.call('ledger_checkpoint')).checkpoint, second).code).toBe('retired_key');
  expect(check(store.records[0], await rotate(store, second, true)).code).toBe('stolen_key');
});

test('a City Key that named the old key names the new one, and an old carrier opens', async () => {
  const [a, b] = [await meetingOwner(1, ['harbour']), await meetingOwner(2, ['market'], { allowKeyEdits: true })];
  const { kappa, ...head } = (await b.call('key_head')).key;
  await b.call('key_sign', { key: { ...head, prior: kappa, did: b.did } });
  const { address } = await b.call('carrier_open');
  const carrier = await a.call('carrier_seal', { to: address });
  await rotate(b, await giveRecovery(b), true);

  const { did } = gateOf(b).keystore.identity();
  const { key, vta } = await b.call('key_head');
  expect([key.did, verifyKeyRecord(vta, { keys: [key], signer: did }).ok]).toEqual([did, true]);
  expect((await b.call('carrier_open', { carrier: carrier.path })).counterpart).toBe(a.did);
  const renewed = (await b.call('carrier_open')).address;
  expect([renewed.signer, renewed.recipient === address.recipient]).toEqual([did, false]);
});

test('damage from before a rotation is repaired', async () => {
  const store = await signedStore(3);
  await rotate(store, await giveRecovery(store), true);
  store.setLines(store.lines().with(1, 'spoilt'));
  expect(await gateOf(store).repair()).toMatchObject({ kept: 1, dropped: 1 });
  expect((await swordsmanOf(store)('key_sign', { walk: ['market'] })).vta.walks).toBe(4);
  expect((await verified(store)).ok).toBe(true);
});

/** Calls `before` ahead of each operation that could change a file. */
async function intercepting(before, work) {
  let inside = false;
  for (const name of ['openSync', 'writeSync', 'fsyncSync', 'fdatasyncSync', 'renameSync', 'ftruncateSync']) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementation((...args) => {
      if (inside || (name === 'openSync' && (args[1] ?? 'r') === 'r')) return real(...args);
      inside = true;
      try {
        before(name);
      } finally {
        inside = false;
      }
      return real(...args);
    });
  }
  await work().catch(() => {});
  vi.restoreAllMocks();
}

test('after a crash or an error at any write of a rotation, one key signs and nothing is lost', SLOW, async () => {
  const start = await signedStore(1);
  const first = await giveRecovery(start);
  // One recovery key serves every run, to spare scrypt.
  const scratch = path.join(tempDir(), 'next');
  const next = await newRecovery(scratch, 'passphrase');
  const recovery = parseRecovery({ format: 'sovereign-suite.recovery/1', encryptedSeed: '', keys: first.history }, '');
  const change = await rotation({ recovery, recoveryKey: first.key, next, stolen: true });
  const savedHistory = () => (fs.existsSync(scratch) ? JSON.parse(fs.readFileSync(scratch, 'utf8')).keys : undefined);

  const states = [];
  for (let step = 1, reached = true; reached; step++) {
    const [store, crashed] = [await copyOf(start), await emptyHome()];
    fs.rmSync(scratch, { force: true });
    let count = 0;
    function fail(name) {
      if (++count !== step) return;
      // A kill would leave the files just as they are now.
      states.push({ store: copyInto(store, crashed), saved: savedHistory() });
      fs.rmSync(path.join(crashed.files.folder, 'lock'), { recursive: true, force: true });
      throw Object.assign(new Error('injected'), { code: 'EIO', syscall: name });
    }
    await intercepting(fail, () => gateOf(store).changeKeys(async () => change));
    states.push({ store, saved: savedHistory() });
    reached = count >= step;
  }

  const keyCounts = new Set();
  for (const { store, saved } of states) {
    const { keys, keyHistory } = gateOf(store).keystore.keys();
    keyCounts.add(keys.length);
    // The recovery key that the keystore expects is one that the owner has.
    expect(keyHistory).toEqual(keys.length === 1 ? first.history : saved);
    const { vta } = await store.call('key_sign', { walk: ['market'] });
    expect([vta.publicKeyHex, vta.walks]).toEqual([keys.at(-1).publicKeyHex, 2]);
    expect(store.lines().slice(0, 2)).toEqual(start.lines());
    expect(store.lines().filter((line) => JSON.parse(line).kind === 'keys')).toHaveLength(keys.length);
    expect((await verified(store)).ok).toBe(true);
  }
  expect([[...keyCounts], states.length > 30]).toEqual([[1, 2], true]);
});

test('a ledger that a repair left shorter than its last rotation can be rotated again', async () => {
  const store = await signedStore(6);
  const second = await rotate(store, await giveRecovery(store));
  store.setLines(store.lines().slice(0, 1));
  await gateOf(store).repair();
  const { history } = await rotate(store, second, true);
  const record = await evidence(swordsmanOf(store));
  expect(verifyDocument({ value: record }, { signer: DID, keyHistory: history }).standing).toBe('verified');
  expect((await verified(store)).ok).toBe(true);
});

test('a seed that is encrypted while a rotation waits for its owner is not replaced by a clear one', SLOW, async () => {
  const store = await signedStore(0);
  const [gate, file, passphrase] = [gateOf(store), path.join(tempDir(), 'one'), async () => 'passphrase'];
  const asks = { passphrase, newPassphrase: passphrase, seedPassphrase: passphrase };
  await makeRecovery(gate, { ...asks, out: file });
  const rotating = rotateAsOwner(gate, {
    ...asks,
    out: `${file}-next`,
    recovery: { file, value: JSON.parse(fs.readFileSync(file, 'utf8')) },
    newPassphrase: () => changePassphrase(store.files, passphrase, passphrase).then(passphrase),
    stolen: false,
  });
  await expect(rotating).rejects.toMatchObject({ code: 'busy' });
  expect(gate.keystore.identity().encrypted).toBe(true);
});
