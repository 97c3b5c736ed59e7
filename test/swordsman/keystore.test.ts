import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createMage } from '../../mage/index.ts';
import { DEFAULT_KEY } from '../../shared/formats/city/key.ts';
import { copyOf } from '../rotation/support.ts';
import {
  bareRecord,
  DID,
  emptyHome,
  gateOf,
  keystore,
  SEED,
  signedStore,
  stamped,
  swordsmanOf,
  testCard,
  verified,
} from '../support/keystore.ts';
import { cli, serve, tempDir, tempFile, tempTree } from '../support/world.ts';

const evolve = async ({ env }, key, slug) =>
  (await createMage({ env }).call('key_evolve', { key, walk: [slug] })).body.key;

describe('init', () => {
  test('imports a seed from standard input, with its card, into private files', async () => {
    const { env, files, owner } = await emptyHome();
    const args = ['init', '--seed', '-', '--card', tempFile(testCard())];
    const made = await cli('swordsman', args, env, { input: `\uFEFF ${SEED.toUpperCase()}\r\n` });
    const status = await owner('status', '--json');
    expect(status.json).toMatchObject({ ok: true, ledgerLength: 0, identity: { did: DID, card: testCard() } });
    expect([files.folder, files.identity].map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o700, 0o600]);
    expect(JSON.stringify([made.stdout, made.stderr, status.stdout]).toLowerCase()).not.toContain(SEED);
  });

  test.each([
    ['bad_seed', () => ['--seed', SEED.slice(1)]],
    ['bad_card', () => ['--card', tempFile(testCard())]],
    ['bad_card', () => ['--seed', SEED, '--card', tempFile({ ...testCard(), displayName: 'Other' })]],
    ['no_secret', () => ['--encrypt']],
  ])('makes nothing after %s', async (code, args) => {
    const { home, owner } = await emptyHome();
    const { exitCode, json, stdout } = await owner('init', '--json', ...args());
    expect([exitCode, json.code, fs.readdirSync(home)]).toEqual([1, code, []]);
    expect(stdout).not.toContain(SEED.slice(1));
  });

  test('of several at once, one makes the identity and none overwrites it', async () => {
    const { owner } = await emptyHome();
    const runs = await Promise.all([1, 2, 3, 4].map(() => owner('init', '--json')));
    expect(runs.map(({ json }) => json.code).sort()).toEqual([...Array(3).fill('identity_exists'), undefined]);
    expect((await owner('status', '--json')).json.identity).toEqual(runs.find(({ json }) => json.ok).json.identity);
  });

  test('a ledger that lost its identity takes back only its own seed', async () => {
    const { files, owner } = await signedStore(2);
    fs.rmSync(files.identity);
    expect((await owner('init', '--json')).json.code).toBe('ledger_exists');
    await owner('init', '--seed', SEED);
    expect((await owner('status', '--json')).json.ledgerLength).toBe(2);
  });
});

describe('the keystore is refused', () => {
  test.each([
    ['folder', 0o750],
    ['identity', 0o644],
  ])('if others can read its %s', async (name, mode) => {
    const store = await keystore();
    fs.chmodSync(store.files[name], mode);
    const { code, refused } = await swordsmanOf(store)('key_sign', { walk: ['harbour'] });
    expect([code, refused]).toEqual(['keystore_exposed', expect.stringContaining(`chmod 700 ${store.files.folder}`)]);
  });

  test.each([
    ['{"refuseUnbakedStep": false}', 'refuseUnbakedStep'],
    ['{"signOnlyOwnBearer": "false"}', 'signOnlyOwnBearer'],
    ['{"maxSignaturesPerMinute": -1}', 'maxSignaturesPerMinute'],
    ['{"note": "x",}', 'not valid JSON'],
    [undefined, 'missing'],
  ])('with the policy %s', async (text, cause) => {
    const store = await keystore();
    if (text) fs.writeFileSync(store.files.policy, text);
    else fs.rmSync(store.files.policy);
    const failure = await swordsmanOf(store)('key_sign', { walk: ['harbour'] });
    expect(failure).toEqual({ code: 'bad_policy', error: expect.stringContaining(cause) });
  });

  test("if the seed is not its public key's, without showing the seed", async () => {
    const store = await keystore();
    const other = SEED.replace('9d', '9e');
    fs.writeFileSync(store.files.identity, fs.readFileSync(store.files.identity, 'utf8').replace(SEED, other));
    const { json, stdout, exitCode } = await store.owner('status', '--json');
    expect([exitCode, json.code, stdout.includes(other)]).toEqual([1, 'bad_identity', false]);
  });
});

