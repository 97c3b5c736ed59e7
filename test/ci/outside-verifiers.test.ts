// Our formats, read by implementations that are not ours.
import { hkdfSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { bech32 } from '@scure/base';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { DID, fill, keystore, SEED, signedStore, swordsmanOf } from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';

test("Go's sumdb accepts our checkpoints and both kinds of proof, and rejects them when changed", async () => {
  const tlog = path.join(tempDir(), 'tlog');
  const env = { GO111MODULE: 'off', GOPATH: '/usr/share/gocode', GOCACHE: tempDir(), GOFLAGS: '' };
  await execa('go', ['build', '-o', tlog, 'test/ci/tlog.go'], { env });

  const store = await signedStore(1);
  const earlier = [];
  for (const more of [2, 5, 248, 1, 300]) {
    earlier.push((await store.owner('checkpoint')).stdout);
    await fill(store, more);
  }
  const { checkpoint, verifierKey, size } = await swordsmanOf(store)('ledger_checkpoint');
  const check = async (proof) =>
    (await execa(tlog, [verifierKey], { input: JSON.stringify(proof), reject: false })).stdout;

  expect(await check({ checkpoint })).toBe('checkpoint');
  expect(await check({ checkpoint: checkpoint.replace(`\n${size}\n`, '\n1\n') })).toBe('');
  for (const seq of [1, 2, 256, 257, 400, size]) {
    const proof = (await store.owner('prove', String(seq))).json;
    expect([await check(proof), await check({ ...proof, entry: `${proof.entry} ` })]).toEqual(['inclusion', '']);
  }
  for (const since of earlier) {
    const proof = (await store.owner('prove', '--since', tempFile(since))).json;
    expect([await check(proof), await check({ ...proof, hashes: proof.hashes.slice(1) })]).toEqual(['consistency', '']);
  }
});

test('the stock age and gzip tools open a backup', async () => {
  const store = await signedStore(2);
  const [backup, plain] = ['backup.age', 'plain'].map((name) => path.join(tempDir(), name));
  await store.owner('export', backup, '--passphrase-file', tempFile('open sesame'));
  // age takes a passphrase only from a terminal, which `script` provides.
  await execa('script', ['-qec', `age -d -o ${plain} ${backup}`, '/dev/null'], { input: 'open sesame\n' });
  const opened = fs.readFileSync(plain);
  const files = (await execa('gunzip', { input: opened.subarray(opened.indexOf('\n') + 1) })).stdout;
  expect(files).toContain(`\n${store.lines().join('\n')}`);
});

test('the stock age tool opens a carrier, with the key derived as the manual says', async () => {
  const sender = swordsmanOf(await keystore({ sealRecipients: [DID] }, '02'.repeat(32)));
  const { vta } = await sender('key_sign', { walk: ['harbour'] });
  const { address } = await swordsmanOf(await keystore())('carrier_open');
  const carrier = await sender('carrier_seal', { to: address });

  const scalar = hkdfSync('sha256', Buffer.from(SEED, 'hex'), '', 'sovereign-suite.carrier-key/1', 32);
  const identity = tempFile(bech32.encodeFromBytes('AGE-SECRET-KEY-', new Uint8Array(scalar)).toUpperCase());
  const sigil = path.join(tempDir(), 'sigil.png');
  expect((await execa('age-keygen', ['-y', identity])).stdout).toBe(address.recipient);
  await execa('age', ['-d', '-i', identity, '-o', sigil, carrier.path]);
  expect((await cli('mage', ['verify', sigil, '--signer', vta.did, '--json'])).json).toMatchObject({
    ok: true,
    kappa: vta.kappa,
  });
});
