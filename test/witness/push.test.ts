import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { RESTORE, raiseAlarm, readWitnesses } from '../../shared/host/witness-files.ts';
import { giveRecovery, rotate } from '../rotation/support.ts';
import { emptyHome, swordsmanOf } from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';
import { cosigner, laptop, serverScenes, standIn, verifierKeyOf, witnessScenes } from './support.ts';

describe('with a server', () => void serverScenes(standIn));
describe('with a folder', () => void witnessScenes(async () => ({ where: tempDir() })));

async function withStandIn() {
  const [store, server] = [await laptop(), await standIn()];
  await store.sign();
  await store.witness('add', 'w', server.url, '--key', server.key);
  return { store, server };
}

test("a witness's bad reply is a notice: it stops nothing, and the last cosignature is kept", async () => {
  const { store, server } = await withStandIn();
  const [{ last }] = readWitnesses(store.files.folder);
  await store.sign('market');
  const { checkpoint } = (await store.owner('checkpoint', '--json')).json;
  const replies = [
    [[200, cosigner('witness.example').cosign(checkpoint)], /no good cosignature/],
    [[200, 'x'.repeat(100_000)], /too long/],
    [[404, ''], /Give its operator the origin sovereign-suite/],
    [[409, '\x1b[2J'], /HTTP 409/],
    [[409, '1\n'], /kept naming/],
    [[422, ''], /not a working witness/],
  ];
  for (const [reply, notice] of replies) {
    server.reply = reply;
    expect(await store.push()).toMatchObject({
      ok: false,
      alarms: [],
      witnesses: [{ notice: expect.stringMatching(notice) }],
    });
  }
  expect(readWitnesses(store.files.folder)[0].last).toEqual(last);
  expect((await store.owner('status', '--json')).json).toMatchObject({
    ok: true,
    witnesses: [{ notice: expect.any(String) }],
  });
  expect(await store.sign()).toHaveProperty('vta');
});

test('a server that answers 422 to everything is not added, and stops nothing', async () => {
  const [store, server] = [await laptop(), await standIn()];
  await store.sign();
  server.reply = [422, ''];
  expect((await store.witness('add', 'w', server.url, '--key', server.key, '--json')).json.code).toBe('bad_witness');
  expect(readWitnesses(store.files.folder)).toEqual([]);
  expect(await store.sign('market')).toHaveProperty('vta');
});

test('removing a witness ends its alarm', async () => {
  const { store, server } = await withStandIn();
  server.reply = [409, '99\n'];
  await store.push();
  expect((await cli('sovereign', ['doctor', '--json'], store.env)).stdout).toMatch(/rolled back.*witness remove w/);
  await store.witness('remove', 'W');
  expect(await store.sign()).toHaveProperty('vta');
});

test('what cannot be a witness is refused, and nothing is stored', async () => {
  const store = await laptop();
  const { key } = cosigner('w.example');
  const wrong = [
    ['w', 'http://w.example', '--key', key],
    ['w', 'https://w.example', '--key', key.replace('w.example', 'v.example')],
    ['w', 'https://w.example', '--key', verifierKeyOf('w', 6, Buffer.alloc(1311)).key],
    ['../w', tempDir()],
    ['w', `${tempDir()}/unmounted`],
  ];
  for (const { exitCode } of await Promise.all(wrong.map((args) => store.witness('add', ...args))))
    expect(exitCode).toBe(2);
  expect(readWitnesses(store.files.folder)).toEqual([]);
});

test('a kept checkpoint that no longer matches stops signing, until the later ledger is back', async () => {
  const first = await laptop();
  await first.sign();
  const second = await laptop(first);
  await first.sign('market');
  const kept = tempFile((await first.owner('checkpoint')).stdout);
  expect((await second.owner('verify', '--checkpoint', kept)).exitCode).toBe(1);
  expect((await second.sign()).code).toBe('history_alarm');
  // This copy's own checkpoint always matches, however long it has grown.
  for (const _ of [1, 2]) await second.owner('salt');
  await second.owner('verify', '--checkpoint', tempFile((await second.owner('checkpoint')).stdout));
  expect((await second.sign()).code).toBe('history_alarm');
  fs.rmSync(second.files.derived, { recursive: true });
  fs.copyFileSync(first.files.ledger, second.files.ledger);
  expect((await second.owner('verify', '--checkpoint', kept)).exitCode).toBe(0);
  expect(await second.sign()).toHaveProperty('vta');
});

