// What needs no root: the text of an administrator's settings, and a hook whose package has been deleted.
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { hooksIn, isSystemHandler } from '../../shared/clients/installed.ts';
import { SYSTEM_COMMANDS } from '../../shared/clients/managed.ts';
import { SYSTEM_PROGRAM } from '../../shared/host/system.ts';
import { parseAs } from '../../sovereign/clients/configs.ts';
import { withManagedHook, withoutManagedHook } from '../../sovereign/system/hooks-managed.ts';
import { cli, tempTree } from '../support/world.ts';
import { user } from './support.ts';

/** The client's declaration, with its administrator's file moved to a temporary folder. */
function managed(name, files = {}) {
  const client = HOOK_CLIENTS.find((known) => known.name === name);
  const file = `${tempTree(files)}/${client.hook.managed.file('linux').split('/').at(-1)}`;
  const place = { ...client.hook.managed, file: () => file, otherFile: undefined };
  return {
    client,
    file,
    add: (text) => withManagedHook(client, place, text),
    remove: (text) => withoutManagedHook(client, place, text),
  };
}

describe("an administrator's settings", () => {
  test.each(HOOK_CLIENTS.filter(({ hook }) => hook.managed).map(({ name }) => name))(
    '%s gets a command for every event, once, and a file that held nothing else goes again',
    async (name) => {
      const { client, file, add, remove } = managed(name);
      const { events, notices } = client.hook.settings;
      const text = await add('');
      const hooks = hooksIn(await parseAs(file, text), client.hook.settings);
      expect(hooks.map(({ event }) => event)).toEqual([...events, ...notices].map((event) => event.name));
      expect(hooks.every(({ handler }) => isSystemHandler(handler, client))).toBe(true);
      expect([await add(text), await remove(text)]).toEqual([text, undefined]);
      expect(SYSTEM_COMMANDS).toBe(`${SYSTEM_PROGRAM}/bin`);
    },
  );

  test.each([
    ['codex', '# Ours.\r\nallowed_sandbox_modes = ["read-only"]\r\n'],
    ['codex', '[features]\nhooks = true\n[hooks]\nmanaged_dir = "/a"\n[[hooks.PreToolUse]]\nmatcher = "Bash"\n'],
    [
      'gemini',
      '{\n  // Ours.\n  "hooks": {\n    "BeforeTool": [\n      {"hooks": [{"command": "audit"}]}\n    ]\n  }\n}\n',
    ],
    ['cursor', '{"version": 1, "hooks": {"stop": [{"command": "audit"}]}}'],
  ])('%s keeps what was there, to the byte: %j', async (name, before) => {
    const { add, remove } = managed(name);
    const text = await add(before);
    expect(text).toContain('hook --system');
    expect([await add(text), await remove(text)]).toEqual([text, before]);
  });

  test("Codex's feature is pinned inside a table that the administrator opened", async () => {
    const text = await managed('codex').add('[features]\napps = false\n');
    expect(parseToml(text)).toMatchObject({ features: { apps: false, hooks: true }, hooks: { PreToolUse: [{}] } });
  });

  test('settings in which the hook could not work are refused', async () => {
    const off = managed('claude-code', { 'other.json': { disableAllHooks: true } });
    await expect(off.add('')).rejects.toThrow(/disableAllHooks in .*other.json/);
    await expect(managed('codex').add('hooks.PreToolUse = []\n')).rejects.toThrow(/inline list/);
  });
});

describe.skipIf(process.platform === 'win32')('with the package deleted', () => {
  const argv = [process.execPath, "/gone/it's/dist/sovereign/main.js", 'hook', '--client', 'any'];
  const file = "/home/o'neil $x/settings.json";
  const run = ({ command }) => execa('/bin/sh', ['-c', command], { reject: false });

  test.each(HOOK_CLIENTS.filter(({ name }) => name !== 'opencode'))(
    '$name is blocked with one sentence',
    async (client) => {
      const { settings, answer } = client.hook;
      const { exitCode, stderr, stdout } = await run(settings.launch(argv, 'linux', file));
      expect([exitCode, stderr.split('\n').length, stderr.endsWith(`from ${file}.`)]).toEqual([2, 1, true]);
      if (['copilot', 'cursor'].includes(client.name))
        expect(answer({ decision: 'deny', reason: stderr })).toMatchObject(JSON.parse(stdout));
      expect(await run(settings.launchNotice(argv, 'linux'))).toMatchObject({ exitCode: 0, stderr: '' });
    },
  );

  test("OpenCode's plugin names itself", async () => {
    const handler = { command: argv[0], args: argv.slice(1), timeout: 30 };
    const folder = tempTree({ 'sovereign.json': { hooks: { 'tool.execute.before': [handler] } } });
    fs.copyFileSync('dist/plugins/opencode.js', `${folder}/sovereign.mjs`);
    const script = `const { Sovereign } = await import('${pathToFileURL(folder)}/sovereign.mjs');
      await (await Sovereign({}))['tool.execute.before']({}, {}).catch(({ message }) => console.log(message));`;
    const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', script]);
    expect(stdout).toMatch(/^sovereign hook: Blocked, .* delete \/.*sovereign\.mjs\.$/);
  });
});

test("the last release's command is still recognised", () => {
  const { settings } = HOOK_CLIENTS.find(({ name }) => name === 'claude-code').hook;
  const command = '/bin/node /p/dist/sovereign/main.js hook --client claude-code --on-demand || exit 2';
  expect(hooksIn({ hooks: { PreToolUse: [settings.item({ command })] } }, settings)).toHaveLength(1);
});

test('doctor accepts a client that has only the hook, and follows the hook to its home', async () => {
  const who = user();
  const env = { ...who.env, AGENTPRIVACY_HOME: who.at("it's keys") };
  await cli('sovereign', ['setup', '--client', 'cursor', '--toolsets', 'none'], env);
  const { exitCode, stdout } = await who.sovereign('doctor');
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`${who.at("it's keys")}/swordsman holds`)]);
  expect(stdout).not.toContain('not set up');
});

test('the proxy says what to do with a remote server, and does not repeat its address', async () => {
  const { exitCode, stderr } = await user().sovereign('proxy', '--', 'https://127.0.0.1:1/mcp?token=abc');
  expect([exitCode, stderr.includes('token=')]).toEqual([2, false]);
  expect(stderr).toMatch(/hook checks calls to remote servers.*mcp-remote/s);
});
