import fs from 'node:fs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { createSwordsman } from '../../swordsman/index.ts';
import { giveRecovery, rotate } from '../rotation/support.ts';
import { DID, jcs, keystore, signedByTestKey, swordsmanOf } from '../support/keystore.ts';
import { serve } from '../support/world.ts';
import { claim, owner, PUBLIC_KEY_BASE64, source } from './support.ts';

const MINUTE = 60_000;
const inMinutes = (minutes) => new Date(Date.now() + minutes * MINUTE).toISOString();

afterEach(() => vi.useRealTimers());

describe('receipt_sign', () => {
  it('signs what it derives, and nothing that the caller says of the score', async () => {
    const me = await owner();
    const scored = await me.mage.ok('delta_score_claim', claim(80, 60));
    const signed = await me.sign({ ...claim(80, 60), asOf: scored.asOf, v_score: 100, tags: ['vscore:100'] });
    const { signature, ...unsigned } = signed.networkReceipt;
    expect(unsigned).toEqual(scored.networkReceipt);
    const { receiptHash, schemaVersion } = unsigned;
    const text = jcs({
      publicKeyRef: DID,
      receiptHash,
      schemaVersion,
      sigVersion: 'uvrn-sig-1',
      signedAt: signature.signedAt,
    });
    expect(signedByTestKey(text, Buffer.from(signature.sig, 'base64'))).toBe(true);
    expect(signed.humanView.provenance).toEqual({ hash: receiptHash, signed: true, signerRef: DID });
    expect((await me.owner('log', '--kind', 'receipt')).stdout).toContain('"The wall is rebuilt"');
    expect((await me.owner('verify')).exitCode).toBe(0);
  });

  it('gives the key that signed a stored receipt, if it is asked for again after a rotation', async () => {
    const store = await keystore();
    const call = swordsmanOf(store);
    const { ledgerLength } = await call('receipt_sign', claim(70));
    await rotate(store, await giveRecovery(store));
    expect(await call('receipt_sign', claim(70))).toMatchObject({ ledgerLength, signerPublicKey: PUBLIC_KEY_BASE64 });
  });

  it('refuses mock, misdated and oversized evidence, and records none of it', async () => {
    const me = await owner();
    const many = (length, more) => Array.from({ length }, (_, i) => source('s', { evidenceScore: i % 100, ...more }));
    for (const [change, code] of [
      [{ sources: undefined }, 'VALIDATION_ERROR'],
      [{ sources: [] }, 'VALIDATION_ERROR'],
      [{ sources: many(3, { url: 'mock://source-a/wall' }) }, 'VALIDATION_ERROR'],
      [{ sources: [source('a'), source('b')] }, 'EXECUTION_ERROR'],
      [{ asOf: inMinutes(-6) }, 'stale_request'],
      [{ asOf: inMinutes(7) }, 'stale_request'],
      [{ claim: 'x'.repeat(4001) }, 'too_large'],
      [{ claimId: 'x'.repeat(501) }, 'too_large'],
      [{ topic: 'x'.repeat(501) }, 'too_large'],
      [{ sources: many(1001) }, 'too_large'],
      [{ sources: many(3, { title: 'x'.repeat(1001) }) }, 'too_large'],
      [{ sources: many(3, { url: 'x'.repeat(4001) }) }, 'too_large'],
      [{ sources: many(1000, { title: 'x'.repeat(1000) }) }, 'too_large'],
    ]) {
      expect((await me.swordsman.fails('receipt_sign', claim(80, 80, change))).code).toBe(code);
    }
    expect(me.lines()).toEqual([]);
    const { networkReceipt } = await me.sign(claim(0, 0, { sources: many(1000, { title: 'x'.repeat(400) }) }));
    expect(await me.resource(`receipts/${networkReceipt.receiptHash}`)).toEqual(networkReceipt);
  });

  it('shares its rate limit with canon, but not with keys, and answers retries past it', async () => {
    const me = await owner({ maxReceiptsPerMinute: 3 });
    const [first] = [await me.sign(claim(70)), await me.sign(claim(71)), await me.sign(claim(72))];
    expect(await me.swordsman.fails('receipt_sign', claim(73))).toMatchObject({
      code: 'rate_limited',
      refused: expect.any(String),
    });
    expect((await me.swordsman.fails('canon_commit', { claimId: 'wall' })).code).toBe('rate_limited');
    expect(await me.sign(claim(70))).toEqual(first);
    await me.swordsman.ok('key_sign', { walk: ['harbour'] });
  });

  it('repeats a dated request for ever, and an undated one for five minutes', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const swordsman = createSwordsman({ env: (await keystore()).env });
    const sign = async (input) => (await swordsman.call('receipt_sign', input)).body;
    const dated = claim(70, 70, { asOf: inMinutes(0) });
    const [first, undated] = [await sign(dated), await sign(claim(71))];
    vi.setSystemTime(Date.now() + 4 * MINUTE);
    expect(await sign(claim(71))).toEqual(undated);
    vi.setSystemTime(Date.now() + 2 * MINUTE);
    expect(await sign(dated)).toEqual(first);
    expect(await sign(claim(71, 71, { asOf: undated.asOf }))).toEqual(undated);
    expect((await sign(claim(71))).ledgerLength).toBe(3);
  });

  it('signs once when two Swordsmen get the same request', async () => {
    const me = await owner();
    const twin = await serve('swordsman', me.env);
    const [a, b] = await Promise.all([me.sign(claim(70)), twin.ok('receipt_sign', claim(70))]);
    expect([a, me.lines().length]).toEqual([b, 1]);
  });
});

describe('canon_commit', () => {
  it('needs three good runs in a row, with one text and different sources', async () => {
    const me = await owner();
    const qualifiesAfter = async (claimId, ...runs) => {
      for (const run of runs) await me.sign({ ...run, claimId });
      const { result } = await me.mage.ok('delta_canon_qualify', { claimId, snapshot: { vScore: 99 } });
      const { body } = await me.swordsman.call('canon_commit', { claimId });
      expect(body.code).toBe(result.qualifies ? undefined : 'not_qualified');
      return result.qualifies;
    };
    const again = (minutes) => claim(70, 70, { asOf: inMinutes(minutes) });
    expect(await qualifiesAfter('none')).toBe(false);
    expect(await qualifiesAfter('same sources', again(0), again(-1), claim(71), again(-2))).toBe(false);
    expect(await qualifiesAfter('reworded', claim(70), claim(71), claim(72, 72, { claim: 'I agree to pay' }))).toBe(
      false,
    );
    expect(await qualifiesAfter('broken', claim(70), claim(71), claim(80, 60), claim(72), claim(73))).toBe(false);
    expect(await qualifiesAfter('broken', claim(74))).toBe(true);
    expect(
      (await me.mage.ok('delta_canon_qualify', { claimId: 'broken', snapshot: { vScore: 84.9 } })).result.qualifies,
    ).toBe(false);
    expect(await qualifiesAfter('broken', claim(80, 50))).toBe(false);
  });

  it('returns the stored receipt until there is a later run, whatever becomes of the store', async () => {
    const me = await owner();
    const first = await me.canonize();
    for (const folder of [me.folder, me.files.derived]) fs.rmSync(folder, { recursive: true });
    expect(await me.swordsman.ok('canon_commit', { claimId: 'wall' })).toEqual(first);
    const { networkReceipt } = await me.sign(claim(73));
    const { receipt } = await me.swordsman.ok('canon_commit', { claimId: 'wall' });
    expect(receipt).toMatchObject({ canon_seq: 2, replay_id: 'replay_wall_2', receipt_id: networkReceipt.receiptHash });
  });
});
