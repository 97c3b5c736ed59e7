// What the first release stored must open in every later one. Never write this fixture again: add another beside it.
// Its seed is 32 bytes of 0x01, and its backup's passphrase is "fixture".
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { emptyHome } from '../support/keystore.ts';
import { cli, serve, tempDir, tempFile } from '../support/world.ts';

const FIXTURE = path.resolve('test/fixtures/home-1');
const { did, entries, canonId, commitment } = JSON.parse(fs.readFileSync(`${FIXTURE}/expected.json`, 'utf8'));

test('its keystore, ledger, public store, bake and sigil open, and signing carries on', async () => {
  const home = tempDir();
  fs.cpSync(FIXTURE, home, { recursive: true });
  fs.chmodSync(`${home}/swordsman`, 0o700);
  fs.chmodSync(`${home}/swordsman/identity.json`, 0o600);
  const env = { AGENTPRIVACY_HOME: home, AGENTPRIVACY_GUIDE_SITE: `${home}/bake` };

  const mage = await serve('mage', env);
  expect((await mage.ok('delta_canon_get', { canonId })).receipt.claim_id).toBe('harbour');
  expect((await mage.ok('guide_search', { query: 'boats' })).steps[0].slug).toBe('harbour');
  expect((await mage.ok('key_verify', { vta: `${home}/sigil.png`, signer: did })).ok).toBe(true);

  const { vta, ledgerLength } = await (await serve('swordsman', env)).ok('key_sign', { walk: ['harbour'] });
  expect([vta.walks, vta.vrcs, ledgerLength]).toEqual([3, [commitment], entries + 1]);
  expect((await cli('swordsman', ['verify', '--checkpoint', `${home}/checkpoint.txt`], env)).exitCode).toBe(0);
});

test('its backup restores', async () => {
  const { owner } = await emptyHome();
  const { json } = await owner('restore', `${FIXTURE}/backup.age`, '--json', '--passphrase-file', tempFile('fixture'));
  expect(json).toMatchObject({ did, ledgerLength: entries });
});