test('files that an editor saved again, with a BOM and CRLF, mean the same', async () => {
  const store = await signedStore(2);
  const { root } = await verified(store);
  for (const file of [store.files.identity, store.files.policy, store.files.ledger]) {
    fs.writeFileSync(file, `\uFEFF${fs.readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}\r\n`);
  }
  expect(await verified(store)).toMatchObject({ ok: true, root });
  expect((await swordsmanOf(store)('key_sign', { walk: ['market'] })).vta.walks).toBe(3);
  expect(await verified(store)).toMatchObject({ ok: true, entries: 3 });
});

describe('adopt', () => {
  test("signs an edited key as the owner's act, and the agent goes on from it", async () => {
    const store = await signedStore(1);
    const call = swordsmanOf(store);
    const edited = { ...(await call('key_head')).key, name: 'mine' };
    expect((await store.owner('adopt', tempFile(edited), '--json')).json.code).toBe('kappa_mismatch');
    const file = tempFile({ ...edited, kappa: undefined });
    expect((await store.owner('adopt', file, '--json')).json).toMatchObject({ outcome: 'signed', ledgerLength: 2 });
    expect((await store.owner('adopt', file, '--json')).json).toMatchObject({ outcome: 'unchanged', ledgerLength: 2 });
    expect(JSON.parse(store.lines()[1]).by).toBe('owner');
    expect((await call('key_sign', { walk: ['market'] })).vta).toMatchObject({
      prior: stamped(edited).kappa,
      walks: 2,
    });
  });

  test("refuses another bearer's key", async () => {
    const file = tempFile({ ...DEFAULT_KEY, identity: { publicKeyHex: 'ab'.repeat(32) } });
    expect((await (await keystore()).owner('adopt', file, '--json')).json.code).toBe('foreign_bearer');
  });
});

