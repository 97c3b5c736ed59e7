import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, tempDir } from '../support/world.ts';

test('the demo signs with no set-up, shows its refusals, and leaves only a sigil and a page that verify', async () => {
  const [home, scratch] = [tempDir(), tempDir()];
  const { exitCode, json } = await cli('sovereign', ['demo', '--json'], { HOME: home, TMPDIR: scratch });
  expect(exitCode).toBe(0);
  const refused = json.steps.flatMap((step) => step.refused ?? []);
  expect(refused).toEqual(expect.arrayContaining(['unbaked_step', 'history_rewritten', 'prior_not_head']));
  expect((await cli('mage', ['verify', json.sigil, '--signer', json.did])).exitCode).toBe(0);
  expect(json.steps.find(({ step }) => step === 'question').detail).toContain('comes from forum.example.org');
  const page = await cli('mage', ['verify', json.page, '--signer', json.did, '--json']);
  expect(page.json).toMatchObject({ standing: 'verified', calls: 5, asked: 1, denied: 1, failed: 1, files: 1 });
  expect(fs.readdirSync(home)).toEqual([]);
  expect(fs.readdirSync(scratch)).toEqual([path.basename(path.dirname(json.sigil))]);
});

test('a second run keeps the first sigil', async () => {
  const out = tempDir();
  fs.writeFileSync(path.join(out, 'sigil.png'), 'mine');
  const { stdout } = await cli('sovereign', ['demo', '--sign', '--out', out]);
  expect(stdout).toContain(path.join(out, 'sigil-2.png'));
  expect(fs.readFileSync(path.join(out, 'sigil.png'), 'utf8')).toBe('mine');
});

test('--no-sign stops before signing', async () => {
  const { json } = await cli('sovereign', ['demo', '--no-sign', '--json']);
  expect([json.signed, json.steps.at(-1).step]).toEqual([false, 'evolve']);
});

test.each([
  ['no_match', ['--query', 'zzzzqqqq'], {}],
  ['no_bake', [], { AGENTPRIVACY_GUIDE_SITE: '/no/such/bake' }],
])('it exits 1 with %s', async (code, args, env) => {
  const { exitCode, json } = await cli('sovereign', ['demo', '--json', ...args], env);
  expect([exitCode, json.code]).toEqual([1, code]);
});

test('--meet takes two owners through consent, intersection, a relationship and a carrier', async () => {
  const { exitCode, json } = await cli('sovereign', ['demo', '--meet', '--json', '--out', tempDir()]);
  expect(exitCode).toBe(0);
  expect(new Set(json.steps[0].detail.match(/\d+/g)).size).toBe(4);
  expect(json.steps.flatMap((step) => step.refused ?? [])).toEqual(['consent_required', 'replayed', 'wrong_recipient']);
  expect((await cli('mage', ['verify', json.sigil, '--signer', json.did])).exitCode).toBe(0);
});
