import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, tempDir, tempTree } from '../support/world.ts';

const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).sort();

test("the demo tells its story whatever git's settings are, and leaves only a picture and a page that verify", async () => {
  const home = tempTree({ '.gitconfig': '[commit]\ngpgsign = true\n[gpg]\nprogram = no-such-program\n' });
  const scratch = tempDir();
  const env = {
    HOME: home,
    TMPDIR: scratch,
    GIT_DIR: path.join(home, 'mine.git'),
    AGENTPRIVACY_SOCKET: path.join(home, 'mine.sock'),
  };
  const { exitCode, json } = await cli('sovereign', ['demo', '--json'], env);
  expect(json).toMatchObject({ ok: true, signed: true });
  expect(exitCode).toBe(0);

  const shown = json.steps.filter(({ command }) => command);
  expect(shown.map(({ command, detail }) => [command.replace(json.did, 'DID'), detail])).toEqual(
    [
      ['calls --decision asked', 'comes from forum.example.org'],
      ['diff --stat', 'notes.md'],
      ['undo --yes', 'later edits stay'],
      ['attest HEAD', '1 commit'],
      [expect.stringMatching(/verify --commits HEAD --passed .node --test. --signer DID/), 'an agent wrote line 4'],
      ['verify sigil.png --signer DID', 'verifies'],
      ['verify', 'The ledger verifies'],
    ].map(([command, detail]) => [
      typeof command === 'string' ? `sovereign ${command}` : command,
      expect.stringContaining(detail),
    ]),
  );
  expect(json.steps.flatMap((step) => step.refused ?? [])).toEqual(['unbaked_step']);

  expect((await cli('mage', ['verify', json.sigil, '--signer', json.did])).exitCode).toBe(0);
  const page = await cli('sovereign', ['verify', json.page, '--signer', json.did, '--json']);
  expect(page.json).toMatchObject({ standing: 'verified', calls: 6, asked: 1, denied: 0, files: 2 });
  expect(filesIn(home)).toEqual(['.gitconfig']);
  expect(fs.readdirSync(scratch)).toEqual([path.basename(path.dirname(json.sigil))]);
});

test('without git it says what it skips, and keeps an earlier picture and the repository around it', async () => {
  const [out, scratch] = [
    tempTree({ 'sigil.png': 'mine' }),
    tempTree({ 'mine.txt': 'mine', '.git/HEAD': 'ref: refs/heads/main\n' }),
  ];
  const before = filesIn(scratch);
  const { stdout, exitCode } = await cli('sovereign', ['demo', '--sign', '--out', out], {
    PATH: tempDir(),
    TMPDIR: scratch,
  });
  expect(stdout).toMatch(/Undid the changes to 2 files.*Skipped +This part needs git.*unbaked_step/s);
  expect(stdout).toMatch(/deleted +notes\.md/);
  expect(stdout).toContain(path.join(out, 'sigil-2.png'));
  expect(exitCode).toBe(0);
  expect(fs.readFileSync(path.join(out, 'sigil.png'), 'utf8')).toBe('mine');
  expect(filesIn(scratch)).toEqual(before);
});

test('--no-sign stops before signing', async () => {
  const { json } = await cli('sovereign', ['demo', '--no-sign', '--json']);
  expect(json).toMatchObject({ signed: false, kappa: expect.stringMatching(/^sha256:/) });
  expect(json.sigil).toBeUndefined();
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
