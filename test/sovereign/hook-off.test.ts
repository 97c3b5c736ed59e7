// A hook that is silently off must be found, and doctor and `sovereign` must say the same of it.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { whyAdministratorsStopHook } from '../../sovereign/clients/administrators.ts';
import { machineOf } from '../../sovereign/clients/machine.ts';
import { workSince } from '../../sovereign/clients/transcripts.ts';
import { cli, tempFile, tempTree } from '../support/world.ts';
import { user } from './support.ts';

const clientNamed = (client) => HOOK_CLIENTS.find(({ name }) => name === client);

/** No test may start a client that the machine has. */
async function hooked(client, files = {}) {
  const who = user(files);
  who.env.PATH = who.at('bin');
  await who.sovereign('setup', '--client', client, '--hook');
  return who;
}

async function verdicts(who) {
  const [doctor, status] = await Promise.all([who.sovereign('doctor', '--json'), who.sovereign('--json')]);
  const problems = doctor.json.checks.filter(({ status }) => status === 'problem').map(({ detail }) => detail);
  const [{ hook, hookFault }] = status.json.clients;
  expect([hook, hookFault, doctor.exitCode]).toEqual([problems.length === 0, problems[0], problems.length && 1]);
  return { problems: problems.join('\n'), first: doctor.json.checks[0] };
}

