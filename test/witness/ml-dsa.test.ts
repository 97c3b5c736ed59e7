import { expect, test } from 'vitest';
import { cosignatureIn, parseVerifierKey } from '../../shared/formats/ledger/cosignature.ts';
import { parseWitnessPolicy } from '../../shared/formats/ledger/witness-policy.ts';
import { verifyReport } from '../../shared/formats/verifiers.ts';
import { makeReport } from '../../swordsman/owner/report.ts';
import { DID, gateOf } from '../support/keystore.ts';
import { laptop, mlDsaCosigner, standIn } from './support.ts';

const signer = mlDsaCosigner('pq.example');

test('a witness that cosigns with ML-DSA-44 is added, and meets a policy', async () => {
  const [store, server] = [await laptop(), await standIn('pq.example', signer)];
  await store.sign();
  expect((await store.witness('add', 'pq', server.url, '--key', signer.key)).exitCode).toBe(0);
  const report = await makeReport(gateOf(store), { limit: 10, unlocked: true });
  const witnesses = parseWitnessPolicy(`witness pq ${signer.key}\nquorum pq\n`);
  expect(verifyReport(report, { signer: DID, trust: { witnesses } })).toMatchObject({
    standing: 'verified',
    witnessed: { by: ['pq'] },
  });
});

test('its cosignature covers the origin, the size and the root, and needs a time', () => {
  const lines = ['log.example', '7', Buffer.alloc(32, 1).toString('base64')];
  const body = `${lines.join('\n')}\n\n`;
  const timeIn = (note) => cosignatureIn(note, parseVerifierKey(signer.key))?.at;
  const line = signer.cosign(body, 1000);
  expect(timeIn(body + line)).toBe(1_000_000);
  for (const [i, other] of ['log.example/2', '8', Buffer.alloc(32, 2).toString('base64')].entries()) {
    expect(timeIn(`${lines.with(i, other).join('\n')}\n\n${line}`)).toBeUndefined();
  }
  expect(timeIn(body + signer.cosign(body, 0))).toBeUndefined();
  expect(timeIn(`${body}${line.slice(0, -9)}\n`)).toBeUndefined();
});
