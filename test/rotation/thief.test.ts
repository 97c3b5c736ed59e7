// All that a thief can make with a copy of the keystore, against a verifier who has the owner's newest history.
import fs from 'node:fs';
import { resolveDIDFromLog } from 'didwebvh-ts';
import { beforeAll, describe, expect, test } from 'vitest';
import { inspect } from '../../page/inspect.ts';
import { signatureHolds } from '../../shared/crypto.ts';
import { extendHistory, openHistory } from '../../shared/formats/keys/history.ts';
import { writeTlogProof } from '../../shared/formats/ledger/tlog-proof.ts';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { makeReport } from '../../swordsman/owner/report.ts';
import { DID, gateOf, keystore, swordsmanOf, verified } from '../support/keystore.ts';
import { cli, tempFile } from '../support/world.ts';
import { copyOf, evidence, giveRecovery, randomKey, rotate, seedKeyOf } from './support.ts';

const reportOf = async (store) =>
  JSON.parse(JSON.stringify(await makeReport(gateOf(store), { limit: 100, unlocked: true, walks: true })));
const proofOf = async ({ call }, seq) => (await call('ledger_checkpoint', { seq })).proof;

let [owner, thief, early, first, second, made] = [];
const check = (value, options = {}) =>
  verifyDocument({ value }, { signer: DID, keyHistory: second.history, ...options });
const outcome = (value, options = {}) => {
  const { code, standing } = check(value, options);
  return code ?? standing;
};

// The owner's first key ends at entry 4. The thief's copy parts from it after entry 3.
beforeAll(async () => {
  const store = await keystore();
  owner = { ...store, call: swordsmanOf(store) };
  await owner.call('key_sign', { walk: ['harbour'] });
  early = await copyOf(owner);
  first = await giveRecovery(owner);
  made = { before: await evidence(owner.call), kept: (await owner.call('ledger_checkpoint')).checkpoint };
  thief = await copyOf(owner);
  made.unseen = await evidence(owner.call);
  made.atEnd = (await owner.call('ledger_checkpoint')).checkpoint;
  second = await rotate(owner, first, true);
  made.after = await evidence(owner.call);
  made.forged = await evidence(thief.call);
  made.forgedProof = await proofOf(thief, 4);
  made.forgedReport = await reportOf(thief);
  for (let i = 0; i < 6; i++) await evidence(thief.call);
});

describe("the owner's", () => {
  test('new records verify under the first did', () => {
    expect(check(made.after)).toMatchObject({ standing: 'verified', identity: DID });
    expect(outcome(made.after, { keyHistory: undefined })).toBe('wrong_signer');
    const trust = { signers: [{ key: DID, name: 'laptop', keys: second.history }] };
    expect(verifyDocument({ value: made.after }, { trust }).signerName).toBe('laptop');
  });

  test('new records are shown under the did that was pinned, and the later key beside it', async () => {
    const flags = ['--signer', DID, '--keys', tempFile(second.history)];
    const { stdout } = await cli('mage', ['verify', tempFile(made.after), ...flags]);
    expect(stdout).toMatch(new RegExp(`${DID} \\(pinned by you\\)\n +later key +${check(made.after).signer}`));
  });

  test('old records verify only with a proof', async () => {
    const proof = await proofOf(owner, 3);
    expect(outcome(made.before)).toBe('stolen_key');
    expect(outcome(made.before, { proof })).toBe('verified');
    expect(outcome(made.before, { proof: writeTlogProof(proof) })).toBe('verified');
    expect(outcome(proof, { keyHistory: undefined })).toBe('verified');
  });

  test('old checkpoints verify at the very end, or with a proof across the change', async () => {
    const { proof, checkpoint } = await owner.call('ledger_checkpoint', { since: made.kept });
    expect(checkpoint.split('\n')[0]).toBe(made.kept.split('\n')[0]);
    expect([made.kept, made.atEnd, checkpoint].map((note) => outcome(note))).toEqual([
      'stolen_key',
      'verified',
      'verified',
    ]);
    expect(outcome(made.kept, { proof })).toBe('verified');
    expect((await verified(owner, made.kept)).ok).toBe(true);
  });

  test('report carries the history, and says that the reader gave none', async () => {
    const report = await reportOf(owner);
    expect(check(report, { proof: made.kept })).toMatchObject({ standing: 'verified', sinceSize: 3 });
    expect(check(report, { keyHistory: undefined }).notices.join()).toMatch(/came with it/);
    expect(outcome(report, { keyHistory: first.history })).toBe('verified');
  });

  test('chain of evidence runs across the change, and its new end vouches for its start', () => {
    expect(outcome([made.before, made.unseen, made.after])).toBe('partial');
    expect(outcome([made.before, made.unseen])).toBe('stolen_key');
    expect(outcome([made.before, made.forged, made.after])).toBe('broken_chain');
  });

  test('history is a did:webvh log', async () => {
    const verifier = {
      verify: async (signature, message, key) => signatureHolds(Buffer.from(key).toString('hex'), message, signature),
    };
    const { doc, meta } = await resolveDIDFromLog(second.history.log, { verifier });
    expect([meta.error, meta.versionId]).toEqual([undefined, second.history.log[1].versionId]);
    expect(doc.alsoKnownAs).toEqual([DID]);
  });
});

