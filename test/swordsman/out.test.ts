import fs from 'node:fs';
import { expect, test } from 'vitest';
import { userWithKey } from '../sovereign/support.ts';
import { cli } from '../support/world.ts';

test('what --out writes verifies, is never replaced, and as UTF-16 is refused by that name', async () => {
  const { at, read, swordsman, env } = await userWithKey();
  const verify = (...args) => cli('mage', ['verify', ...args], env);
  await swordsman('salt');
  const [checkpoint, proof, grown, keys] = ['é 1.txt', 'proof.json', 'grown.json', 'keys.json'].map(at);
  expect((await swordsman('checkpoint', '--out', checkpoint, '--json')).json).toEqual({ ok: true, file: checkpoint });
  await swordsman('prove', '1', '--out', proof);
  await swordsman('prove', '--since', checkpoint, '--out', grown);
  await swordsman('keys', '--out', keys);
  for (const file of [checkpoint, proof, grown]) expect((await verify(file, '--keys', keys)).exitCode, file).toBe(0);
  expect((await swordsman('checkpoint', '--out', proof)).stderr).toContain('out_exists');

  for (const name of ['é 1.txt', 'proof.json']) fs.writeFileSync(at(name), `\ufeff${read(name)}`, 'utf16le');
  for (const { exitCode, stdout, stderr } of [
    await swordsman('verify', '--checkpoint', checkpoint),
    await verify(proof),
  ])
    expect([exitCode, stdout + stderr]).toEqual([1, expect.stringMatching(/UTF-16.*--out/)]);
});
