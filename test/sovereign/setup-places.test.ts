// Setup where people's files, shells and Node are not the plain ones.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { failClosedLine } from '../../shared/clients/hooks.ts';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { stableNode } from '../../sovereign/clients/node.ts';
import { cli } from '../support/world.ts';
import { user } from './support.ts';

const NO_CLIENTS = { PATH: '/nonexistent' };
const OTHER = { type: 'local', command: ['other'] };
const onWindows = process.platform === 'win32';

describe("OpenCode's config", () => {
  const [PLAIN, COMMENTED] = ['.config/opencode/opencode.json', '.config/opencode/opencode.jsonc'];

  test('is written where it keeps its servers, in the file that it has', async () => {
    const before = { mcp: { servers: { other: OTHER } } };
    const who = user({ [COMMENTED]: before }, NO_CLIENTS);
    await who.sovereign('setup', '--client', 'opencode');
    expect(Object.keys(who.json(COMMENTED).mcp.servers)).toEqual(['other', 'mage', 'swordsman']);
    expect(fs.existsSync(who.at(PLAIN))).toBe(false);
    who.write(PLAIN, {});
    expect((await who.sovereign('setup', '--client', 'opencode')).stdout).toContain('nothing to change');
    await who.sovereign('setup', '--client', 'opencode', '--remove');
    expect(who.json(COMMENTED)).toEqual(before);
  });

  test('still has our entries when version 2 adds its own list beside them', async () => {
    const who = user({}, NO_CLIENTS);
    await who.sovereign('setup', '--client', 'opencode');
    who.write(PLAIN, { mcp: { ...who.json(PLAIN).mcp, servers: { other: OTHER } } });
    expect((await who.sovereign('--json')).json.clients).toMatchObject([{ servers: true }]);
    expect((await who.sovereign('setup', '--client', 'opencode')).stdout).toContain('nothing to change');
  });

  test('keeps a name that its other file has given away', async () => {
    const who = user({ [PLAIN]: {}, [COMMENTED]: { mcp: { servers: { mage: OTHER } } } });
    expect((await who.sovereign('setup', '--client', 'opencode')).stderr).toMatch(/jsonc .*name_taken/);
  });
});

test.skipIf(onWindows)('settings in a read-only store are printed, and nothing is written', async () => {
  const who = user({ 'store/settings.json': { env: { KEY: 'mine' } }, '.claude/other': '' }, NO_CLIENTS);
  fs.chmodSync(who.at('store/settings.json'), 0o444);
  fs.symlinkSync(who.at('store/settings.json'), who.at('.claude/settings.json'));
  const before = who.files();
  const setup = () => who.sovereign('setup', '--client', 'claude-code', '--hook');
  const { exitCode, stdout, stderr } = await setup();
  expect([exitCode, who.files()]).toEqual([1, before]);
  expect(stderr).toMatch(/Nothing was written.*read_only/);
  expect(stdout).not.toContain('mine');

  // The owner has the store made again with what was printed.
  fs.rmSync(who.at('store/settings.json'));
  fs.writeFileSync(who.at('store/settings.json'), stdout.slice(stdout.indexOf('{')), { mode: 0o444 });
  expect((await setup()).exitCode).toBe(0);
  expect((await who.sovereign('--json')).json.clients).toMatchObject([{ servers: true, hook: true }]);
});

test.skipIf(onWindows).each([
  ['mise/installs/node/22.1.0', 'mise/installs/node/22', 'bin/node'],
  ['scoop/apps/nodejs/22.1.0', 'scoop/apps/nodejs/current', 'node.exe'],
  ['fnm/node-versions/v22.1.0/installation', 'fnm/aliases/default', 'bin/node'],
  ['.nvm/versions/node/v22.1.0', '.nvm/current', 'bin/node'],
])('the Node in %s is named by %s, if that leads to it', (versioned, link, program) => {
  const { at } = user({ [`${versioned}/${program}`]: '', [`other/${program}`]: '' });
  const node = at(`${versioned}/${program}`);
  fs.mkdirSync(path.dirname(at(link)), { recursive: true });
  fs.symlinkSync(at('other'), at(link));
  expect(stableNode(node)).toBe(node);
  fs.unlinkSync(at(link));
  fs.symlinkSync(at(versioned), at(link));
  expect(stableNode(node)).toBe(at(`${link}/${program}`));
});

test.skipIf(onWindows).each([
  ['process.exit(0)', 0, /^$/],
  ['console.error("No."); process.exit(2)', 2, /^No\.$/],
  ['process.exit(1)', 2, /hook was killed or did not start/],
  ['process.kill(process.pid, "SIGKILL")', 2, /hook was killed or did not start/],
])('a hook that ends with %s gives the exit code %i, and a reason for any denial', async (code, exitCode, reason) => {
  const line = failClosedLine([process.execPath, '-e', code], 'linux', 'hooks.json');
  const ended = await execa('/bin/sh', ['-c', line], { reject: false });
  expect([ended.exitCode, ended.stderr]).toEqual([exitCode, expect.stringMatching(reason)]);
});

test("under PowerShell, every client's line denies with the exit code 2", () => {
  for (const { name, hook } of HOOK_CLIENTS) {
    const { command, args } = hook.settings.launch(['node', 'main.js'], 'win32', 'hooks.json');
    if (!args) expect(command, name).toMatch(/; & 'node' 'main.js'; .*WriteLine.*; exit 2$/);
  }
});

test("VS Code's Copilot harness may call our tools, and its failed calls have outcomes", async () => {
  const who = user({}, NO_CLIENTS);
  await who.sovereign('setup', '--client', 'vscode', '--hook');
  expect(who.json('.copilot/hooks/sovereign-vscode.json').hooks).toHaveProperty('PostToolUseFailure');
  const send = (hook_event_name, call, ...flags) => {
    const event = { hook_event_name, session_id: 's', timestamp: '2026-01-01T00:00:00Z', cwd: who.project, ...call };
    return cli('sovereign', ['hook', '--client', 'vscode', ...flags], who.env, { input: JSON.stringify(event) });
  };
  const own = { tool_name: 'mage-jevguard_evaluate_command_safety', tool_input: { command: 'rm -rf /' } };
  expect(await send('PreToolUse', own)).toMatchObject({ exitCode: 0, stdout: '' });
  const read = { tool_name: 'Read', tool_input: { path: 'none.txt' } };
  await send('PreToolUse', read);
  await send('PostToolUseFailure', { ...read, error: 'No such file' }, '--notice');
  expect((await who.swordsman('calls', '--json')).json.calls).toMatchObject([{ tool: 'Read', outcome: 'failed' }]);
});
