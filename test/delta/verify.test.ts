import { Canon, MockStore, NodeSigner } from '@uvrn/canon';
import { verifyReceipt as uvrnDelta, verifyMasterReceipt } from '@uvrn/core';
import { verifyAttestedEvidence } from '@uvrn/identity';
import { validateNetworkReceipt, verifyReceiptFull } from '@uvrn/receipt';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { networkHash } from '../../shared/formats/delta/network.ts';
import { verifyInclusion, verifyReceipt } from '../../shared/formats/verifiers.ts';
import { DID, hashOf } from '../support/keystore.ts';
import { cli, tempFile } from '../support/world.ts';
import { claim, owner, PUBLIC_KEY_BASE64 as publicKey } from './support.ts';

const STRANGER = '3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c';

const me = await owner();
const committed = await me.canonize();
const signed = await me.sign(
  claim(80, 60, { claim: 'Café “prices” 上昇 😀', claimId: 'café', topic: 'Weather/Rain/NYC' }),
);
const receipts = {
  network: signed.networkReceipt,
  canon: committed.receipt,
  master: signed.masterReceipt,
  delta: signed.masterReceipt.base,
};

describe("UVRN's own verifiers", () => {
  const canonHolds = (receipt) => new Canon({ stores: [new MockStore()], signer: new NodeSigner() }).verify(receipt);

  it('accept each kind of receipt', async () => {
    const { network, canon, master, delta } = receipts;
    expect(uvrnDelta(delta).verified).toBe(true);
    expect(verifyMasterReceipt(master).verified).toBe(true);
    expect(validateNetworkReceipt(network).valid).toBe(true);
    expect(verifyReceiptFull(network, { publicKey: signed.signerPublicKey }).verified).toBe(true);
    const { receiptHash, schemaVersion, signature } = network;
    expect(verifyAttestedEvidence({ receiptHash, schemaVersion, signature, publicKey })).toBe(true);
    expect(await canonHolds(canon)).toBe(true);
  });

  it("find the Mage's receipt whole, and unsigned", async () => {
    const { networkReceipt } = await me.mage.ok('delta_score_claim', { claim: 'c' });
    expect(verifyReceiptFull(networkReceipt, { publicKey })).toMatchObject({ integrityOk: true, verified: false });
  });

  it('reject a changed score tag, even under a new hash', async () => {
    const { network, canon } = receipts;
    const raised = { ...network, tags: network.tags.with(0, 'vscore:100') };
    for (const receipt of [raised, { ...raised, receiptHash: networkHash(raised) }]) {
      expect(verifyReceiptFull(receipt, { publicKey }).verified).toBe(false);
      expect(verifyReceipt(receipt).ok).toBe(false);
    }
    expect(await canonHolds({ ...canon, tags: canon.tags.with(3, '#vscore-100') })).toBe(false);
  });
});

const pathsIn = (value) =>
  value === null || typeof value !== 'object'
    ? []
    : Object.keys(value).flatMap((name) => [[name], ...pathsIn(value[name]).map((rest) => [name, ...rest])]);

it.each(['network', 'canon', 'master', 'delta'])('a change to any hashed member of a %s receipt fails', (kind) => {
  const receipt = receipts[kind];
  expect(verifyReceipt(receipt).ok).toBe(true);
  // Only the network receipt around a master receipt hashes its finding and sources.
  for (const path of pathsIn(receipt).filter(([name]) => !['storage_proofs', 'finding', 'sources'].includes(name))) {
    fc.assert(
      fc.property(fc.option(fc.jsonValue(), { nil: undefined }), (value) => {
        const copy = structuredClone(receipt);
        path.slice(0, -1).reduce((parent, name) => parent[name], copy)[path.at(-1)] = value;
        fc.pre(JSON.stringify(copy) !== JSON.stringify(receipt));
        expect(verifyReceipt(JSON.parse(JSON.stringify(copy))).ok, path.join('.')).toBe(false);
      }),
      { numRuns: 8 },
    );
  }
});

it("an unsigned member of a receipt cannot make a saved result's claim pass for a true copy", () => {
  const networkReceipt = { ...receipts.network, drift_receipt: { claim_text: 'forged' } };
  expect(verifyReceipt({ claim: 'forged', networkReceipt }).unsigned).toContain('claim');
});

it("a receipt that names no key is not said to be the pinned signer's, or changed", () => {
  const signature = { ...receipts.network.signature, publicKeyRef: 'some-label' };
  expect(verifyReceipt({ ...receipts.network, signature }, { signer: STRANGER })).toMatchObject({
    code: 'bad_signature',
    signer: null,
    why: expect.stringContaining("another signer's"),
  });
});

