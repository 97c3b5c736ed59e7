// The three programs, read as one tool.

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { OWNER_COMMANDS, TYPED_AS } from '../../shared/owner-commands.ts';
import { cli, tempTree } from '../support/world.ts';

test.each([
  ['swordsman', ['statu'], 'status'],
  ['swordsman', ['--json', 'exprt', '--unheard-of'], 'export'],
  ['mage', ['verfy', 'file.json'], 'verify'],
  ['sovereign', ['docter'], 'doctor'],
  ['sovereign', ['sesions'], 'sessions'],
])('%s %j is named, with the nearest command', async (program, args, nearest) => {
  const { exitCode, stderr } = await cli(program, args);
  expect(exitCode).toBe(2);
  expect(stderr).toContain(`unknown command '${args.find((word) => !word.startsWith('-'))}'`);
  expect(stderr).toMatch(new RegExp(`Did you mean.* ${nearest}`));
});

test("sovereign's help fits on one screen, and names each of its commands that a person types", async () => {
  const { stdout } = await cli('sovereign', ['--help']);
  const lines = stdout.trimEnd().split('\n');
  expect([lines.length <= 23, Math.max(...lines.map(({ length }) => length)) <= 80]).toEqual([true, true]);
  const own = [...fs.readFileSync('bin/sovereign.ts', 'utf8').matchAll(/^ {2}(\w+): \(\) =>/gm)].map(
    ([, name]) => name,
  );
  const all = new Set([...own, ...Object.keys(OWNER_COMMANDS).map((typed) => typed.split(' ')[0])]);
  all.delete('hook');
  const listed = [...stdout.matchAll(/^ {2}(\w+(?:, \w+)*)/gm)].flatMap(([, names]) => names.split(', '));
  expect(listed.sort()).toEqual([...all].sort());
});

test.each([
  [['help', 'sessions'], 'sovereign sessions'],
  [['key', 'history', '--help'], 'sovereign key history'],
  [['help', 'ledger'], 'sovereign ledger'],
  [['help', 'deny', '12', '--passphrase-file'], 'sovereign deny'],
  [['help', 'proxy', 'true'], 'sovereign proxy'],
  [['policy', 'allow', '-h'], 'sovereign policy allow'],
])('help for sovereign %j names what was typed', async (args, name) => {
  expect(await cli('sovereign', args)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(`^Usage: ${name} `),
  });
});

test.each(['key export', 'forget forget'])('the spelling %j does not change which command runs', async (typed) => {
  const { stdout } = await cli('swordsman', ['status', '--help'], { [TYPED_AS]: typed });
  expect(stdout).toMatch(/^Usage: swordsman status /);
});

test('every command of swordsman stands under a heading of its own kind', async () => {
  const { stdout } = await cli('swordsman', ['--help']);
  expect(stdout).toMatch(/^Help:\n {2}help /m);
  expect(stdout).not.toMatch(/^Commands:/m);
});

test('sovereign alone says how things stand, changes nothing, and leads a new user step by step', async () => {
  const env = { HOME: tempTree({ '.cursor/mcp.json': {} }) };
  const firstSteps = async () => (await cli('sovereign', ['--json'], env)).json.next.map(({ command }) => command);

  const fresh = await cli('sovereign', [], env);
  expect(fresh.exitCode).toBe(0);
  expect(fresh.stdout).toMatch(/no key here.*Not set up: Cursor.*sovereign setup/s);
  await cli('sovereign', ['setup', '--client', 'cursor', '--dry-run'], env);
  expect(fs.readdirSync(env.HOME)).toEqual(['.cursor']);

  await cli('sovereign', ['setup', '--client', 'cursor'], env);
  expect((await firstSteps())[0]).toBe('sovereign setup --client cursor --hook');
  await cli('sovereign', ['setup', '--client', 'cursor', '--hook'], env);
  expect(await firstSteps()).toEqual(['sovereign key recovery --out FILE', 'sovereign sessions', 'sovereign doctor']);

  fs.writeFileSync(`${env.HOME}/.cursor/mcp.json`, '{');
  expect((await firstSteps())[0]).toBe('sovereign doctor');
}, 120_000);
