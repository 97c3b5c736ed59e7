// A keystore seen through real mounts and namespaces. It needs root and util-linux.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commandPath } from '../../shared/host/settings.ts';
import { signedStore, swordsmanOf, withFault } from '../support/keystore.ts';
import { tempDir } from '../support/world.ts';

const SWORDSMAN = [process.execPath, commandPath('swordsman')];
const options = (env) => ({
  env: { PATH: process.env.PATH, HOME: tempDir(), ...env },
  extendEnv: false,
  reject: false,
});

async function statusAfter(mounts, env) {
  const script = `${mounts} && exec "$@" status --json`;
  return JSON.parse((await execa('unshare', ['--mount', 'sh', '-c', script, 'sh', ...SWORDSMAN], options(env))).stdout);
}

test('status reads a keystore that is mounted read-only', async () => {
  const { env, files } = await signedStore(2);
  fs.rmSync(files.derived, { recursive: true });
  const status = await statusAfter('mount --bind -o ro "$AGENTPRIVACY_HOME" "$AGENTPRIVACY_HOME"', env);
  expect(status).toMatchObject({ ok: false, error: expect.stringContaining('EROFS'), readOnly: true, ledgerLength: 2 });
});

test('status says that the disk is full', async () => {
  const { env } = await signedStore(2);
  const fill = `mount -t tmpfs -o size=1m small "$AGENTPRIVACY_HOME" && cp -a "$FROM/swordsman" "$AGENTPRIVACY_HOME" &&
    ! cat /dev/zero >"$AGENTPRIVACY_HOME/filler"`;
  const status = await statusAfter(fill, { ...env, FROM: env.AGENTPRIVACY_HOME, AGENTPRIVACY_HOME: tempDir() });
  expect(status).toMatchObject({ ok: false, error: expect.stringContaining('is full'), ledgerLength: 2 });
});

test('signing goes on after the holder of the lock was killed in another pid namespace', async () => {
  const store = await signedStore(1);
  const input = [
    {
      id: 1,
      method: 'initialize',
      params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 't', version: '1' } },
    },
    { id: 2, method: 'tools/call', params: { name: 'key_sign', arguments: { walk: ['harbour'] } } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const dies = withFault(store, { mode: 'die', op: 'fdatasyncSync swordsman/ledger.jsonl' });
  const inside = ['--pid', '--net', '--fork', '--mount-proc', 'sh', '-c', '"$@"; exit', 'sh', ...SWORDSMAN];
  await execa('unshare', inside, { ...options(dies), input: input.join('') });
  expect(fs.readdirSync(path.join(store.files.folder, 'lock'))).toHaveLength(2);
  expect(await swordsmanOf(store)('key_sign', { walk: ['market'] })).toMatchObject({ ledgerLength: 3 });
});