test('a restored copy signs only once a witness has found it whole', async () => {
  const { store } = await withStandIn();
  const [backup, secret] = [`${tempDir()}/backup.age`, ['--passphrase-file', tempFile('a long enough passphrase')]];
  await store.owner('export', backup, ...secret);
  async function restored() {
    const home = await emptyHome();
    expect((await home.owner('restore', backup, ...secret)).stdout).toMatch(/This is a move/);
    const sign = () => swordsmanOf(home)('key_sign', { walk: ['market'] });
    expect((await sign()).code).toBe('history_alarm');
    return { sign, push: async () => (await cli('sovereign', ['witness', 'push', '--json'], home.env)).json };
  }
  const moved = await restored();
  expect((await moved.push()).ok).toBe(true);
  expect(await moved.sign()).toHaveProperty('vta');
  await moved.push();

  const late = await restored();
  expect((await late.push()).alarms).toContainEqual(expect.objectContaining({ code: 'rollback' }));
  expect((await late.sign()).refused).toMatch(/rolled back/);
});

test('a push that runs by itself ends no alarm, whatever the witness now says', async () => {
  const { store, server } = await withStandIn();
  server.reply = [409, '99\n'];
  await store.push();
  server.reply = undefined;
  await store.witness('push', '--unattended');
  expect((await store.sign()).code).toBe('history_alarm');
  expect((await store.push()).ok).toBe(true);
});

describe('a restored copy stays unchecked', () => {
  async function restoredCopy(store) {
    const copy = await laptop(store);
    const { origin } = await store.push();
    raiseAlarm(copy.files.folder, { source: RESTORE, code: 'unchecked', why: 'Restored.', origin });
    return copy;
  }
  async function withFolder() {
    const [store, folder] = [await laptop(), tempDir()];
    await store.sign();
    await store.witness('add', 'f', folder);
    return { store, folder };
  }
  async function expectUnchecked(copy, notice) {
    expect(await copy.push()).toMatchObject({
      alarms: [{ code: 'unchecked' }],
      witnesses: expect.arrayContaining([expect.objectContaining({ notice: expect.stringMatching(notice) })]),
    });
  }

  test('while one witness is down, though another that knows nothing takes it', async () => {
    const { store, server } = await withStandIn();
    const copy = await restoredCopy(store);
    server.reply = [503, ''];
    await copy.witness('add', 'new', tempDir());
    await expectUnchecked(copy, /HTTP 503/);
  });

  test('while its folder has yet to be synced', async () => {
    const { store, folder } = await withFolder();
    const copy = await restoredCopy(store);
    fs.rmSync(`${folder}/${fs.readdirSync(folder)[0]}`, { recursive: true });
    await expectUnchecked(copy, /holds none/);
  });

  test('if the later copy went on under a key that it never knew', async () => {
    const { store } = await withFolder();
    const copy = await restoredCopy(store);
    await rotate(store, await giveRecovery(store));
    await store.push();
    await expectUnchecked(copy, /key that this keystore does not know/);
  });
});

test('an agent may list the witnesses, but not change them or end their alarms', async () => {
  const call = swordsmanOf(await laptop());
  async function verdictOn(words) {
    const made = { tool: 'Bash', arguments: { command: `sovereign witness ${words}` }, caller: { agent_id: 'a' } };
    return (await call('issue_evidence', made)).verdict;
  }
  for (const words of ['remove w', 'add w folder', 'push', '$ACT w']) expect(await verdictOn(words)).toBe('denied');
  expect(await verdictOn('list --json')).toBe('allowed');
});
