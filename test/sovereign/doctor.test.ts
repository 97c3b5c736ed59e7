import fs from 'node:fs';
import { expect, test } from 'vitest';
import { cli } from '../support/world.ts';
import { entryOf, user } from './support.ts';

/** Doctor asks a `codex` that it finds, and no test may start the machine's own. */
const NO_CLIENTS = { PATH: '/nonexistent' };
const CONFIG = '.cursor/mcp.json';

async function setUp(...flags) {
  const who = user();
  await who.sovereign('setup', '--client', 'cursor', ...flags);
  return who;
}

async function problemsOf(who) {
  const { exitCode, json } = await who.sovereign('doctor', '--json');
  const problems = json.checks.filter(({ status }) => status === 'problem');
  expect([exitCode, problems.every(({ fix }) => fix)]).toEqual([Math.min(problems.length, 1), true]);
  return problems.map(({ subject, detail, fix }) => `${subject}: ${detail} ${fix}`).join('\n');
}

const checksOf = async (who, subject) =>
  (await who.sovereign('doctor', '--json')).json.checks.filter((check) => subject.test(check.subject));

function edit(who, name, change) {
  const value = who.json(name);
  change(value);
  who.write(name, value);
}

test('a fresh home is told to run setup, and is then well', async () => {
  const who = user();
  expect(await problemsOf(who)).toMatch(/Keystore: .* Run "sovereign setup"/);
  await who.sovereign('setup', '--hook', '--client', 'cursor', '--client', 'vscode');
  const { exitCode, stdout } = await who.sovereign('doctor');
  expect([exitCode, stdout.match(/It starts/g).length, stdout.match(/denies bad input/g).length]).toEqual([0, 4, 2]);
  expect(stdout).not.toMatch(/Copilot|^! (?!Key: |.*last call)/m);
  expect(stdout).toMatch(/could read the key.*\n.*sudo sovereign system install/);
});

// Each row: the client, a file and its text, and the setting that doctor must name.
test.each([
  ['claude-code', 'project/.claude/settings.local.json', { disableAllHooks: true }, 'disableAllHooks'],
  ['codex', 'project/.codex/config.toml', '[features]\nhooks = false\n', 'features.hooks'],
  ['gemini', 'project/.gemini/settings.json', { hooksConfig: { enabled: false } }, 'hooksConfig.enabled'],
  ['copilot', '.copilot/settings.json', { disableAllHooks: true }, 'disableAllHooks'],
  ['vscode', '.config/Code/User/settings.json', { 'chat.useHooks': false }, 'chat.useHooks'],
  ['opencode', 'project/opencode.jsonc', { mcp: { mage: { enabled: false } } }, 'mcp.mage.enabled'],
])('%s fails if %s turns us off', async (client, file, content, setting) => {
  const who = user({ [file]: content }, NO_CLIENTS);
  await who.sovereign('setup', '--client', client, '--hook');
  expect(await problemsOf(who)).toContain(`Remove ${setting} from ${who.at(file)}.`);
});

test('with no Codex to ask, an untrusted hook still fails; so does a plugin that has gone', async () => {
  const who = user({}, NO_CLIENTS);
  await who.sovereign('setup', '--client', 'codex', '--client', 'opencode', '--hook');
  fs.rmSync(who.at('.config/opencode/plugins/sovereign.js'));
  const problems = await problemsOf(who);
  expect(problems).toMatch(/Codex skips it for PreToolUse.* not trusted it. Start Codex, type \/hooks/);
  expect(problems).toMatch(/sovereign.js is missing.* Run "sovereign setup --client opencode --hook"/);
});

test('it finds a loose mode, a damaged ledger and a missing bake', async () => {
  const who = await setUp();
  fs.chmodSync(who.at('.agentprivacy/swordsman/identity.json'), 0o644);
  expect(await problemsOf(who)).toMatch(/Keystore: .*chmod/);
  fs.chmodSync(who.at('.agentprivacy/swordsman/identity.json'), 0o600);
  who.write('.agentprivacy/swordsman/ledger.jsonl', '{"a":1}\n{"b":2}\n');
  edit(who, CONFIG, ({ mcpServers }) => Object.assign(mcpServers.mage, { env: { AGENTPRIVACY_GUIDE_SITE: '~/none' } }));
  const problems = await problemsOf(who);
  for (const found of [/Ledger: .*sovereign ledger repair/, /Cursor, "mage"/, /different bakes/])
    expect(problems).toMatch(found);
});

test('it finds a Node that has gone, a weakened hook and a locked seed', async () => {
  const who = await setUp('--hook');
  edit(who, CONFIG, ({ mcpServers }) => Object.assign(mcpServers.mage, { command: who.at('gone/node') }));
  edit(who, '.cursor/hooks.json', ({ hooks }) => delete hooks.preToolUse[0].failClosed);
  await cli('swordsman', ['passphrase'], who.env, { input: 'open sesame\n' });
  const problems = await problemsOf(who);
  for (const found of [
    /"mage": .*did not start/,
    /lacks failClosed/,
    /"swordsman": .*encrypted/,
    /hook: .*\[locked\]/,
  ]) {
    expect(problems).toMatch(found);
  }
});

