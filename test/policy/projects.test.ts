// A project's rules follow its files. The hook only judges: no command given to it is run.
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { userWithKey } from '../sovereign/support.ts';
import { cli } from '../support/world.ts';

/** It drops a commit, so it asks even where no file has changed. */
const RESET = 'git reset --hard HEAD~1';
const PASSES = { exitCode: 0, stderr: '' };
const DENIED = { exitCode: 2, stderr: expect.stringContaining('team.deny-command') };

let who: Awaited<ReturnType<typeof userWithKey>>;
const policy = (folder, ...args) => cli('swordsman', ['policy', ...args], who.env, { cwd: who.at(folder) });

/** With no socket, each call has a Swordsman of its own, which knows of a session only from the account. */
function hook(folder, command, session_id = undefined) {
  const event = { hook_event_name: 'PreToolUse', cwd: who.at(folder), tool_name: 'Bash', tool_input: { command } };
  const input = JSON.stringify({ ...event, session_id });
  return cli('sovereign', ['hook', '--client', 'codex'], who.env, { input, cwd: who.home });
}

const lastProject = async () => (await who.swordsman('calls', '--json')).json.calls.at(-1).project;

beforeAll(async () => {
  who = await userWithKey({ 'other/.git/HEAD': '', 'notes/a.txt': '' });
  const env = { ...who.env, PATH: process.env.PATH };
  const git = (...args) =>
    execa('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
      cwd: who.project,
      env,
      extendEnv: false,
    });
  await git('init');
  await git('add', '.');
  await git('commit', '-m', 'Start');
  // Its branch is older than the team's file.
  await git('worktree', 'add', who.at('tree'));
  await policy('project', 'set', 'recordCalls', 'true');
  await policy('project', 'deny', '--team', '--command', 'touch');
  await policy('project', 'allow', '--team', '--command', RESET);
});

test("a team's denial and the owner's trust hold in a worktree, whose calls are the repository's", async () => {
  expect(await hook('tree', 'touch a')).toMatchObject(DENIED);
  expect(await lastProject()).toBe(who.project);
  expect((await hook('tree', RESET)).exitCode).toBe(2);
  const { hash } = (await policy('tree', 'trust', '--json')).json;
  await policy('tree', 'trust', '--hash', hash);
  for (const folder of ['tree', 'project']) expect(await hook(folder, RESET)).toMatchObject(PASSES);
  expect((await hook('other', RESET)).exitCode).toBe(2);
});

test('a call from another folder is under the rules of the project that it touches', async () => {
  expect(await hook('notes', 'touch b.txt')).toMatchObject(PASSES);
  for (const top of ['project', 'tree'])
    expect(await hook('notes', `touch ${who.at(top)}/b.txt`)).toMatchObject(DENIED);
});

test('a session keeps the rules of the project that it began in, wherever it has been since', async () => {
  expect(await hook('tree', 'ls', 's')).toMatchObject(PASSES);
  expect(await hook('notes', 'touch b.txt', 's')).toMatchObject(DENIED);
  expect(await lastProject()).toBe(who.project);
  expect(await hook('other', 'ls', 's')).toMatchObject(PASSES);
  expect(await lastProject()).toBe(who.at('other'));
  expect(await hook('other', 'touch b.txt', 's')).toMatchObject(DENIED);
  // What the project allows stays inside it.
  expect((await hook('other', RESET, 's')).exitCode).toBe(2);
});
