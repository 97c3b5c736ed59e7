import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, tempDir } from '../support/world.ts';

test('verify checks the ledger when it is given no file, and checks a file exactly as the Mage does', async () => {
  const env = { HOME: tempDir() };
  const sovereign = (...args) => cli('sovereign', args, env);
  const { did } = (await sovereign('key', 'init', '--json')).json.identity;
  const file = path.join(tempDir(), 'checkpoint.json');
  await sovereign('ledger', 'checkpoint', '--out', file);

  const ledger = await sovereign('verify', '--checkpoint', file, '--json');
  expect([ledger.exitCode, ledger.json]).toMatchObject([0, { ok: true, signer: did, checkpointSize: 0 }]);
  expect((await sovereign('verify', '--checkpoint', `${file}.missing`)).exitCode).toBe(1);

  for (const [exitCode, ...flags] of [
    [0, '--signer', did],
    [1, '--kind', 'citation', '--json'],
  ]) {
    const { stdout } = await cli('mage', ['verify', file, ...flags], env);
    expect(await sovereign('verify', file, ...flags)).toMatchObject({ exitCode, stdout });
  }
});

test.each([
  ['--signer', ['--signer', 'KEY']],
  ['--confined', ['file', '--confined']],
  ['--checkpoint', ['file', '--checkpoint', 'other']],
  ['--commits', ['file', '--commits', 'HEAD']],
  ['--witnesses', ['--commits', 'HEAD', '--signer', 'KEY', '--witnesses', 'file']],
])('verify refuses %s where it would not be checked', async (flag, args) => {
  const { exitCode, stderr } = await cli('sovereign', ['verify', ...args]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(flag)]);
});
