// A stand-in witness on loopback, written from https://c2sp.org/tlog-witness, and the scenes that any witness must pass.

import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { ml_dsa44 } from '@noble/post-quantum/ml-dsa.js';
import { expect, onTestFinished, test } from 'vitest';
import { consistencyHolds } from '../../shared/formats/ledger/merkle.ts';
import { DID, keystore, swordsmanOf } from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';

export function verifierKeyOf(name, type, publicKey) {
  const typed = Buffer.concat([Buffer.of(type), publicKey]);
  const id = createHash('sha256').update(`${name}\n`).update(typed).digest().subarray(0, 4);
  return { id, key: `${name}+${id.toString('hex')}+${typed.toString('base64')}` };
}

export function cosigner(name) {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const { id, key } = verifierKeyOf(name, 4, publicKey.export({ type: 'spki', format: 'der' }).subarray(-32));
  function cosign(note, seconds = Math.floor(Date.now() / 1000)) {
    const time = Buffer.alloc(8);
    time.writeBigUInt64BE(BigInt(seconds));
    const signature = sign(
      null,
      Buffer.from(`cosignature/v1\ntime ${seconds}\n${note.split('\n\n')[0]}\n`),
      privateKey,
    );
    return `— ${name} ${Buffer.concat([id, time, signature]).toString('base64')}\n`;
  }
  return { key, cosign };
}

export function mlDsaCosigner(name) {
  const { publicKey, secretKey } = ml_dsa44.keygen();
  const { id, key } = verifierKeyOf(name, 6, publicKey);
  const u64 = (value) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer).reverse();
  const sized = (text) => Buffer.concat([Buffer.of(Buffer.byteLength(text)), Buffer.from(text)]);
  function cosign(note, seconds = Math.floor(Date.now() / 1000)) {
    const [origin, size, root] = note.split('\n');
    const parts = [sized(name), u64(seconds), sized(origin), u64(0), u64(size), Buffer.from(root, 'base64')];
    const signature = ml_dsa44.sign(Buffer.concat([Buffer.from('subtree/v1\n\0'), ...parts]), secretKey);
    return `— ${name} ${Buffer.concat([id, u64(seconds), signature]).toString('base64')}\n`;
  }
  return { key, cosign };
}

/** Set `reply` on the result to have it misbehave. */
export async function standIn(name = 'witness.example', { key, cosign } = cosigner(name)) {
  const seen = new Map();
  function answer(body) {
    const [head, ...parts] = body.split('\n\n');
    const [first, ...hashes] = head.split('\n');
    const [origin, size, root] = parts[0].split('\n');
    const tree = { size: Number(size), root: Buffer.from(root, 'base64') };
    const last = seen.get(origin) ?? { size: 0 };
    if (first !== `old ${last.size}`) return [409, `${last.size}\n`];
    const path = hashes.map((hash) => Buffer.from(hash, 'base64'));
    if (last.size > 0 && !consistencyHolds(last, tree, path)) return [422, ''];
    seen.set(origin, tree);
    return [200, cosign(parts.join('\n\n'))];
  }
  const witness = { key, url: '', reply: undefined, admit() {} };
  const server = http.createServer(async (request, response) => {
    const body = await text(request);
    const [status, content] = request.url === '/add-checkpoint' ? (witness.reply ?? answer(body)) : [404, ''];
    response.writeHead(status).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return Object.assign(witness, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A keystore, or a copy of `original` as it stands now. */
export async function laptop(original = undefined) {
  const store = await keystore();
  if (original) fs.cpSync(original.files.folder, store.files.folder, { recursive: true });
  const witness = (...args) => cli('sovereign', ['witness', ...args], store.env);
  return {
    ...store,
    witness,
    push: async () => (await witness('push', '--json')).json,
    sign: (slug = 'harbour') => swordsmanOf(store)('key_sign', { walk: [slug] }),
  };
}

/** `start` gives a witness: `{where, flags}` for `witness add`, and `admit`, which tells it of a ledger. */
export function witnessScenes(start) {
  async function witnessed() {
    const [first, { where, flags = [], admit }] = [await laptop(), await start()];
    await first.sign();
    await admit?.((await first.owner('checkpoint', '--json')).json);
    expect((await first.witness('add', 'w', where, ...flags)).exitCode).toBe(0);
    const second = await laptop(first);
    for (const slug of ['market', 'lighthouse']) await first.sign(slug);
    expect(await first.push()).toMatchObject({ ok: true, witnesses: [{ name: 'w', size: 3 }] });
    return { first, second, flags, admit };
  }

  test('a rollback raises the alarm, which stops signing until the owner acts', async () => {
    const { first, second, admit } = await witnessed();
    expect(await second.push()).toMatchObject({ ok: false, alarms: [{ source: 'w', code: 'rollback' }] });
    expect(await second.sign()).toMatchObject({ code: 'history_alarm' });
    expect((await second.owner('status', '--json')).json).toMatchObject({ ok: false, code: 'history_alarm' });

    const { repair } = (await second.owner('repair', '--json')).json;
    expect(repair).toMatchObject({
      replaces: (await first.push()).origin,
      fault: expect.stringMatching(/rolled back/),
    });
    expect(await second.sign()).toHaveProperty('vta');
    await admit?.((await second.owner('checkpoint', '--json')).json);
    const { ok, origin } = await second.push();
    expect([ok, origin.startsWith(`${repair.replaces}/`)]).toEqual([true, true]);
  });

  test('a fork raises it, at the same size and at a larger one, and the first copy goes on', async () => {
    const { first, second } = await witnessed();
    for (const slug of ['lighthouse', 'market']) await second.sign(slug);
    const third = await laptop(second);
    await third.sign();
    for (const copy of [second, third]) expect((await copy.push()).alarms).toMatchObject([{ code: 'fork' }]);
    await first.sign();
    expect((await first.push()).ok).toBe(true);
  });

  return witnessed;
}

export function serverScenes(startServer) {
  const witnessed = witnessScenes(async () => {
    const { url, key, admit } = await startServer();
    return { where: url, flags: ['--key', key], admit };
  });

  test('a cosigned checkpoint makes a proof that meets a witness policy', async () => {
    const { first, flags } = await witnessed();
    const { vta } = await first.sign();
    const verify = async (...args) => {
      const policy = tempFile(`witness w ${flags[1]}\nquorum w\n`);
      return (await cli('mage', ['verify', ...args, '--signer', DID, '--witnesses', policy, '--json'])).json;
    };
    async function prove(seq) {
      const file = `${tempDir()}/entry.tlog-proof`;
      expect((await first.owner('prove', seq, '--out', file)).exitCode).toBe(0);
      return file;
    }
    const { standing, witnessed: found } = await verify(await prove('2'));
    expect([standing, found.by]).toEqual(['verified', ['w']]);
    expect(Math.abs(Date.parse(found.noLaterThan) - Date.now())).toBeLessThan(600_000);
    expect((await verify(await prove('4'))).code).toBe('not_witnessed');

    await first.push();
    expect((await verify(tempFile(vta))).code).toBe('not_witnessed');
    expect(await verify(tempFile(vta), '--proof', await prove('4'))).toMatchObject({
      ok: true,
      witnessed: { by: ['w'] },
    });
    expect((await verify(tempFile((await first.owner('report', '--json')).json))).standing).toBe('verified');
  });
}