it('half a surrogate pair in an entry does not pass for the U+FFFD that was signed', async () => {
  const { ledgerLength: seq } = await me.sign(claim(80, 60, { claim: 'Caf\ufffd', claimId: 'lossy' }));
  const { proof } = await me.swordsman.ok('ledger_checkpoint', { seq });
  const halved = { ...proof, entry: proof.entry.replace('\ufffd', '\ud800') };
  expect([verifyInclusion(proof).ok, verifyInclusion(halved).ok]).toEqual([true, false]);
});

describe('delta_verify_receipt', () => {
  const verified = async (receipt, key) =>
    (await me.mage.ok('delta_verify_receipt', { receipt, publicKey: key })).verified;

  it.each([
    ['network', [false, true, false, false]],
    ['canon', [true, true, false, false]],
    ['master', [true, false, false, false]],
    ['delta', [true, false, false, false]],
  ])('judges a %s receipt with no key, the right one, a wrong one and an empty one', async (kind, expected) => {
    const keys = [undefined, publicKey, STRANGER, ''];
    expect(await Promise.all(keys.map((key) => verified(receipts[kind], key)))).toEqual(expected);
  });

  it('checks nothing if it is given a key history, which it would not heed', async () => {
    const keys = (await me.owner('keys', '--json')).json;
    const reply = await me.mage.ok('delta_verify_receipt', { receipt: receipts.network, publicKey, keys });
    expect(reply).toMatchObject({
      verified: false,
      code: 'bad_input',
      error: expect.stringContaining('record_verify'),
    });
  });

  it('lets no signed document pass for a receipt, nor one kind for another', async () => {
    const { vta } = await me.swordsman.ok('key_sign', { walk: ['harbour'] });
    const { network, canon } = receipts;
    for (const receipt of [
      vta,
      { ...vta, hash: hashOf(vta).slice(7) },
      { ...canon, signature: network.signature.sig },
      { ...network, signature: { ...network.signature, sig: canon.signature } },
    ]) {
      expect(await verified(receipt, publicKey)).toBe(false);
    }
    expect(await verified({ ...vta, hash: hashOf(vta).slice(7) })).toBe(false);
    for (const receipt of [network, canon]) expect((await me.mage.ok('key_verify', { vta: receipt })).ok).toBe(false);
  });
});

describe('mage verify', () => {
  const verify = async (content, ...flags) =>
    (await cli('mage', ['verify', tempFile(content), '--json', ...flags])).json;

  it('takes every kind, and says who signed and whether they were pinned', async () => {
    for (const kind of ['network', 'canon']) {
      expect(await verify(receipts[kind])).toMatchObject({
        ok: true,
        kind: `${kind}-receipt`,
        signer: DID,
        pinned: false,
      });
    }
    for (const kind of ['master', 'delta']) {
      const proves = expect.stringContaining('Only its hashes');
      expect(await verify(receipts[kind])).toMatchObject({ ok: true, kind: `${kind}-receipt`, signer: null, proves });
      expect((await verify(receipts[kind], '--signer', DID)).ok).toBe(false);
    }
  });

  it('prints plain labels for people, and leaves out what the verdict implies', async () => {
    const { stdout } = await cli('sovereign', ['verify', tempFile(receipts.network), '--signer', DID]);
    expect(stdout).toMatch(new RegExp(`^ +score +${signed.v_score}$`, 'm'));
    expect(stdout).toMatch(/^ +claim id +café$/m);
    expect(stdout).not.toMatch(/^ +([a-z]+[A-Z]|hashes|signature)/m);
  });

  it('takes saved results and files of the store, and reports the signed score', async () => {
    const saved = `\uFEFF${JSON.stringify(signed, null, 2).replaceAll('\n', '\r\n')}`;
    expect(await verify(saved, '--signer', DID)).toMatchObject({ ok: true, pinned: true, vScore: signed.v_score });
    expect(await verify(committed)).toMatchObject({ ok: true, claimId: 'wall' });
    expect((await me.mage.ok('record_verify', { record: signed.path, signer: DID })).ok).toBe(true);
    expect((await verify({ ...signed, v_score: 100 })).why).toContain('v_score');
    const unsigned = await me.mage.ok('delta_score_claim', claim(80));
    expect(await verify(unsigned)).toMatchObject({ ok: false, hashesOk: true, signed: false });
  });

  it("checks a ledger proof against a saved result's receipt", async () => {
    const { proof } = await me.swordsman.ok('ledger_checkpoint', { seq: signed.ledgerLength });
    const holdsFor = async (record) => (await me.mage.ok('record_verify', { record, proof })).ok;
    expect([await holdsFor(signed), await holdsFor(committed)]).toEqual([true, false]);
  });
});
