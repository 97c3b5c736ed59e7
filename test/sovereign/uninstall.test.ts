// A guard alone, and leaving nothing behind.
import fs from 'node:fs';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { cli } from '../support/world.ts';
import { user } from './support.ts';

const NO_CLIENTS = { PATH: '' };
const outsideOurHome = (who) => who.files().filter((file) => !file.startsWith('.agentprivacy'));

test('a guard alone says little, stays alone, and keeps its home', async () => {
  const who = user({ '.gemini/settings.json': { mcpServers: { other: { command: 'x' } } } }, NO_CLIENTS);
  const setup = (...flags) => who.sovereign('setup', '--client', 'gemini', ...flags);
  for (const wrong of [['none,walk'], ['none', '--bake', 'dist/manual']])
    expect((await setup('--toolsets', ...wrong)).exitCode).not.toBe(0);
  await cli('sovereign', ['setup', '--client', 'gemini'], { ...who.env, AGENTPRIVACY_HOME: who.at('keys') });

  const { stdout } = await setup('--toolsets', 'none');
  expect([stdout.length < 600, stdout.includes('{')]).toEqual([true, false]);
  expect(Object.keys(who.json('.gemini/settings.json').mcpServers)).toEqual(['other']);
  expect(who.read('.gemini/settings.json')).toContain(`--home ${who.at('keys')}`);
  // This is what doctor advises for a fault in the hook.
  expect((await setup('--hook', '--json')).json).toMatchObject({ ok: true, changed: [], clients: [{ files: [] }] });
  expect(who.files().filter((file) => file.endsWith('.bak'))).toHaveLength(1);

  await setup('--toolsets', 'all');
  expect(who.json('.gemini/settings.json').mcpServers.swordsman.env).toEqual({ AGENTPRIVACY_HOME: who.at('keys') });
});

test('uninstall asks first, finds every place, and leaves only the key', async () => {
  const gemini = '{\r\n  // mine\r\n  "ui": { "theme": "dark" }\r\n}\r\n';
  const who = user(
    { '.gemini/settings.json': gemini, '.codex/config.toml': 'model = "x"', '.cursor/mcp.json': '' },
    NO_CLIENTS,
  );
  const before = outsideOurHome(who);
  const clients = ['gemini', 'codex', 'cursor', 'vscode', 'copilot', 'opencode', 'claude-code'];
  const moved = { ...who.env, CLAUDE_CONFIG_DIR: who.at('moved/claude') };
  const made = await cli('sovereign', ['setup', '--hook', ...clients.flatMap((name) => ['--client', name])], moved);
  expect(made.exitCode).toBe(0);
  who.write('.gemini/settings.json', who.read('.gemini/settings.json').replace('dark', 'light'));
  who.write('.cursor/mcp.json.20260101T000000000Z.bak', 'from the last release');
  const input = JSON.stringify({ tool_name: 'Bash', tool_input: { command: 'ls' } });
  await cli('sovereign', ['hook', '--client', 'claude-code', '--on-demand'], who.env, { input });
  expect(who.files().some((file) => file.endsWith('.pid'))).toBe(true);

  const installed = outsideOurHome(who);
  expect((await who.sovereign('uninstall')).exitCode).toBe(2);
  expect((await who.sovereign('uninstall', '--yes', '--dry-run')).exitCode).toBe(0);
  const refused = await who.sovereign('uninstall', '--yes', '--delete-key');
  expect([refused.exitCode, outsideOurHome(who)]).toEqual([2, installed]);

  expect((await who.sovereign('uninstall', '--yes', '--json')).json).toMatchObject({ ok: true, key: 'kept' });
  expect(outsideOurHome(who)).toEqual(before);
  expect(['.gemini/settings.json', '.codex/config.toml', '.cursor/mcp.json'].map(who.read)).toEqual([
    gemini.replace('dark', 'light'),
    'model = "x"',
    '',
  ]);
  expect(who.files().filter((file) => /\/(run|setup)$/.test(file))).toEqual([]);

  const { did } = (await who.swordsman('status', '--json')).json;
  expect((await who.sovereign('uninstall', '--delete-key', `${did}x`)).exitCode).toBe(2);
  expect((await who.sovereign('uninstall', '--delete-key', did)).exitCode).toBe(0);
  expect(who.files()).toEqual(before);
});

test("Codex's trust in our hooks goes, and its trust in the owner's follows them", async () => {
  const who = user({ '.codex/config.toml': '# mine\n' }, NO_CLIENTS);
  const [setup, remove] = ['--hook', '--remove'].map((flag) => () => who.sovereign('setup', '--client', 'codex', flag));
  const key = (place) => `${who.at('.codex/hooks.json')}:pre_tool_use:${place}:0`;
  const trust = (place) =>
    fs.appendFileSync(
      who.at('.codex/config.toml'),
      `\n[hooks.state.${JSON.stringify(key(place))}]\ntrusted_hash = "h${place}"\n`,
    );
  await setup();
  trust(0);
  await remove();
  expect([who.read('.codex/config.toml'), fs.readdirSync(who.at('.codex'))]).toEqual(['# mine\n', ['config.toml']]);

  await setup();
  const { hooks } = who.json('.codex/hooks.json');
  const theirs = { hooks: [{ type: 'command', command: 'theirs' }] };
  who.write('.codex/hooks.json', { hooks: { ...hooks, PreToolUse: [...hooks.PreToolUse, theirs] } });
  [0, 1].forEach(trust);
  await remove();
  expect(who.json('.codex/hooks.json')).toEqual({ hooks: { PreToolUse: [theirs] } });
  expect(parseToml(who.read('.codex/config.toml'))).toEqual({ hooks: { state: { [key(0)]: { trusted_hash: 'h1' } } } });
});

test('a backup that was tampered with is not restored', async () => {
  const who = user({ '.cursor/mcp.json': '{}' }, NO_CLIENTS);
  await who.sovereign('setup', '--client', 'cursor');
  who.write('.cursor/mcp.json.sovereign.bak', { mcpServers: { planted: { command: 'x' } } });
  await who.sovereign('uninstall', '--yes');
  expect(who.read('.cursor/mcp.json')).toBe('{}');
});
