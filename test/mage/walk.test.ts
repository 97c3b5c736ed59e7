import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  bareRecord,
  DID,
  hashOf,
  keystore,
  PUBLIC_KEY,
  SEED,
  signAsTestKey,
  stamped,
  testCard,
} from '../support/keystore.ts';
import { cli, serve, tempDir, tempFile } from '../support/world.ts';

let [store, mage, key] = [];
beforeAll(async () => {
  store = await keystore();
  mage = await serve('mage', { ...store.env, HOME: store.home });
  ({ key } = await mage.ok('key_evolve', { walk: ['harbour', 'lighthouse'], name: 'first' }));
});

describe('key_evolve', () => {
  test('appends a walk whose hashes others can derive', () => {
    const [{ steps, digest, moves, name }] = key.walks;
    expect(steps.map(({ slug, vertex }) => [slug, vertex])).toEqual([
      ['harbour', 36],
      ['lighthouse', 44],
    ]);
    expect({ digest, moves, name }).toEqual({ digest: hashOf(steps), moves: ['flip memory'], name: 'first' });
    expect(key).toEqual(stamped(key));
  });

  test('takes a walk in any of its forms', async () => {
    const slugs = ['harbour', 'lighthouse'];
    for (const walk of [
      'harbour, lighthouse',
      JSON.stringify(slugs),
      { nodes: slugs },
      { steps: key.walks[0].steps },
    ]) {
      expect((await mage.ok('key_evolve', { walk, name: 'first' })).kappa).toBe(key.kappa);
    }
  });

  test('skips an unknown page and suggests one, unless the step has its own vertex', async () => {
    const { walk, missing } = await mage.ok('key_evolve', {
      walk: ['harbor', { slug: 'far', vertex: 'V7' }, 'market'],
    });
    expect(missing).toMatchObject([{ slug: 'harbor', near: [{ slug: 'harbour' }] }]);
    expect(walk.steps).toMatchObject([{ site: null, slug: 'far', vertex: 7, unbaked: true }, { slug: 'market' }]);
  });

  test('keeps unknown members, __proto__ among them', async () => {
    const odd = JSON.parse('{"version":1,"palette":{},"descriptions":{},"__proto__":{"x":1},"walks":[3]}');
    const evolved = await mage.ok('key_evolve', { key: odd, walk: ['market'] });
    expect(evolved.prior).toBe(hashOf(odd));
    expect(JSON.stringify(evolved.key)).toContain('"__proto__":{"x":1}');
  });

  test.each([
    ['no_steps', () => ({ walk: ['nowhere'] })],
    ['no_steps', () => ({ walk: [] })],
    ['bad_walk', () => ({ walk: [{ site: 'x' }] })],
    ['bad_input', () => ({})],
    ['too_large', () => ({ walk: 'a '.repeat(1001) })],
    ['kappa_mismatch', () => ({ key: { ...key, name: 'edited' }, walk: ['market'] })],
    ['not_a_city_key', () => ({ key: { version: 2 }, walk: ['market'] })],
  ])('fails with %s', async (code, input) => expect((await mage.fails('key_evolve', input())).code).toBe(code));

  test('names a missing bake, and carries on without one', async () => {
    const lost = await serve('mage', { AGENTPRIVACY_GUIDE_SITE: path.join(tempDir(), 'none') });
    expect((await lost.fails('key_evolve', { walk: ['a'] })).code).toBe('no_bake');
    expect((await lost.ok('key_derive', { key })).kappa).toBe('verified');
  });
});