test('a hook that Codex has not trusted is off, and setup says so whenever it changes the hook', async () => {
  const who = await hooked('codex');
  expect((await verdicts(who)).problems).toContain('Codex skips it');
  expect((await who.sovereign()).stdout).toMatch(/Codex .*Codex skips it/);
  const setup = async (...flags) => (await who.sovereign('setup', '--client', 'codex', ...flags)).stdout;
  who.write('.codex/hooks.json', who.read('.codex/hooks.json').replaceAll(' --on-demand', ''));
  for (const flags of [['--dry-run'], []])
    expect(await setup(...flags)).toMatch(/changes Codex's hook.*unguarded.*\/hooks/);
  expect(await setup()).not.toContain('/hooks');
  const { PreToolUse, SessionEnd } = who.json('.codex/hooks.json').hooks;
  expect([PreToolUse[0].hooks[0].onFailure, SessionEnd[0].hooks[0].timeout]).toEqual(['block', 3]);
});

test.skipIf(process.platform === 'win32')('a major version that no test runs is a problem', async () => {
  const who = await hooked('opencode', { 'bin/opencode': '#!/bin/sh\necho opencode v2.9.0\n' });
  fs.chmodSync(who.at('bin/opencode'), 0o755);
  expect((await verdicts(who)).problems).toBe('');
  who.write('bin/opencode', '#!/bin/sh\necho opencode v3.0.0\n');
  expect((await verdicts(who)).problems).toMatch(/OpenCode 3\.0\.0 is a major version that we have not tested/);
});

test('work that the hook did not see is said first, until the hook sees a call', async () => {
  const transcript = '.claude/projects/p/s.jsonl';
  const callAt = (time) => ({
    type: 'assistant',
    message: { content: [{ type: 'tool_use' }] },
    timestamp: new Date(time),
  });
  const who = await hooked('claude-code', { [transcript]: '' });
  const [setUpAt, workedAt] = [Date.now() - 3_600_000, Date.now() - 600_000];
  fs.utimesSync(who.at('.claude/settings.json'), new Date(setUpAt), new Date(setUpAt));
  who.write(transcript, callAt(setUpAt - 1000));
  expect((await verdicts(who)).problems).toBe('');

  who.write(transcript, callAt(workedAt));
  expect((await verdicts(who)).first).toMatchObject({ status: 'problem', subject: 'Claude Code, unguarded work' });
  expect((await who.sovereign()).stdout).toMatch(/^! Claude Code used a tool at .* no call from it/);

  const input = JSON.stringify(clientNamed('claude-code').hook.probe('ls', who.project));
  await cli('sovereign', ['hook', '--client', 'claude-code'], who.env, { input });
  expect((await verdicts(who)).problems).toBe('');
  await who.swordsman('forget', '--all', '--yes');
  expect((await who.sovereign('--json')).json.clients).toMatchObject([{ hook: true }]);
});

describe('transcripts', () => {
  const timestamp = '2026-01-02T03:04:05.000Z';
  const at = Date.parse(timestamp);
  function workIn(client, file, content) {
    const home = tempTree({ [file]: content });
    const { files, hook } = clientNamed(client);
    return workSince(files(machineOf('linux', home, {})).transcripts, hook.transcript, 0);
  }
  const codex = (payload) => ({ timestamp, type: 'response_item', payload });

  // Each row: the client, a file, a record of a call, and one of talk alone.
  test.each([
    [
      'codex',
      '.codex/sessions/2026/01/02/rollout-1.jsonl',
      codex({ type: 'custom_tool_call', name: 'exec', input: 'await tools.exec_command({})' }),
      codex({ type: 'function_call', name: 'write_stdin' }),
    ],
    [
      'gemini',
      '.gemini/tmp/p/chats/session-1.jsonl',
      { timestamp, type: 'gemini', toolCalls: [{}] },
      { type: 'gemini', toolCalls: [] },
    ],
    [
      'copilot',
      '.copilot/session-state/s/events.jsonl',
      { type: 'tool.execution_start', timestamp },
      { type: 'user.message', data: '"type":"tool.execution_start"' },
    ],
    [
      'vscode',
      '.config/Code/User/workspaceStorage/w/GitHub.copilot-chat/transcripts/s.jsonl',
      { type: 'tool.execution_start', timestamp },
      { type: 'session.start' },
    ],
    [
      'opencode',
      '.local/share/opencode/opencode.db',
      `\0{"type":"tool","state":{"time":{"start":${at}}}}\0`,
      `\0{"type":"text","time":{"start":${at}}}`,
    ],
  ])("%s's show when it last used a tool", (client, file, call, talk) => {
    expect(workIn(client, file, call)).toMatchObject({ at, isCall: true });
    expect(workIn(client, file, talk)).toBeUndefined();
  });

  test('one in a form that we do not know counts by its own time', () => {
    expect(workIn('codex', '.codex/sessions/2026/01/02/a.jsonl', 'A new form')).toMatchObject({ isCall: false });
  });
});

describe("an administrator's setting", () => {
  const sourcesOf = (client, platform, env = {}) =>
    clientNamed(client).files(machineOf(platform, '/h', env)).administrators;
  const faultIn = (client, sources, print = undefined, own = {}) =>
    whyAdministratorsStopHook(sources, clientNamed(client).hook.settings, { handler: {}, own }, print);

  test("is found in any file of Claude Code's folder", async () => {
    expect(sourcesOf('claude-code', 'linux')).toEqual([{ folder: '/etc/claude-code/managed-settings.d' }]);
    const folder = tempTree({ '1.json': {}, '2.json': '\ufeff{"allowManagedHooksOnly": true}', '3.txt': 'x' });
    expect((await faultIn('claude-code', [{ folder }])).fix).toContain(path.join(folder, '2.json'));
  });

  test("is found in Gemini CLI's defaults, unless the user's own overrides it", async () => {
    const folder = tempTree({ 'system-defaults.json': { hooksConfig: { enabled: false } } });
    const sources = sourcesOf('gemini', process.platform, {
      GEMINI_CLI_SYSTEM_SETTINGS_PATH: path.join(folder, 'a.json'),
    });
    expect((await faultIn('gemini', sources)).detail).toContain('hooksConfig.enabled');
    expect(await faultIn('gemini', sources, undefined, { hooksConfig: { enabled: true } })).toBeUndefined();
  });

  test.each([
    ['claude-code', 'ClaudeCode', 'Settings    REG_SZ    {\r\n  "disableAllHooks": true\r\n}', 'disableAllHooks'],
    ['vscode', 'Microsoft\\VSCode', 'UpdateMode    REG_SZ    none\r\n    ChatHooks    REG_DWORD    0x0', 'ChatHooks'],
    ['vscode', 'Microsoft\\VSCode', 'ChatHooks    REG_DWORD    0x1', undefined],
  ])("is found in Windows' registry for %s: %s %j", async (client, key, values, setting) => {
    const print = async (_, [, asked]) =>
      asked === `HKLM\\SOFTWARE\\Policies\\${key}` ? `\r\nHKEY_LOCAL_MACHINE\\x\r\n    ${values}\r\n\r\n` : undefined;
    const fault = await faultIn(client, sourcesOf(client, 'win32'), print);
    expect(fault?.fix.match(/remove (\S+) from HKLM/)[1]).toBe(setting);
  });

  test('is found in a macOS profile, and one that cannot be read is no pass', async () => {
    expect(sourcesOf('claude-code', 'darwin')).toContainEqual({
      plist: '/Library/Managed Preferences/com.anthropic.claudecode.plist',
    });
    const sources = [{ plist: tempFile('bplist00') }];
    expect(await faultIn('claude-code', sources, async () => '{"disableAllHooks":true}')).toBeDefined();
    await expect(faultIn('claude-code', sources, async () => undefined)).rejects.toMatchObject({ code: 'bad_config' });
  });
});

test("VS Code is not taken to be guarded by Claude Code's hook", async () => {
  const who = await hooked('claude-code', { '.config/Code/User/mcp.json': {} });
  const { checks } = (await who.sovereign('doctor', '--json')).json;
  expect(checks.find(({ subject }) => subject === 'VS Code, hook').detail).toMatch(/There is none.*VS Code drops/);
});
