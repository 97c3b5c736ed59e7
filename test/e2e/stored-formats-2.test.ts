// The formats that came after the first release: the account, policy changes, key histories, witnesses and citations.
// Never write this fixture again: add another beside it. Its first seed is 32 bytes of 0x02.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { emptyHome, swordsmanOf } from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';

const FIXTURE = path.resolve('test/fixtures/home-2');
const { did, entries } = JSON.parse(fs.readFileSync(`${FIXTURE}/expected.json`, 'utf8'));
const secret = () => ['--json', '--passphrase-file', tempFile('fixture passphrase')];

const RECORDED = [
  ['echo before', 'allowed', 'ran'],
  ['echo after', 'allowed', 'ran'],
  ['git reset --hard', 'denied', null],
];
/** Denied for want of a verdict. It is noted in the home, and so is in no backup. */
const UNCHECKED = [undefined, 'denied', null];

async function accountOf(owner) {
  const { calls } = (await owner('calls', '--session', 'kept', '--json')).json;
  return calls.map((call) => [call.arguments?.command, call.decision, call.outcome]);
}

test('its keystore opens whole, signs on, and can rotate again', async () => {
  const home = tempDir();
  fs.cpSync(FIXTURE, home, { recursive: true });
  fs.chmodSync(`${home}/swordsman`, 0o700);
  fs.chmodSync(`${home}/swordsman/identity.json`, 0o600);
  const env = { AGENTPRIVACY_HOME: home, AGENTPRIVACY_GUIDE_SITE: `${home}/bake` };
  const owner = (...args) => cli('swordsman', args, env);

  expect((await owner('status', '--json')).json).toMatchObject({ ok: true, did, witnesses: [{ name: 'w' }] });
  expect(await accountOf(owner)).toEqual([...RECORDED, UNCHECKED]);
  expect((await owner('policy', 'log')).stdout).toContain('make deploy');
  expect((await owner('policy', 'check', `${home}/team-policy.json`)).exitCode).toBe(0);
  const rotation = ['--recovery', `${home}/next.recovery`, '--out', `${tempDir()}/later.recovery`];
  expect((await owner('rotate', ...rotation, ...secret())).exitCode).toBe(0);
  expect((await swordsmanOf({ env })('key_sign', { walk: ['market'] })).vta.walks).toBe(2);
  expect((await owner('verify')).exitCode).toBe(0);
});

test.each([
  // Its key has since been retired, and no proof comes with it.
  ['citation.json', ['--bake', `${FIXTURE}/bake`], { standing: 'partial', quotes: [{ today: 'unchanged' }] }],
  ['session.json', [], { kind: 'session-report' }],
  ['keys.json', [], { kind: 'key-history' }],
  ['entry.tlog-proof', ['--witnesses', `${FIXTURE}/witnesses.txt`], { witnessed: { by: ['w'] } }],
])('its %s verifies under its trust file', async (name, flags, facts) => {
  const { json } = await cli('mage', [
    'verify',
    `${FIXTURE}/${name}`,
    '--trust',
    `${FIXTURE}/trust.json`,
    '--json',
    ...flags,
  ]);
  expect(json).toMatchObject({ standing: 'verified', signerName: 'laptop', ...facts });
});

test('its backup restores, with the account', async () => {
  const { owner } = await emptyHome();
  expect((await owner('restore', `${FIXTURE}/backup.age`, ...secret())).json).toMatchObject({ ledgerLength: entries });
  expect(await accountOf(owner)).toEqual(RECORDED);
});