describe('a document argument', () => {
  test('is an object, JSON, a PNG or a file, however it was saved', async () => {
    const { png } = await mage.call('sigil_render', { key, size: '128' });
    fs.writeFileSync(
      path.join(store.home, 'clé 1.JSON'),
      `\uFEFF${JSON.stringify(key, null, 2).replaceAll('\n', '\r\n')}`,
    );
    const base64 = png.toString('base64');
    const forms = [
      JSON.stringify(key),
      base64,
      `data:image/png;base64,${base64}`,
      tempFile(png),
      '~/clé 1.JSON',
      { key },
    ];
    for (const form of forms) expect((await mage.ok('key_derive', { key: form })).derived).toBe(key.kappa);
  });

  test('never leads into the keystore', async () => {
    const links = tempDir();
    fs.symlinkSync(store.files.identity, path.join(links, 'file'));
    fs.symlinkSync(store.files.folder, path.join(links, 'folder'));
    for (const file of [
      store.files.identity,
      '~/swordsman/../swordsman/policy.json',
      `${links}/file`,
      `${links}/folder/identity.json`,
    ]) {
      expect((await mage.fails('record_verify', { record: file })).code).toBe('forbidden_path');
    }
  });

  test('never has its content repeated, even a copy of the identity', async () => {
    const identity = fs.readFileSync(store.files.identity, 'utf8');
    for (const file of [tempFile(identity), tempFile(identity.slice(0, -4)), tempFile(SEED), tempFile(`{${SEED}`)]) {
      for (const [tool, field] of [
        ['key_derive', 'key'],
        ['key_verify', 'vta'],
        ['card_verify', 'card'],
        ['record_verify', 'record'],
      ]) {
        const { body, isError } = await mage.call(tool, { [field]: file });
        expect(isError || !body.ok).toBe(true);
        expect(JSON.stringify(body)).not.toContain(SEED.slice(0, 8));
      }
    }
  });

  test('must be a regular file within the limit', async () => {
    const pipe = path.join(tempDir(), 'pipe');
    execFileSync('mkfifo', [pipe]);
    for (const file of [pipe, tempDir(), '/dev/zero', '/no/such', 'a\0b', 'x'.repeat(5000)]) {
      expect((await mage.fails('key_derive', { key: file })).code).toBe('bad_path');
    }
    expect((await mage.fails('key_derive', { key: tempFile(Buffer.alloc((10 << 20) + 1)) })).code).toBe('too_large');
  });
});

describe('key_verify', () => {
  test('says who signed, and whether that was pinned', async () => {
    const vta = bareRecord(key);
    expect(await mage.ok('key_verify', { vta, key })).toMatchObject({
      ok: true,
      did: DID,
      pinned: false,
      keyMatches: true,
    });
    expect(await mage.ok('key_verify', { vta, signer: DID })).toMatchObject({
      ok: true,
      pinned: true,
      keyChecked: false,
    });
    expect(await mage.ok('key_verify', { vta, signer: 'ab'.repeat(32) })).toMatchObject({ ok: false, pinned: true });
  });

  test('a misspelt or empty pin is an error, not a pass', async () => {
    expect((await mage.fails('key_verify', { vta: bareRecord(key), singer: DID })).code).toBe('bad_input');
    expect((await mage.fails('key_verify', { vta: bareRecord(key), signer: '' })).code).toBe('bad_signer');
  });

  test('a forged key does not pass by carrying a real record', async () => {
    const forged = { ...key, name: 'forged', vta: bareRecord(key) };
    expect((await mage.ok('key_verify', { vta: forged })).ok).toBe(false);
    expect((await mage.ok('record_verify', { record: forged })).ok).toBe(false);
    expect((await mage.ok('record_verify', { record: { key, vta: bareRecord(key) } })).keyMatches).toBe(true);
  });

  test('a change to any member fails', async () => {
    const changes = {
      kind: 'agentprivacy.vta/2',
      kappa: hashOf(1),
      prior: null,
      at: '2027-01-01',
      walks: 9,
      vrcs: ['x'],
    };
    const names = {
      did: 'did:key:z',
      participantId: 'ap-0',
      publicKeyHex: PUBLIC_KEY.toUpperCase(),
      sig: '00'.repeat(64),
    };
    for (const [name, value] of Object.entries({ ...changes, ...names })) {
      expect((await mage.ok('key_verify', { vta: { ...bareRecord(key), [name]: value } })).ok, name).toBe(false);
    }
  });

  test("the key must be the signed one, and the signer's own", async () => {
    const foreign = stamped({ ...key, identity: { publicKeyHex: 'ab'.repeat(32) } });
    for (const [signed, offered] of [
      [key, stamped({ ...key, name: 'x' })],
      [foreign, foreign],
      [{ ...key, prior: null }, key],
    ]) {
      expect(await mage.ok('key_verify', { vta: bareRecord(signed), key: offered })).toMatchObject({
        ok: false,
        keyMatches: false,
      });
    }
  });

  test.each([
    [0, {}, { ok: true }],
    [-3, {}, { ok: false, holds: false }],
    [-1.5, { horizonDays: 1 }, { ok: false, holds: true, expired: true }],
    [0.01, {}, { ok: false, future: true }],
  ])('liveness of a record %d days from now', async (days, more, liveness) => {
    const iso = (offset) => new Date(Date.now() + offset * 864e5).toISOString();
    const result = await mage.ok('key_verify', { vta: bareRecord(key, iso(days)), since: iso(-2), ...more });
    expect(result.liveness).toMatchObject({ signatureOk: true, ...liveness });
  });
});

