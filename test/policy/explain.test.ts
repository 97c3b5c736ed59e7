// The commands are text to classify. None is run.
import { expect, test } from 'vitest';
import { userWithKey } from '../sovereign/support.ts';
import { cli, tempFile } from '../support/world.ts';

const RESET = 'git reset --hard';
const TEAM = 'project/.sovereign-policy.json';

async function owner(guard = undefined) {
  const who = await userWithKey({ 'project/.git/HEAD': '', 'project/prod.db': 'rows' }, guard);
  const policy = (...args) => cli('swordsman', ['policy', ...args], who.env, { cwd: who.project });
  return { ...who, policy, explain: async (...args) => (await policy('explain', '--json', ...args)).json };
}

test('explain prints the effects, the findings and what decided, and signs nothing', async () => {
  const who = await owner();
  const { stdout, exitCode } = await who.policy('explain', 'rm prod.db');
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/delete.*prod\.db.*the guard's own rule/is)]);
  expect(await who.explain('rm prod.db')).toMatchObject({
    decision: 'ask',
    folder: who.project,
    effects: expect.arrayContaining([expect.objectContaining({ kind: 'delete' })]),
    findings: [{ action: 'ask' }],
  });
  expect(await who.explain('npm test | tail')).toMatchObject({
    decision: 'allow',
    findings: [],
    hasOwnExitCode: false,
  });
  expect(await who.evidence()).toEqual([]);
});

test('explain names the permission that decides, and says what audit mode lets through', async () => {
  const who = await owner({ mode: 'audit', permissions: [{ action: 'allow', command: RESET }] });
  const { findings } = await who.explain(RESET);
  expect(findings).toMatchObject([{ rule: 'git.discard', action: 'allow', decidedBy: 'your permission 1' }]);
  expect(await who.explain('rm prod.db')).toMatchObject({ decision: 'allow', wouldHave: 'ask' });
  expect((await who.policy('explain', 'rm prod.db')).stdout).toMatch(/audit/i);
});

test("explain reads the team's file of the folder that it is given", async () => {
  const who = await owner();
  who.write(TEAM, { permissions: [{ action: 'deny', command: 'npm publish' }] });
  expect(await who.explain('npm publish')).toMatchObject({
    decision: 'deny',
    findings: expect.arrayContaining([
      expect.objectContaining({ decidedBy: `permission 1 in the .sovereign-policy.json of ${who.project}` }),
    ]),
  });
  expect((await who.explain('npm publish', '--dir', who.home)).decision).not.toBe('deny');
  who.write(TEAM, { permissions: [{ action: 'deny', command: 'ls', reasn: 'No.' }] });
  expect(await who.explain('ls')).toMatchObject({ code: 'bad_team_policy', error: expect.stringContaining('reasn') });
});

test('explain refuses bad input', async () => {
  const who = await owner();
  for (const args of [[], [' '], ['ls', '--shell', 'fish'], ['rm', 'prod.db']]) {
    expect((await who.policy('explain', ...args)).exitCode, args.join()).toBe(2);
  }
  for (const dir of ['nowhere', 'prod.db']) expect((await who.explain('ls', '--dir', dir)).code).toBe('bad_path');
});

const NEVER = { action: 'deny', command: '^git push.*' };

test('a permission that could never match is refused, however it is written down', async () => {
  const who = await owner();
  const before = who.read('.agentprivacy/swordsman/policy.json');
  const file = tempFile({ guard: { permissions: [NEVER] } });
  for (const args of [
    ['allow', '--command', NEVER.command],
    ['deny', '--command', NEVER.command],
    ['deny', '--team', '--command', NEVER.command],
    ['set', 'guard.permissions', JSON.stringify([NEVER])],
    ['apply', file],
    ['check', file],
    ['check', tempFile({ permissions: [NEVER] })],
  ]) {
    const { exitCode, stdout, stderr } = await who.policy(...args);
    expect(exitCode, args.join(' ')).not.toBe(0);
    expect(stdout + stderr).toMatch(/could never match.*"git push \*"/s);
  }
  expect(who.read('.agentprivacy/swordsman/policy.json')).toBe(before);
  expect(who.files()).not.toContain(TEAM);
});

test('one that is stored already gets a caution, and stops no other edit', async () => {
  const who = await owner({ permissions: [NEVER] });
  const { exitCode, stdout, stderr } = await who.policy('check');
  expect([exitCode, stdout + stderr]).toEqual([0, expect.stringContaining('could never match')]);
  expect((await who.policy('deny', '--command', 'git push:*')).exitCode).toBe(0);
  expect((await who.explain('git push origin')).decision).toBe('deny');
});
