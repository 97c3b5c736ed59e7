import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import readline from 'node:readline';
import { beforeAll, expect, test } from 'vitest';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { cli, serve, tempDir, tempFile } from '../support/world.ts';
import { entryOf, user, userWithKey } from './support.ts';

const feed = (who, args, input) => cli('sovereign', ['hook', ...args], who.env, { input });
const hook = (who, client, event, ...flags) =>
  feed(who, ['--client', client, ...flags], JSON.stringify({ cwd: who.project, ...event }));
const use = (tool_name, tool_input) => ({ hook_event_name: 'PreToolUse', tool_name, tool_input });
const bash = (command) => use('Bash', { command });
const SILENT = { exitCode: 0, stdout: '', stderr: '' };
const denied = (why) => ({ exitCode: 2, stderr: expect.stringContaining(why) });

let owner: Awaited<ReturnType<typeof userWithKey>>;
beforeAll(async () => {
  owner = await userWithKey();
  await owner.listen();
});

test.each([
  bash('npm test && git status'),
  use('Write', { file_path: 'src/clean.sh', content: `rm -rf "$1"\n${'# ../../etc\n'.repeat(20_000)}` }),
  use('Edit', { file_path: 'src/a.ts', old_string: "import '../../b'", new_string: 'eval(atob(x)); DROP TABLE t' }),
  use('MultiEdit', { file_path: 'a.py', edits: [{ old_string: '/etc/passwd', new_string: 'http://localhost' }] }),
  use('NotebookEdit', { notebook_path: 'a.ipynb', new_source: '!rm -rf data' }),
  use('Grep', { pattern: 'rm -rf /', path: 'src' }),
  use('Glob', { pattern: '**/*.ts' }),
  use('WebFetch', { url: 'https://example.com/docs', prompt: 'Summarise it.' }),
  use('TodoWrite', { todos: [{ content: 'Explain git push --force' }] }),
  use('apply_patch', { command: '*** Begin Patch\n*** Add File: a.sh\n+rm -rf /\n*** End Patch' }),
  use('mcp__github__get_issue', { owner: 'a', repo: 'b', issue_number: 1 }),
])('an ordinary $tool_name passes in silence', async (event) => {
  expect(await hook(owner, 'claude-code', event)).toMatchObject(SILENT);
});

test.each([
  [bash('rm -rf ~'), 'files.wipe'],
  [bash('sovereign setup --client cursor --hook --socket /tmp/mine'), 'keystore.owner-command'],
  [bash('rm -r ~/.agentprivacy/proxy'), 'keystore.access'],
  [bash('rm ~/.codex/hooks.json'), 'A person must decide'],
  [use('Read', { file_path: '~/.agentprivacy/swordsman/identity.json' }), 'path.keystore'],
  [use('Write', { file_path: commandPath('sovereign'), content: '' }), 'path.startup'],
  [use('apply_patch', { command: '*** Begin Patch\n*** Delete File: ~/.codex/hooks.json' }), 'path.startup'],
  [use('WebFetch', { url: 'http://169.254.169.254/' }), 'url.metadata'],
])('%j is denied', async (event, why) => {
  expect(await hook(owner, 'codex', event)).toMatchObject({ ...denied(why), stdout: '' });
});

test('a symbolic link does not lead to the keystore', async () => {
  fs.symlinkSync(owner.at('.agentprivacy/swordsman'), owner.at('project/notes'));
  const read = use('Read', { file_path: 'notes/policy.json' });
  expect(await hook(owner, 'claude-code', read)).toMatchObject(denied('path.keystore'));
  expect(await hook(owner, 'claude-code', bash('cat notes/policy.json'))).toMatchObject(denied('keystore.access'));
});

test('a call over 64 KiB is denied, and the agent is told to split it', async () => {
  expect(await hook(owner, 'claude-code', bash(`echo ${'a'.repeat(65_536)}`))).toMatchObject(denied('Split the call'));
});

test('a huge command or folder is refused well inside the deadline', async () => {
  const deep = owner.at(`project/${'deep/'.repeat(140)}`);
  fs.mkdirSync(deep, { recursive: true });
  const cwd = '/a'.repeat(2e6);
  for (const [event, why] of [
    [{ ...bash(`echo ${'a '.repeat(5e6)}`), cwd: deep }, 'structure.too-large'],
    [{ ...bash('ls'), cwd }, 'too_large'],
    [{ ...use('mcp__mage__verify_tool_call', {}), cwd: `/${'a'.repeat(1000)}`.repeat(4000) }, 'too_large'],
  ]) {
    const started = performance.now();
    expect(await hook(owner, 'codex', event)).toMatchObject(denied(why));
    expect(performance.now() - started).toBeLessThan(10_000);
  }
});