describe('a keystore of bare records', () => {
  async function older() {
    const store = await keystore();
    const first = await evolve(store, { ...DEFAULT_KEY, name: 'older' }, 'harbour');
    const head = await evolve(store, first, 'market');
    store.setLines([first, head].map((key) => JSON.stringify(bareRecord(key))));
    return { store, head, call: swordsmanOf(store) };
  }

  test('carries on from an evolution of its head, and its lines are then vouched for', async () => {
    const { store, head, call } = await older();
    const before = store.lines();
    expect((await call('key_sign', { key: head })).code).toBe('already_signed');
    expect((await call('key_sign', { key: await evolve(store, head, 'harbour') })).ledgerLength).toBe(3);
    expect((await call('key_sign', { walk: ['market'] })).vta.walks).toBe(4);
    expect(store.lines().slice(0, 2)).toEqual(before);
    store.setLines(store.lines().with(0, before[1]));
    expect((await verified(store)).ok).toBe(false);
  });

  test('names adopt when it cannot rebuild the head', async () => {
    const { store, head, call } = await older();
    const namesAdopt = expect.stringContaining('sovereign city adopt KEY');
    const edited = stamped({ ...(await evolve(store, head, 'harbour')), name: 'edited' });
    expect(await call('key_sign', { key: edited })).toMatchObject({ code: 'history_rewritten', refused: namesAdopt });
    expect(await call('key_sign', { walk: ['harbour'] })).toMatchObject({ code: 'head_unknown', refused: namesAdopt });
    expect((await store.owner('adopt', tempFile(head), '--json')).json).toMatchObject({
      outcome: 'supplied',
      vta: bareRecord(head),
    });
    fs.rmSync(store.files.derived, { recursive: true });
    expect((await call('key_sign', { walk: ['harbour'] })).vta.prior).toBe(head.kappa);
  });

  test('notices a record that was replayed or removed', async () => {
    const { store, head, call } = await older();
    const [first, second] = store.lines();
    const third = JSON.stringify(bareRecord(await evolve(store, head, 'harbour'), '2026-02-01T00:00:00.000Z'));
    store.setLines([first, third]);
    expect(await verified(store)).toMatchObject({ code: 'unchained', firstBad: 2 });
    store.setLines([first, second, third, first]);
    expect((await call('key_sign', { key: head })).code).toBe('ledger_damaged');
    expect((await store.owner('repair', '--json')).json).toMatchObject({
      ledgerHead: JSON.parse(third).kappa,
      repair: { dropped: 1 },
    });
  });

  test('does not go on from a forged record', async () => {
    const { store, head, call } = await older();
    store.setLines(store.lines().with(0, store.lines()[0].replace('"walks":1', '"walks":7')));
    expect((await call('key_sign', { key: await evolve(store, head, 'harbour') })).code).toBe('ledger_damaged');
  });
});

describe('a passphrase', () => {
  const PHRASE = 'café au lait';

  test('keeps the seed off the disk, locks stdio, and can be taken off', async () => {
    const store = await signedStore(1);
    const phrase = (args, input) => cli('swordsman', ['passphrase', '--json', ...args], store.env, { input });
    expect((await phrase([], `${PHRASE}\n`)).json.encrypted).toBe(true);
    expect(fs.readFileSync(store.files.identity, 'utf8')).not.toContain(SEED);

    const locked = await serve('swordsman', store.env);
    const refusal = await locked.fails('key_sign', { walk: ['harbour'] });
    expect(refusal).toEqual({ code: 'locked', refused: expect.stringContaining('serve --socket') });
    expect((await store.owner('status', '--json')).json).toMatchObject({ ok: true, ledgerLength: 1 });
    expect((await store.owner('verify')).exitCode).toBe(0);

    const file = tempFile(`\uFEFF${PHRASE.normalize('NFD')}\r\n`);
    const unlocked = await serve('swordsman', store.env, ['--passphrase-file', file]);
    expect((await unlocked.ok('key_sign', { walk: ['harbour'] })).ledgerLength).toBe(2);

    expect((await phrase(['--remove'], 'wrong\n')).json.code).toBe('bad_passphrase');
    expect((await phrase(['--remove', '--new-passphrase-file', file], `${PHRASE}\n`)).exitCode).toBe(2);
    await phrase(['--remove'], `${PHRASE}\n`);
    expect((await locked.ok('key_sign', { walk: ['harbour'] })).ledgerLength).toBe(3);
  });

  test('reaches a seed that is behind a link', async () => {
    const store = await signedStore(0);
    const elsewhere = path.join(tempDir(), 'identity.json');
    fs.renameSync(store.files.identity, elsewhere);
    fs.symlinkSync(elsewhere, store.files.identity);
    await cli('swordsman', ['passphrase'], store.env, { input: `${PHRASE}\n` });
    expect(fs.readFileSync(elsewhere, 'utf8')).not.toContain(SEED);
    expect(fs.lstatSync(store.files.identity).isSymbolicLink()).toBe(true);
  });

  test('export and restore move identity, policy and history', async () => {
    const [from, to] = [await signedStore(2, { allowKeyEdits: true }), await emptyHome()];
    const [backup, flags] = [path.join(tempDir(), 'backup.age'), ['--json', '--passphrase-file', tempFile(PHRASE)]];
    expect((await from.owner('export', backup, ...flags)).json.ledgerLength).toBe(2);
    expect((await from.owner('export', backup, ...flags)).json.code).toBe('out_exists');
    expect(fs.readFileSync(backup, 'latin1')).not.toMatch(new RegExp(`${SEED}|did:key`));

    const cut = tempFile(fs.readFileSync(backup).subarray(0, -1));
    expect((await to.owner('restore', cut, ...flags)).json.code).toBe('bad_passphrase');
    expect(fs.readdirSync(to.files.folder)).toEqual([]);
    expect((await to.owner('restore', backup, ...flags)).json).toMatchObject({ did: DID, ledgerLength: 2 });
    expect((await from.owner('restore', backup, ...flags)).json.code).toBe('identity_exists');

    fs.rmSync(to.files.identity);
    expect((await to.owner('restore', backup, ...flags)).json.ledgerLength).toBe(2);

    const call = swordsmanOf(to);
    expect((await call('policy_show')).policy.allowKeyEdits).toBe(true);
    expect((await call('key_sign', { walk: ['market'] })).vta).toMatchObject({
      prior: from.records[1].kappa,
      walks: 3,
    });
  });
});