describe("the thief's", () => {
  test("record fails alone, with their own proof, and with the owner's proof of that entry", async () => {
    expect(outcome(made.forged)).toBe('stolen_key');
    expect(outcome(made.forged, { proof: made.forgedProof })).toBe('wrong_proof');
    expect(outcome(made.forged, { proof: await proofOf(owner, 4) })).toBe('wrong_proof');
  });

  test('record fails even if it finds its way into the ledger later', async () => {
    const later = await copyOf(owner);
    const kind = { name: 'test', lane: 'test' };
    const { seq } = await gateOf(later).transactAsOwner((tx) => tx.append(kind, { record: made.forged }));
    expect(outcome(made.forged, { proof: await proofOf(later, seq) })).toBe('wrong_proof');
  });

  test('checkpoints and proofs fail, of a ledger as long as the real one or longer', async () => {
    const longer = await thief.call('ledger_checkpoint', { since: made.kept });
    for (const value of [made.forgedProof, made.forgedProof.checkpoint, longer.checkpoint, longer.proof]) {
      expect(outcome(value)).toBe('stolen_key');
    }
  });

  test('report fails with the old history, with none, or with the new one', async () => {
    for (const keys of [first.history, undefined, second.history]) {
      const report = JSON.parse(JSON.stringify({ ...made.forgedReport, keys }));
      expect(outcome(report)).toBe('stolen_key');
    }
    expect(outcome(await reportOf(thief))).toBe('broken_chain');
  });

  test('entries are not drawn as the good start of a broken report', () => {
    const file = (value) => ({ name: 'file', bytes: Buffer.from(JSON.stringify(value)) });
    const report = { ...made.forgedReport, entries: [...made.forgedReport.entries, 'rubbish'] };
    const { verdict, goodStart } = inspect({ document: file(report), signer: DID, trust: [file(second.history)] });
    expect([verdict.code, goodStart]).toEqual(['broken_chain', []]);
  });

  test('keystore cannot name a recovery key, and a history begun afresh is told from the real one', async () => {
    await expect(giveRecovery(thief)).rejects.toMatchObject({ code: 'recovery_exists' });
    const theirs = await rotate(early, await giveRecovery(early), true);
    const report = await reportOf(early);
    for (const keyHistory of [first.history, second.history]) {
      expect(outcome(report, { keyHistory })).toBe('keys_differ');
      expect(outcome(theirs.history, { keyHistory })).toBe('keys_differ');
    }
    expect(outcome(await evidence(early.call))).toBe('wrong_signer');
  });

  test('signing key, old or new, cannot sign an entry of the history', () => {
    const { keys } = openHistory(second.history);
    for (const updater of [seedKeyOf(thief), seedKeyOf(owner), randomKey()]) {
      const entry = { now: Date.now(), keys, commitment: first.commitment, updater, newest: seedKeyOf(owner) };
      expect(openHistory(extendHistory(first.history, entry)).fault.code).toBe('bad_signature');
    }
  });

  test("own history cannot list a stranger's key", async () => {
    const mine = await giveRecovery(await keystore({}, '07'.repeat(32)));
    const [old] = openHistory(mine.history).keys;
    const keys = [{ ...old, end: { size: 0, root: '0'.repeat(64) } }, { publicKeyHex: seedKeyOf(thief).publicKeyHex }];
    const entry = { now: Date.now(), keys, commitment: mine.commitment, updater: mine.key, newest: randomKey() };
    expect(openHistory(extendHistory(mine.history, entry)).fault.why).toMatch(/not accepted/);
    expect(() => check(made.after, { keyHistory: mine.history })).toThrow(/does not hold the pinned key/);
  });

  test('edits to the history are refused', () => {
    const [text, [one, two]] = [JSON.stringify(second.history), second.history.log];
    const edits = [text.replace(',"stolen":true', ''), text.replace('"size":4', '"size":40')].map((edit) =>
      JSON.parse(edit),
    );
    const cuts = [[two], [two, one], [one, one], [one, two, two]].map((log) => ({ ...second.history, log }));
    for (const keyHistory of [...edits, ...cuts, null]) {
      expect(() => check(made.forged, { keyHistory })).toThrow(expect.objectContaining({ code: 'bad_keys' }));
    }
  });

  test('record does pass a verifier who has only the shortened history', () => {
    expect(outcome(made.forged, { keyHistory: first.history })).toBe('verified');
  });

  test("ledger, put in the owner's keystore, is not signed on", async () => {
    for (const size of [3, 4, 8]) {
      const swapped = await copyOf(owner);
      fs.rmSync(swapped.files.derived, { recursive: true });
      swapped.setLines(thief.lines().slice(0, size));
      expect((await evidence(swapped.call)).code).toBe('ledger_damaged');
      expect((await verified(swapped)).code).toBe('ledger_damaged');
    }
  });

  test('keys open nothing that is sealed later', () => {
    const [ours, theirs, plain] = [gateOf(owner).dataKey(), gateOf(thief).dataKey(), Buffer.from('secret')];
    expect(theirs.decrypt(ours.encrypt(plain, 'a'), 'a')).toBeUndefined();
    expect(ours.decrypt(theirs.encrypt(plain, 'a'), 'a')).toEqual(plain);
    expect(ours.hash('name')).toBe(theirs.hash('name'));
    expect(() => seedKeyOf(thief).unseal(JSON.parse(owner.lines()[4]).sealed)).toThrow(/does not open/);
  });
});
