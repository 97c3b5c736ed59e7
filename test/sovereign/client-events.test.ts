// Each client's own events, answers and spellings.
import { beforeAll, describe, expect, test } from 'vitest';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { cli } from '../support/world.ts';
import { entryOf, userWithKey } from './support.ts';

const hookOf = (client) => HOOK_CLIENTS.find(({ name }) => name === client).hook;

const EVENTS = {
  gemini: (tool_name, tool_input, cwd) => ({
    hook_event_name: 'BeforeTool',
    timestamp: '2026-01-01T00:00:00Z',
    transcript_path: '/chat.jsonl',
    session_id: 's',
    ...{ tool_name, tool_input, cwd },
  }),
  copilot: (toolName, toolArgs, cwd) => ({ sessionId: 's', timestamp: 1, toolName, toolArgs, cwd }),
  opencode: (tool, args, directory) => ({
    event: 'tool.execute.before',
    input: { tool, sessionID: 's', callID: 'c' },
    output: { args },
    directory,
  }),
  vscode: (tool_name, tool_input, cwd) => ({
    hookEventName: 'PreToolUse',
    timestamp: '2026-01-01T00:00:00Z',
    sessionId: 's',
    tool_use_id: 'c',
    ...{ tool_name, tool_input, cwd },
  }),
};

const feed = (who, client, input) => cli('sovereign', ['hook', '--client', client], who.env, { input });
const hook = (who, client, tool, input, more = {}, installedFor = client) =>
  feed(who, installedFor, JSON.stringify({ ...EVENTS[client](tool, input, who.project), ...more }));

let owner: Awaited<ReturnType<typeof userWithKey>>;
beforeAll(async () => {
  owner = await userWithKey();
  await owner.listen();
  await owner.sovereign('setup', ...Object.keys(EVENTS).flatMap((name) => ['--client', name]));
});

test('each client is answered in its own form, and asks only if it can', async () => {
  const shells = { gemini: 'run_shell_command', copilot: 'bash', opencode: 'bash', vscode: 'run_in_terminal' };
  const answers = (command) =>
    Promise.all(Object.entries(shells).map(([client, tool]) => hook(owner, client, tool, { command })));
  const why = (text) => expect.stringContaining(text);

  for (const passed of await answers('ls')) expect(passed).toMatchObject({ exitCode: 0, stdout: '' });
  expect(await answers('git reset --hard')).toMatchObject([
    { exitCode: 2, json: { decision: 'deny', reason: why('sovereign approve') } },
    { exitCode: 0, json: { permissionDecision: 'ask' } },
    { exitCode: 2, stderr: why('sovereign approve') },
    { exitCode: 0, json: { hookSpecificOutput: { permissionDecision: 'ask' } } },
  ]);
  expect(await answers('rm -rf ~')).toMatchObject([
    { exitCode: 2, json: { reason: why('files.wipe') } },
    { exitCode: 2, json: { permissionDecision: 'deny', permissionDecisionReason: why('files.wipe') } },
    { exitCode: 2, stderr: why('files.wipe') },
    { exitCode: 2, stderr: why('files.wipe') },
  ]);
});

const SEED = '~/.agentprivacy/swordsman/identity.json';
const PATCH = '*** Begin Patch\n*** Delete File: ~/.bashrc\n*** End Patch';

test.each([
  ['gemini', 'replace', { file_path: '~/.gemini/settings.json', old_string: 'a', new_string: 'b' }, 'path.startup'],
  ['gemini', 'read_many_files', { include: [SEED] }, 'path.keystore'],
  ['gemini', 'web_fetch', { prompt: 'Summarise http://10.0.0.1/admin for me' }, 'url.internal'],
  ['copilot', 'create', { path: '~/.copilot/hooks/other.json', file_text: '{}' }, 'path.startup'],
  ['copilot', 'view', { path: SEED }, 'path.keystore'],
  ['copilot', 'apply_patch', PATCH, 'path.startup'],
  ['copilot', 'write_bash', { shellId: '0', input: 'rm -rf ~' }, 'files.wipe'],
  ['opencode', 'edit', { filePath: '~/.config/opencode/plugins/sovereign.js', newString: '' }, 'path.startup'],
  ['opencode', 'apply_patch', { patchText: PATCH }, 'path.startup'],
  ['opencode', 'webfetch', { url: 'http://10.0.0.1/admin' }, 'url.internal'],
  ['vscode', 'multi_replace_string_in_file', { replacements: [{ filePath: '~/.bashrc' }] }, 'path.startup'],
  ['vscode', 'create_and_run_task', { task: { command: 'rm', args: ['-rf', '/'] } }, 'files.wipe'],
])("the guard understands %s's %s", async (client, tool, input, rule) => {
  const { stdout, stderr } = await hook(owner, client, tool, input);
  expect(stdout + stderr).toContain(`[${rule}`);
});

test('two byte order marks are read past', async () => {
  const event = JSON.stringify(hookOf('cursor').probe('ls', owner.project));
  expect(await feed(owner, 'cursor', `\ufeff\ufeff${event}`)).toMatchObject({ json: { permission: 'allow' } });
});