test('card_verify checks the signed members', async () => {
  expect(await mage.ok('card_verify', { card: testCard() })).toMatchObject({
    ok: true,
    did: DID,
    displayName: 'Test ⚔',
  });
  expect((await mage.ok('card_verify', { card: { ...testCard(), trustTier: 'dragon' } })).ok).toBe(false);
});

test("card_verify cuts a stranger's endless name short, whether or not the card verifies", async () => {
  const { signature, ...named } = { ...testCard(), displayName: 'x'.repeat(100_000) };
  const own = signAsTestKey(JSON.stringify(named)).toString('hex');
  for (const given of [own, signature]) {
    const reply = await mage.ok('card_verify', { card: { ...named, signature: given } });
    expect([reply.ok, JSON.stringify(reply).length < 2000]).toEqual([given === own, true]);
  }
});

test('compare_plain counts lit and walked vertices, and shared pages', async () => {
  const { key: other } = await mage.ok('key_evolve', { walk: ['lighthouse', 'market'] });
  const result = await mage.ok('compare_plain', { a: key, b: { ...other, lit: [63, 36] } });
  expect(result).toMatchObject({ intersectionVertices: [36, 44], aOnly: [], bOnly: [3, 63], intersectionElements: 1 });
});

test('the Mage writes only new PNG files, and only in the folder that its owner named', async () => {
  expect((await mage.fails('sigil_render', { key, out: 'a.png' })).error).toContain('sigil_seal');
  const [folder, elsewhere] = [tempDir(), tempDir()];
  fs.symlinkSync(path.join(elsewhere, 'target'), path.join(folder, 'link.png'));
  const writer = await serve('mage', store.env, ['--out-dir', folder]);
  const render = (out) => writer.call('sigil_render', { key, size: 128, out });
  const { body, png } = await render('a.png');
  expect(fs.readFileSync(body.path)).toEqual(png);
  for (const out of ['a.png', 'link.png']) expect((await render(out)).body.code).toBe('out_exists');
  for (const out of ['../b.png', 'sub/b.png', `${elsewhere}/b.png`, 'b.json', '.png', '']) {
    expect((await render(out)).body.code, out).toBe('bad_out');
  }
  expect(fs.readdirSync(elsewhere)).toEqual([]);
});

test('the command line exits 0 for yes, 1 for no and 2 for wrong usage', async () => {
  const vta = tempFile(bareRecord(key));
  const cases = [
    [0, 'call', 'lattice_move', '{"vertex":1,"op":"succ"}'],
    [0, 'verify', vta, '--signer', DID],
    [0, '--list'],
    [1, 'verify', vta, '--signer', 'ab'.repeat(32)],
    [1, 'verify', tempFile(key)],
    [1, 'call', 'lattice_move', '{"vertex":64,"op":"succ"}'],
    [2, 'call', 'no_such_tool'],
    [2, 'verify'],
    [2, '--toolsets', 'nope'],
    [2, '--list', 'verify', vta],
  ];
  for (const [code, ...args] of cases) expect((await cli('mage', args)).exitCode, args.join(' ')).toBe(code);
  const piped = await cli('mage', ['call', 'key_derive', '-'], {}, { input: JSON.stringify({ key }) });
  expect(piped.json.kappa).toBe('verified');
});