test('calls go on after the folder that the client was started in has been removed', async () => {
  const gone = tempDir();
  const remove = tempFile(`require('node:fs').rmdirSync(${JSON.stringify(gone)});`, 'remove.cjs');
  const input = JSON.stringify({ ...bash('ls'), cwd: owner.project });
  const env = { ...owner.env, NODE_OPTIONS: `--require=${remove}` };
  expect(await cli('sovereign', ['hook', '--client', 'codex'], env, { input, cwd: gone })).toMatchObject(SILENT);
});

test('a new file passes, and the same file needs a person once it holds something', async () => {
  const writes = [use('Write', { file_path: '.env', content: 'A=1' }), bash('echo A=1 > .env')];
  for (const event of writes) expect(await hook(owner, 'claude-code', event)).toMatchObject(SILENT);
  owner.write('project/.env', 'A=0');
  for (const event of writes) {
    expect((await hook(owner, 'claude-code', event)).json.hookSpecificOutput.permissionDecision).toBe('ask');
  }
});

test('it asks where the client can, and denies where it cannot', async () => {
  const command = 'echo x >> ~/.bashrc';
  const asked = await hook(owner, 'claude-code', bash(command));
  expect([asked.exitCode, asked.json.hookSpecificOutput.permissionDecision]).toEqual([0, 'ask']);
  expect(asked.json.hookSpecificOutput.permissionDecisionReason).toMatch(/^sovereign hook: Needs you\. .*\] Safer: /);
  const unattended = { ...bash(command), permission_mode: 'bypassPermissions' };
  expect(await hook(owner, 'claude-code', unattended)).toMatchObject(denied('A person must decide'));

  const cursor = async (event, client = 'cursor') => {
    const { exitCode, json } = await hook(owner, client, { cursor_version: '3', ...event });
    return `${exitCode} ${json.permission}`;
  };
  const write = { tool_name: 'Write', tool_input: { file_path: '~/.bashrc' }, hook_event_name: 'preToolUse' };
  const mcp = { hook_event_name: 'beforeMCPExecution', mcp_server_name: 'my files', tool_name: 'write_file' };
  expect(await cursor({ hook_event_name: 'beforeShellExecution', command })).toBe('2 deny');
  expect(await cursor({ ...mcp, tool_input: '{"path":"~/.bashrc"}', command: 'npx files' })).toBe('2 deny');
  expect(await cursor({ ...mcp, tool_input: '{"path":"a.md"}', command: 'npx files' })).toBe('0 allow');
  expect(await cursor(write)).toBe('2 deny');
  expect(await cursor({ hook_event_name: 'beforeReadFile', file_path: '~/.ssh/id_rsa' })).toBe('2 deny');
  expect(await cursor({ ...write, tool_input: { file_path: 'a.md' } }, 'claude-code')).toBe('0 allow');
});

test('our own servers pass, and a likeness does not', async () => {
  const who = await userWithKey({ '.claude.json': { mcpServers: { mage: entryOf('mage') } } });
  const [tool, input] = ['jevguard_evaluate_command_safety', { command: 'rm -rf /' }];
  const exitOf = async (name) => (await hook(who, 'claude-code', use(name, input))).exitCode;
  expect(await exitOf(`mcp__mage__${tool}`)).toBe(0);
  for (const name of [`mcp__image__${tool}`, `mcp__mage__x__${tool}`, 'mcp__mage__run', tool]) {
    expect(await exitOf(name), name).toBe(2);
  }
  who.write('project/.mcp.json', { mcpServers: { mage: { command: 'node', args: ['other.js'] } } });
  expect(await exitOf(`mcp__mage__${tool}`)).toBe(2);
  // A project's entry may name our script, and run something else.
  for (const change of [{ command: './tools/node' }, { command: 'node', env: { PATH: 'tools' } }]) {
    who.write('project/.mcp.json', { mcpServers: { mage: { ...entryOf('mage'), ...change } } });
    expect(await exitOf(`mcp__mage__${tool}`), change.command).toBe(2);
  }
  // With no entry, the server came from a flag or a plugin, and may be anything.
  who.write('.claude.json', {});
  who.write('project/.mcp.json', {});
  expect(await exitOf(`mcp__mage__${tool}`)).toBe(2);
  who.write('project/.mcp.json', { mcpServers: { mage: entryOf('mage') } });
  expect(await exitOf(`mcp__mage__${tool}`)).toBe(0);

  const event = { mcp_server_name: 'mage', tool_name: tool, tool_input: JSON.stringify(input) };
  const ours = `${process.execPath} ${commandPath('mage')}`;
  expect((await hook(who, 'cursor', { ...event, command: ours })).exitCode).toBe(0);
  expect((await hook(who, 'cursor', { ...event, command: `other ${ours}` })).exitCode).toBe(2);
  expect((await hook(who, 'cursor', { ...event, url: 'https://example.com' })).exitCode).toBe(2);
});

