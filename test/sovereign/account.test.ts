// The account as a user gets it: through setup, the hook, the proxy and doctor.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { cli, serve } from '../support/world.ts';
import { FILESYSTEM, user } from './support.ts';

const POLICY = '.agentprivacy/swordsman/policy.json';
let owner: ReturnType<typeof user>;

beforeAll(async () => {
  owner = user({ 'project/.git/HEAD': '', 'project/src/a.ts': '' });
  await owner.swordsman('init');
  await owner.listen();
});

function hook(client, event, ...flags) {
  const input = JSON.stringify({ session_id: 's', cwd: owner.at('project/src'), ...event });
  return cli('sovereign', ['hook', '--client', client, ...flags], owner.env, { input });
}
const bash = (hook_event_name, command) => ({
  hook_event_name,
  tool_name: 'Bash',
  tool_input: { command },
  tool_use_id: command,
});
const calls = async (...flags) => (await owner.swordsman('calls', '--json', ...flags)).json.calls;
const SILENT = { exitCode: 0, stdout: '' };

test('only setup --hook turns recording on, and it says so', async () => {
  await owner.sovereign('setup', '--client', 'cursor');
  await hook('claude-code', bash('PreToolUse', 'echo before'));
  expect(await calls()).toEqual([]);
  expect((await owner.sovereign('setup', '--client', 'cursor', '--hook')).stdout).toContain('Recording is on');
});

test('a call that the owner agreed to is listed as asked, with its outcome and its repository', async () => {
  await hook('claude-code', { ...bash('PreToolUse', 'git reset --hard'), agent_id: 'sub' });
  const failure = { ...bash('PostToolUseFailure', 'git reset --hard'), error: 'Exit code 128', duration_ms: 5 };
  expect(await hook('claude-code', failure, '--notice')).toMatchObject({ ...SILENT, stderr: '' });
  expect(await calls()).toMatchObject([
    { session: 's', subagent: 'sub', project: owner.project, decision: 'asked', outcome: 'failed', durationMs: 5 },
  ]);
});

test("Cursor's outcome finds its call without an id", async () => {
  const shell = { conversation_id: 'c', command: 'ls' };
  await hook('cursor', { ...shell, hook_event_name: 'beforeShellExecution' });
  await hook('cursor', { ...shell, hook_event_name: 'afterShellExecution', output: 'a.ts' }, '--notice');
  expect(await calls('--session', 'last')).toMatchObject([
    { session: 'c', outcome: 'ran', result: { excerpt: 'a.ts' } },
  ]);
});

test('a notice never fails, and a call that could not be checked is listed, even while the policy is broken', async () => {
  const policy = owner.read(POLICY);
  owner.write(POLICY, '{');
  expect(await hook('claude-code', bash('PostToolUse', 'ls'), '--notice')).toMatchObject(SILENT);
  expect(await hook('nobody', {}, '--notice')).toMatchObject(SILENT);
  expect((await hook('claude-code', bash('PreToolUse', 'echo private'))).exitCode).toBe(2);
  expect((await hook('claude-code', { tool_name: 'Bash' })).exitCode).toBe(2);
  const denied = await calls('--decision', 'denied');
  const inSession = await calls('--session', 's');
  owner.write(POLICY, policy);
  expect(denied).toMatchObject([
    { seq: null, tool: 'Bash', arguments: null, rules: ['bad_policy'] },
    { seq: null, rules: ['bad_input'] },
  ]);
  expect(inSession.map(({ rules }) => rules[0])).toEqual(['git.discard', 'bad_policy', 'bad_input']);
  expect((await owner.swordsman('log')).stdout).toMatch(/for claude-code +bad_input/);
});

test("at the hook's next event those calls get numbers, and their arguments stay unknown", async () => {
  await hook('claude-code', bash('PreToolUse', 'echo next'));
  expect(await calls('--decision', 'denied')).toMatchObject([
    { seq: expect.any(Number), session: 's', tool: 'Bash', arguments: null, rules: ['bad_policy'] },
    { seq: expect.any(Number), session: 's', arguments: null, rules: ['bad_input'] },
  ]);
});

test("doctor's probe is marked in the log, and is no call of an agent's", async () => {
  const before = await calls();
  await owner.sovereign('doctor');
  expect((await owner.swordsman('log')).stdout).toContain("doctor's probe");
  expect(await calls()).toEqual(before);
});

test("the proxy records a server's replies", async () => {
  const proxy = await serve('sovereign', owner.env, ['proxy', '--', process.execPath, FILESYSTEM, owner.project]);
  const call = (name, input) => proxy.request('tools/call', { name, arguments: input });
  const file = owner.at('project/notes.md');
  await call('write_file', { path: file, content: 'Hello' });
  await call('read_text_file', { path: owner.at('project/absent.md') });
  await call('write_file', { path: owner.at('.bashrc'), content: 'x' });
  await proxy.close();
  expect(fs.existsSync(file)).toBe(true);
  expect(await calls('--session', 'last')).toMatchObject([
    { tool: 'write_file', outcome: 'succeeded', files: [file], durationMs: expect.any(Number) },
    { outcome: 'failed', result: { excerpt: expect.stringContaining('ENOENT') } },
    { decision: 'denied', outcome: null },
  ]);
});

test.each(['sessions', 'calls --json', 'show 1', 'forget --all'])(
  'an agent is denied "swordsman %s"',
  async (command) => {
    const denial = await hook('claude-code', bash('PreToolUse', `swordsman ${command}`));
    expect(denial).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('keystore.owner-command') });
  },
);
