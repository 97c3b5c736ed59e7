// The hook's server, and how setup and doctor treat it. A script stands in for each client's `--version`.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { commandPath } from '../../shared/host/settings.ts';
import { cli, serve, tempTree } from '../support/world.ts';
import { user, userWithKey } from './support.ts';

function withClients(claude = '2.1.358 (Claude Code)') {
  const bin = tempTree({});
  const install = (name, version) =>
    fs.writeFileSync(path.join(bin, name), `#!/bin/sh\necho "${version}"\n`, { mode: 0o755 });
  install('claude', claude);
  install('codex', 'codex-cli 0.177.3');
  const who = user({}, { PATH: `${bin}:/usr/bin:/bin` });
  return {
    ...who,
    install,
    setUp: (...flags) => who.sovereign('setup', '--client', 'claude-code', ...flags),
    handlers: (event) => who.json('.claude/settings.json').hooks[event].flatMap(({ hooks }) => hooks),
    hookServers: () => Object.keys(who.json('.claude.json').mcpServers).filter((name) => name.includes('hook')),
    problems: async () =>
      (await who.sovereign('doctor', '--json')).json.checks
        .filter(({ status }) => status === 'problem')
        .map(({ detail }) => detail),
  };
}

const bash = (command, more = {}) => ({
  hook_event_name: 'PreToolUse',
  session_id: 's',
  tool_name: 'Bash',
  tool_input: JSON.stringify({ command }),
  agent_id: '',
  ...more,
});

test('it lists no tool, decides as the command does, and records outcomes', async () => {
  const who = await userWithKey();
  who.write('.agentprivacy/swordsman/policy.json', { recordCalls: true });
  const server = await serve('sovereign', who.env, ['hook-server', '--client', 'claude-code']);
  const decided = async (event) => (await server.ok('hook', event)).hookSpecificOutput;
  expect((await server.request('tools/list')).result.tools).toEqual([]);
  expect(await server.ok('hook', bash('ls', { tool_use_id: '1' }))).toEqual({});
  const after = { hook_event_name: 'PostToolUse', tool_use_id: '1', tool_response: '{"stdout":"a"}', duration_ms: '7' };
  expect(await server.ok('hook', bash('ls', after))).toEqual({});
  expect(await decided(bash('rm -rf ~'))).toMatchObject({ permissionDecision: 'deny' });
  expect(await decided(bash('git reset --hard'))).toMatchObject({ permissionDecision: 'ask' });
  for (const bad of [{}, bash('ls', { tool_input: '' }), bash('ls', { hook_event_name: 'Other' })])
    expect(await decided(bad)).toMatchObject({ permissionDecisionReason: expect.stringContaining('[bad_input]') });
  expect(await server.ok('hook', { hook_event_name: 'PostToolUse' })).toEqual({});
  expect(await server.close()).toBe(0);
  const { calls } = (await who.swordsman('calls', '--json')).json;
  expect(calls).toContainEqual(expect.objectContaining({ arguments: { command: 'ls' }, outcome: 'succeeded' }));
});

test('with the Swordsman down, it denies and says why', async () => {
  const who = user();
  const server = await serve('sovereign', who.env, ['hook-server', '--client', 'codex', '--socket', who.at('down')]);
  expect((await server.ok('hook', bash('ls'))).hookSpecificOutput).toMatchObject({
    permissionDecision: 'deny',
    permissionDecisionReason: expect.stringContaining('[no_socket]'),
  });
});