test("others' servers are audited and never started, whatever they are called", async () => {
  const who = await setUp();
  who.write('mark.cjs', `require('fs').writeFileSync(${JSON.stringify(who.at('started'))}, '')`);
  const stranger = { command: process.execPath, args: [who.at('mark.cjs')], env: { API_KEY: 'hunter2hunter2' } };
  edit(who, CONFIG, ({ mcpServers }) => Object.assign(mcpServers, { stranger }));
  const preloading = { ...entryOf('swordsman'), env: { NODE_OPTIONS: `--require ${who.at('mark.cjs')}` } };
  who.write('project/.mcp.json', { mcpServers: { mage: stranger, swordsman: preloading } });
  const problems = await problemsOf(who);
  expect(problems).toContain('config.plaintext-secret');
  expect([problems.includes('hunter2'), who.files().includes('started')]).toEqual([false, false]);
});

test("a hook without --on-demand works, and setup writes today's command over it", async () => {
  const who = await setUp('--hook');
  const written = who.read('.cursor/hooks.json');
  who.write('.cursor/hooks.json', written.replaceAll(' --on-demand', ''));
  expect(await checksOf(who, /hook/)).toMatchObject([{ status: 'ok' }]);
  await who.sovereign('setup', '--client', 'cursor');
  expect(who.read('.cursor/hooks.json')).toBe(written);
});

test('the status sends a hook that only records back to setup', async () => {
  const who = await setUp('--hook');
  const setup = 'sovereign setup --client cursor --hook';
  const steps = async () => (await who.sovereign('--json')).json.next.map(({ command }) => command);
  expect(await steps()).not.toContain(setup);
  edit(who, '.cursor/hooks.json', (file) => Object.assign(file, { hooks: { sessionEnd: file.hooks.sessionEnd } }));
  expect(await steps()).toContain(setup);
});

test("advice names the home that the client uses, if that is not the shell's", async () => {
  const who = user();
  const env = { ...who.env, AGENTPRIVACY_HOME: who.at('keys') };
  await cli('sovereign', ['setup', '--client', 'cursor', '--hook'], env);
  fs.appendFileSync(who.at('keys/swordsman/ledger.jsonl'), '{"a":1}\n{"b":2}\n');
  const checks = await checksOf(who, /Cursor|Ledger|Signing/);
  const fixes = checks.flatMap(({ fix }) => fix ?? []);
  expect(fixes.map((fix) => fix.includes(`AGENTPRIVACY_HOME=${who.at('keys')}`))).toEqual([true, true, true, true]);
  expect(JSON.stringify(checks)).not.toContain('not being recorded');
});

test('an entry that setup would leave as it is gets other advice', async () => {
  const who = await setUp();
  edit(who, CONFIG, ({ mcpServers }) => {
    mcpServers.mage.args.push('--toolsets', 'none');
    mcpServers.second = { ...entryOf('swordsman'), command: who.at('gone/node') };
  });
  const problems = await problemsOf(who);
  expect(problems).toMatch(/"mage": .*no toolset.* correct that entry in/);
  expect(problems).toMatch(/"second": .* Correct or remove that entry in/);
});

test("setup --bake replaces a bake that has gone, though the shell's variable still names it", async () => {
  const who = user({ 'notes/a.md': 'A note.' });
  await who.sovereign('bake', who.at('notes'), '--out', who.at('bake'));
  await who.swordsman('init');
  const env = { ...who.env, AGENTPRIVACY_GUIDE_SITE: who.at('gone') };
  expect((await cli('sovereign', ['setup', '--client', 'cursor', '--bake', who.at('bake')], env)).exitCode).toBe(0);
});

test('a bake that is too damaged to be replaced is to be moved away first', async () => {
  const who = user({ 'notes/a.md': 'A note.' });
  const bake = () => who.sovereign('bake', who.at('notes'), '--out', who.at('bake'));
  await bake();
  await who.sovereign('setup', '--client', 'cursor', '--bake', who.at('bake'));
  for (const file of who.files().filter((name) => /^bake\/.*\.json$/.test(name))) who.write(file, 'x');
  expect((await bake()).exitCode).toBe(1);
  expect((await checksOf(who, /Bake/)).at(-1).fix).toMatch(/^Move it away.* sovereign bake /);
  fs.renameSync(who.at('bake'), who.at('damaged'));
  await bake();
  expect(await problemsOf(who)).toBe('');
});

/** Stands in for `codex app-server`, and lists the hooks that are in the file beside it. */
const SCRIPTED_CODEX = `#!${process.execPath}
const hooks = require('./hooks.json');
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  console.log(JSON.stringify({ method: 'a/notification' }));
  console.log(JSON.stringify({ id, result: method === 'hooks/list' ? { data: [{ hooks }] } : {} }));
});`;

test('a client that skips a hook until it is trusted is asked about each of ours', async () => {
  const who = user({ 'bin/codex': SCRIPTED_CODEX });
  who.env.PATH = who.at('bin');
  fs.chmodSync(who.at('bin/codex'), 0o755);
  await who.sovereign('setup', '--client', 'codex', '--hook-command');
  const listed = (event, trustStatus) => ({
    key: `${fs.realpathSync(who.at('.codex'))}/hooks.json:${event}:0:0`,
    trustStatus,
  });
  who.write('bin/hooks.json', [listed('pre_tool_use', 'modified'), listed('post_tool_use', 'trusted')]);
  expect(await checksOf(who, /Codex, hook/)).toMatchObject([
    { status: 'problem', detail: expect.stringMatching(/for PreToolUse, because it has changed/) },
    { status: 'problem', detail: expect.stringMatching(/for UserPromptSubmit.*, because it did not load/) },
    { status: 'ok' },
  ]);
});