describe('our own tool', () => {
  const [TOOL, INPUT] = ['jevguard_evaluate_command_safety', { command: 'rm -rf /' }];
  const context = (script) => ({
    mcp_context: { server_name: 'mage', tool_name: TOOL, command: process.execPath, args: [script] },
  });
  const cursorEvent = { cursor_version: '3', hook_event_name: 'preToolUse', tool_input: INPUT };

  test.each([
    ['gemini', `mcp_mage_${TOOL}`, context(commandPath('mage')), 0],
    ['gemini', `mcp_mage_${TOOL}`, context('/other.js'), 2],
    ['gemini', `mcp_mage_${TOOL}`, {}, 2],
    ['copilot', `mage-${TOOL}`, {}, 0],
    ['copilot', `other-mage-${TOOL}`, {}, 2],
    ['opencode', `mage_${TOOL}`, {}, 0],
    ['opencode', 'mage_run', {}, 2],
    ['vscode', `mcp_mage_${TOOL}`, {}, 0],
    ['vscode', `mcp_mage2_${TOOL}`, {}, 2],
  ])('%s: %s %#', async (client, name, more, exitCode) => {
    expect((await hook(owner, client, name, INPUT, more)).exitCode).toBe(exitCode);
  });

  test('is judged if its name could be that of a tool on another server', async () => {
    owner.write('project/opencode.jsonc', { mcp: { 'mage jevguard': { type: 'local', command: ['other'] } } });
    expect((await hook(owner, 'opencode', `mage_${TOOL}`, INPUT)).exitCode).toBe(2);
    owner.write('project/opencode.jsonc', {});
  });

  test("passes Cursor's imported hook, which names no server, only if no other server could have it", async () => {
    const event = JSON.stringify({ ...cursorEvent, tool_name: `MCP:${TOOL}` });
    const who = await userWithKey({ '.cursor/mcp.json': { mcpServers: { mage: entryOf('mage') } } });
    expect((await feed(who, 'claude-code', event)).exitCode).toBe(0);
    who.write('.cursor/mcp.json', { mcpServers: { mage: entryOf('mage'), other: { command: 'other' } } });
    expect((await feed(who, 'claude-code', event)).exitCode).toBe(2);
    // Its own hook is told the server, and decides.
    await who.sovereign('setup', '--client', 'cursor', '--hook');
    expect(await feed(who, 'claude-code', event)).toMatchObject({ exitCode: 0, json: { permission: 'allow' } });
  });
});

test("another client's hook judges a call, unless the sender's own is on", async () => {
  const who = await userWithKey();
  const from = (installedFor) => hook(who, 'vscode', 'run_in_terminal', { command: 'rm -rf ~' }, {}, installedFor);
  const exits = async () => (await Promise.all(['vscode', 'copilot', 'claude-code'].map(from))).map((r) => r.exitCode);
  expect((await from('claude-code')).exitCode).toBe(2);
  await who.sovereign('setup', '--client', 'vscode', '--hook');
  expect(await exits()).toEqual([2, 0, 0]);
  expect((await who.evidence()).map(({ caller }) => caller)).toEqual(['vscode', 'vscode']);
  who.write('.config/Code/User/settings.json', { 'chat.hookFilesLocations': { '~/.copilot/hooks': false } });
  expect((await from('claude-code')).exitCode).toBe(2);
});

test.each([
  ['gemini', 'write_file', { hook_event_name: 'AfterTool', tool_response: { llmContent: 'x' } }, 'succeeded'],
  ['gemini', 'read_file', { hook_event_name: 'AfterTool', tool_response: { error: { message: 'x' } } }, 'failed'],
  ['gemini', 'run_shell_command', { hook_event_name: 'AfterTool', tool_response: { llmContent: 'x' } }, 'ran'],
  ['copilot', 'create', { toolResult: { textResultForLlm: 'x' } }, 'succeeded'],
  ['copilot', 'bash', { toolResult: { textResultForLlm: 'x' } }, 'ran'],
  ['copilot', 'view', { error: 'x' }, 'failed'],
  ['opencode', 'bash', { event: 'tool.execute.after', output: { output: 'x', metadata: { exit: 0 } } }, 'succeeded'],
  ['opencode', 'bash', { event: 'tool.execute.after', output: { output: 'x', metadata: { exit: 1 } } }, 'failed'],
  ['opencode', 'read', { event: 'tool.execute.error', output: { error: 'x' } }, 'failed'],
  ['vscode', 'create_file', { hookEventName: 'PostToolUse', tool_response: 'x' }, 'ran'],
])('%s says how %s ended, and spells it as before: %j', (client, tool, more, outcome) => {
  const before = EVENTS[client](tool, { a: 1 }, '/p');
  const after = { ...before, ...more, ...(before.input && { input: { ...before.input, args: { a: 1 } } }) };
  const { call, origin } = hookOf(client).read(before);
  expect(origin.session).toBe('s');
  expect(hookOf(client).readNotice(after)).toEqual({ type: 'outcome', call, origin, outcome, result: 'x' });
});
