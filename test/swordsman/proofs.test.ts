import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import {
  verifyCard,
  verifyCheckpoint,
  verifyConsistency,
  verifyInclusion,
  verifyKeyRecord,
} from '../../shared/formats/verifiers.ts';
import { verifyDocument } from '../../shared/index.ts';
import { DID, emptyHome, fill, keystore, signedStore, swordsmanOf, testCard, verified } from '../support/keystore.ts';
import { cli, serve, tempFile } from '../support/world.ts';

let [store, early, inclusion, consistency] = [];
beforeAll(async () => {
  store = await signedStore(3);
  early = (await store.owner('checkpoint')).stdout;
  await fill(store, 520);
  inclusion = (await store.owner('prove', '2')).json;
  consistency = (await store.owner('prove', '--since', tempFile(early))).json;
});

test('anyone can check them with no keystore, and a proof shows one entry only', async () => {
  for (const document of [early, early.replaceAll('\n', '\r\n'), inclusion, consistency]) {
    expect((await cli('mage', ['verify', tempFile(document), '--signer', DID])).exitCode).toBe(0);
    expect(verifyDocument({ value: document }, { signer: 'ab'.repeat(32) }).ok).toBe(false);
  }
  expect(store.records.map(({ sig }) => JSON.stringify(inclusion).includes(sig))).toEqual([false, true, false]);
});

test('entries and sizes on either side of a block can be proved', async () => {
  const call = swordsmanOf(store);
  for (const seq of [1, 255, 256, 257, 512, 513, 523]) {
    expect(verifyInclusion((await call('ledger_checkpoint', { seq })).proof).entry.seq).toBe(seq);
  }
  for (const seq of [0, 524]) expect((await call('ledger_checkpoint', { seq })).code).toBe('no_such_entry');
});

test('a proof counts only for the very record or checkpoint that it is about', async () => {
  const mage = await serve('mage');
  const check = async (record, proof) => (await mage.ok('record_verify', { record, proof })).ok;
  expect(await check(store.records[1], inclusion)).toBe(true);
  expect(await check(store.records[0], inclusion)).toBe(false);
  expect(await check(early, consistency)).toBe(true);
  expect(await check(consistency.checkpoint, consistency)).toBe(false);
  expect(await check(store.records[1], consistency)).toBe(false);
});

test('a changed proof or checkpoint fails', () => {
  const [, size, root] = early.split('\n');
  for (const change of [
    { seq: 3 },
    { entry: store.lines()[2] },
    { hashes: inclusion.hashes.slice(1) },
    { checkpoint: early },
  ]) {
    expect(verifyInclusion({ ...inclusion, ...change }).ok).toBe(false);
  }
  expect(verifyConsistency({ ...consistency, since: consistency.checkpoint, checkpoint: early }).ok).toBe(false);
  for (const note of [
    early.replace(`\n${size}\n`, '\n4\n'),
    early.replace(root, inclusion.hashes[0]),
    early.split('—')[0],
  ]) {
    expect(verifyCheckpoint(note).ok).toBe(false);
  }
});

test("a witness's signature on a checkpoint is passed over, and is not enough", () => {
  const witness = `— witness.example ${Buffer.alloc(76).toString('base64')}\n`;
  expect(verifyCheckpoint(early + witness).ok).toBe(true);
  expect(verifyCheckpoint(early.split('—')[0] + witness).ok).toBe(false);
});

test('no signed thing passes for another', () => {
  const entry = JSON.parse(store.lines()[0]);
  const formats = [
    [store.records[0], verifyKeyRecord],
    [testCard(), verifyCard],
    [early, verifyCheckpoint],
    [inclusion, verifyInclusion],
    [consistency, verifyConsistency],
    [entry],
    [{ ...store.records[0], sig: entry.sig }],
  ];
  for (const [value, own] of formats) {
    for (const [, verify] of formats.slice(0, 5)) expect(verify(value).ok).toBe(verify === own);
  }
});

test('a restored backup shows against a checkpoint, even after it has grown again', async () => {
  const [live, backup] = [await signedStore(2), await emptyHome()];
  fs.cpSync(live.home, backup.home, { recursive: true });
  await fill(live, 1);
  const { checkpoint } = await swordsmanOf(live)('ledger_checkpoint');
  expect((await verified(backup)).ok).toBe(true);
  for (const slug of ['market', 'harbour', 'market']) {
    expect((await verified(backup, checkpoint)).code).toBe('not_consistent');
    expect((await swordsmanOf(backup)('ledger_checkpoint', { since: checkpoint })).code).toBe('not_consistent');
    await swordsmanOf(backup)('key_sign', { walk: [slug] });
  }
});

test("another key's checkpoint is refused, and a repaired ledger signs under a new name", async () => {
  const other = await keystore({}, '02'.repeat(32));
  const origin = async () => (await other.owner('checkpoint')).stdout.split('\n')[0];
  expect((await other.owner('verify', '--json', '--checkpoint', tempFile(early))).json.code).toBe('bad_checkpoint');
  const before = await origin();
  fs.rmSync(other.files.ledger);
  await other.owner('repair');
  expect(await origin()).toMatch(new RegExp(`^${before}/[0-9a-f]{16}$`));
});