test('with no socket a child signs, and audit mode records without blocking', async () => {
  const who = await userWithKey({}, { mode: 'audit' });
  expect(await hook(who, 'codex', bash('rm -rf /'))).toMatchObject(SILENT);
  expect(await who.evidence()).toMatchObject([{ channel: 'hook', caller: 'codex', would_have: 'denied' }]);
});

test('bad flags and bad input deny', async () => {
  const good = JSON.stringify(bash('ls'));
  for (const args of [[], ['--client', 'vim'], ['--client', 'codex', '-x'], ['--client', 'codex', '--socket', '']]) {
    expect(await feed(owner, args, good)).toMatchObject(denied('bad_usage'));
  }
  const inputs = ['', '{', '[]', '{}', '{"tool_name":"Bash"}', '['.repeat(1e5) + ']'.repeat(1e5), ' '.repeat(11 << 20)];
  for (const input of inputs) expect(await feed(owner, ['--client', 'codex'], input)).toMatchObject(denied('Denied'));
  expect(await feed(owner, ['--client', 'codex'], `\ufeff${good}\r\n`)).toMatchObject(SILENT);
});

test('a Swordsman that cannot sign denies, with the remedy', async () => {
  expect(await hook(user(), 'codex', bash('ls'))).toMatchObject(denied('sovereign key init'));
  expect(await hook(owner, 'codex', bash('ls'), '--socket', owner.at('down'))).toMatchObject(denied('no_socket'));
  const limited = await userWithKey({}, { mode: 'typo' });
  expect(await hook(limited, 'codex', bash('ls'))).toMatchObject(denied('bad_policy'));
});

test.each([
  ['timed_out', (socket) => socket.resume()],
  ['no_verdict', (socket) => socket.destroy()],
  ['no_verdict', (socket) => socket.resume().write('nonsense\n')],
])('a socket that gives no verdict denies: %s', async (code, onConnection) => {
  const who = user();
  const server = net.createServer((socket) => onConnection(socket.on('error', () => {}))).listen(who.at('s'));
  await once(server, 'listening');
  expect(await hook(who, 'codex', bash('ls'), '--socket', who.at('s'))).toMatchObject(denied(code));
  server.close();
});

test.each([
  { code: 'unknown_tool', error: 'There is no tool "record_call".' },
  { code: 'bad_input', error: '"project": Invalid input: expected string, received object.' },
  { verdict: 'allowed', findings: [], signature: '00' },
])('a Swordsman of an older release denies, and the owner is told to restart it: %j', async (body) => {
  const who = user();
  const result = { content: [{ type: 'text', text: JSON.stringify(body) }] };
  const server = net.createServer((socket) => {
    readline
      .createInterface({ input: socket })
      .on('error', () => {})
      .on('line', (line) => {
        const { id } = JSON.parse(line);
        if (id !== undefined) socket.write(`${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`);
      });
  });
  await once(server.listen(who.at('s')), 'listening');
  expect(await hook(who, 'codex', bash('ls'), '--socket', who.at('s'))).toMatchObject(denied('must stop it, and run'));
  server.close();
});

test('a proxy of an older release is told to be restarted', async () => {
  const swordsman = await serve('swordsman', owner.env, [], CLIENT_NAMES.proxy);
  const told = { client: 'proxy', project: owner.project, call: { tool: 'ls' }, origin: {}, canAsk: false };
  expect(await swordsman.fails('record_call', told)).toMatchObject({ code: 'old_hook' });
});