describe('a restore', () => {
  const PIN = 'proxy/server/tool.json';
  const [backup, secret] = [path.join(tempDir(), 'backup.age'), ['--passphrase-file', tempFile('passphrase')]];
  const restore = async (to, ...more) => (await to.owner('restore', backup, '--json', ...secret, ...more)).json;
  let from = {};
  beforeAll(async () => {
    from = await signedStore(2);
    fs.cpSync(tempTree({ [PIN]: 'pinned' }), from.home, { recursive: true });
    await from.owner('export', backup, ...secret);
  });
  const hasSecondDisk = fs.existsSync('/dev/shm') && fs.statSync('/dev/shm').dev !== fs.statSync(os.tmpdir()).dev;

  test.runIf(hasSecondDisk)('works with the keystore on another disk than the pins', async () => {
    const [to, disk] = [await emptyHome(), fs.mkdtempSync('/dev/shm/sov-')];
    onTestFinished(() => fs.rmSync(disk, { recursive: true }));
    fs.symlinkSync(disk, to.files.folder);
    expect(await restore(to)).toMatchObject({ ok: true, ledgerLength: 2 });
    expect(fs.readFileSync(path.join(to.home, PIN), 'utf8')).toBe('pinned');
  });

  test('of a lost identity keeps the later ledger, and the later policy with it', async () => {
    const to = await copyOf(from);
    await to.owner('policy', 'set', 'maxSignaturesPerMinute', '0');
    fs.rmSync(to.files.identity);
    expect(await restore(to)).toMatchObject({ ok: true, ledgerLength: 3 });
    expect((await to.call('key_sign', { walk: ['market'] })).code).toBe('rate_limited');
  });

  test('with a checkpoint that cannot be compared leaves nothing that could sign', async () => {
    const to = await emptyHome();
    expect((await restore(to, '--checkpoint', tempFile('not a checkpoint'))).code).toBe('bad_checkpoint');
    expect((await swordsmanOf(to)('key_sign', { walk: ['market'] })).code).toBe('no_identity');
  });

  test('signs nothing if the checkpoint is from after a repair that the backup lacks', async () => {
    const [later, to] = [await copyOf(from), await emptyHome()];
    later.setLines([...later.lines(), 'spoilt']);
    await gateOf(later).repair();
    const kept = tempFile((await later.owner('checkpoint')).stdout);
    expect(await restore(to, '--checkpoint', kept)).toMatchObject({ ok: false, code: 'not_consistent' });
    expect((await swordsmanOf(to)('key_sign', { walk: ['market'] })).code).toBe('history_alarm');
  });
});