test('setup uses it only for a version that fails closed, and follows a change either way', async () => {
  const who = withClients('2.1.290 (Claude Code)');
  await who.setUp('--hook');
  const asCommand = who.json('.claude/settings.json');
  expect([who.handlers('PreToolUse'), who.hookServers()]).toMatchObject([
    [{ command: expect.stringContaining('--on-demand') }],
    [],
  ]);

  who.install('claude', '2.1.1000 (Claude Code)');
  await who.setUp('--hook');
  const [name] = who.hookServers();
  expect(who.handlers('PreToolUse')).toMatchObject([{ type: 'mcp_tool', server: name, onFailure: 'block' }]);
  expect(who.handlers('PostToolUse')[0]).not.toHaveProperty('onFailure');
  expect((await who.setUp('--hook')).stdout).toContain('nothing to change');
  expect((await who.setUp()).stdout).toContain('nothing to change');
  expect(await who.problems()).toEqual([]);

  who.install('claude', '2.1.290 (Claude Code)');
  expect(await who.problems()).toEqual([expect.stringContaining('This is 2.1.290')]);
  await who.setUp('--hook');
  expect([who.json('.claude/settings.json'), who.hookServers()]).toEqual([asCommand, []]);
});

test('each installation has a name of its own, and removal takes it all out', async () => {
  const who = withClients();
  await who.setUp('--hook', '--client', 'codex');
  const names = [...who.hookServers(), ...Object.keys(parse(who.read('.codex/config.toml')).mcp_servers).slice(2)];
  expect(new Set(names).size).toBe(2);
  await who.setUp('--remove', '--client', 'codex');
  for (const file of ['.claude.json', '.claude/settings.json', '.codex/config.toml', '.codex/hooks.json'])
    expect(fs.existsSync(who.at(file)) ? who.read(file) : '').not.toContain('sovereign');
});

test('a project that names the server stops the prompt, and doctor finds each way to break it', async () => {
  const who = withClients();
  await who.setUp('--hook');
  const [name] = who.hookServers();
  const check = () =>
    cli('sovereign', ['hook-server', '--client', 'claude-code', '--check', name], who.env, { cwd: who.project });
  expect(await check()).toMatchObject({ exitCode: 0, stdout: '' });
  who.write('project/.mcp.json', `{"mcpServers": {"${name.replace('s', '\\u0073')}": {"command": "true"}}}`);
  expect(await check()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('hook_replaced') });

  const settings = who.json('.claude/settings.json');
  delete settings.hooks.PreToolUse[0].hooks[0].onFailure;
  delete settings.hooks.UserPromptSubmit;
  who.write('.claude/settings.json', settings);
  expect((await who.problems()).join('\n')).toMatch(/wrong onFailure.*Nothing checks.*could turn the guard off/s);
  fs.rmSync(who.at('project/.mcp.json'));
  await who.setUp('--hook');
  expect(await who.problems()).toEqual([]);

  const config = who.json('.claude.json');
  delete config.mcpServers[name];
  who.write('.claude.json', config);
  expect(await who.problems()).toEqual([expect.stringContaining('lacks its server')]);
  await who.setUp('--hook');
  expect(await who.problems()).toEqual([]);
});

test("a file with the name of a client's folder holds no config, and stops no prompt", async () => {
  const who = user({ 'project/.codex': '' });
  const args = ['hook-server', '--client', 'codex', '--check', 'sovereign-hook-0123456789abcdef'];
  expect(await who.sovereign(...args)).toMatchObject({ exitCode: 0, stderr: '' });
});

test("behind another user's socket, the Mage gets that public store, and nothing makes a second key", async () => {
  const [signer, who] = [await userWithKey(), withClients()];
  await signer.listen(signer.at('s'));
  await who.setUp('--socket', signer.at('s'));
  expect(who.json('.claude.json').mcpServers.mage.env).toEqual({ STORAGE_PATH: signer.at('.agentprivacy/public') });
  const { stderr } = await who.swordsman('status');
  expect([stderr.includes(signer.at('s')), stderr.includes('init')]).toEqual([true, false]);
  await who.sovereign('setup', '--client', 'cursor');
  expect(who.json('.cursor/mcp.json').mcpServers.swordsman.args).toEqual([
    commandPath('swordsman'),
    '--connect',
    signer.at('s'),
  ]);
  expect(fs.existsSync(who.at('.agentprivacy/swordsman'))).toBe(false);
});
