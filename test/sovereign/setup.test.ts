import fs from 'node:fs';
import { execa } from 'execa';
import fc from 'fast-check';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { parseJsonc } from '../../guard/syntax.ts';
import { CLIENTS } from '../../shared/clients/index.ts';
import { packagePath } from '../../shared/host/settings.ts';
import { machineOf } from '../../sovereign/clients/machine.ts';
import { stableNode } from '../../sovereign/clients/node.ts';
import { editJsonc } from '../../sovereign/setup/jsonc.ts';
import { entryOf, user } from './support.ts';

const OURS = { mage: entryOf('mage'), swordsman: entryOf('swordsman') };
const CURSOR = '.cursor/mcp.json';
const CODEX = '.codex/config.toml';

const filesOn = (...machine) =>
  Object.fromEntries(CLIENTS.map(({ name, files }) => [name, files(machineOf(...machine))]));
const launchOf = (client, ...how) => CLIENTS.find(({ name }) => name === client).hook.settings.launch(...how);

test.each([
  ['linux', '/h', {}, '/h/.config/Claude/', '/h/.config/Code/User/', '/h/.codex/', '/h/'],
  [
    'linux',
    '/h',
    { XDG_CONFIG_HOME: '/x', CODEX_HOME: '/c', CLAUDE_CONFIG_DIR: '/d' },
    '/x/Claude/',
    '/x/Code/User/',
    '/c/',
    '/d/',
  ],
  [
    'darwin',
    '/h',
    {},
    '/h/Library/Application Support/Claude/',
    '/h/Library/Application Support/Code/User/',
    '/h/.codex/',
    '/h/',
  ],
  ['win32', 'C:\\h', { APPDATA: 'D:\\r' }, 'D:\\r\\Claude\\', 'D:\\r\\Code\\User\\', 'C:\\h\\.codex\\', 'C:\\h\\'],
])('the files on %s, from %s and %j', (platform, home, env, desktop, vscode, codex, claude) => {
  expect(filesOn(platform, home, env)).toMatchObject({
    'claude-desktop': { config: `${desktop}claude_desktop_config.json` },
    vscode: { config: `${vscode}mcp.json` },
    codex: { config: `${codex}config.toml`, hooks: `${codex}hooks.json` },
    'claude-code': { config: `${claude}.claude.json` },
  });
});

test("Windows' Store install has its own folder, and its shells their own quoting", () => {
  const { folder } = filesOn('win32', 'C:\\h', {}, ['Claude_x'])['claude-desktop'];
  expect(folder).toBe('C:\\h\\AppData\\Local\\Packages\\Claude_x\\LocalCache\\Roaming\\Claude');
  const argv = ['C:\\Program Files\\node.exe', "C:\\O'Neil’s $x\\main.js"];
  expect(launchOf('claude-code', argv, 'win32', 'f')).toEqual({
    command: argv[0],
    args: [argv[1]],
    onFailure: 'block',
  });
  expect(launchOf('cursor', argv, 'win32', 'f').command.split('; ').slice(-4)).toEqual([
    "& 'C:\\Program Files\\node.exe' 'C:\\O''Neil’’s $x\\main.js'",
    'if ($?) { exit 0 }',
    expect.stringContaining('Denied, because the hook was killed'),
    'exit 2',
  ]);
});

test('it sets up what it finds, once, and only when told to', async () => {
  const who = user({ '.claude.json': {}, [CURSOR]: '', [CODEX]: '' });
  const before = who.files();
  expect(await who.sovereign('setup', '--hook', '--print')).toMatchObject({ exitCode: 0 });
  expect(await who.sovereign('setup', '--hook')).toMatchObject({ exitCode: 2 });
  expect(who.files()).toEqual(before);

  expect((await who.sovereign('setup', '--hook', '--yes')).exitCode).toBe(0);
  expect(who.json(CURSOR)).toEqual({ mcpServers: OURS });
  expect(who.json('.claude.json').mcpServers.mage).toEqual({ type: 'stdio', ...OURS.mage });
  const awaited = Object.entries(OURS).map(([name, entry]) => [name, { required: true, ...entry }]);
  expect(parseToml(who.read(CODEX))).toEqual({ mcp_servers: Object.fromEntries(awaited) });
  expect(Object.keys(who.json('.cursor/hooks.json').hooks)).toHaveLength(10);
  expect((await who.swordsman('status')).exitCode).toBe(0);

  const after = who.files();
  expect((await who.sovereign('setup', '--hook')).stdout.match(/nothing to change/g)).toHaveLength(3);
  expect(who.files()).toEqual(after);
});

test.each([
  [
    'cursor',
    CURSOR,
    '// Mine\r\n{\r\n\t"mcpServers": {\r\n\t\t"x": {"command":"x", "env":{"K":"hunter2"}} // é\r\n\t}\r\n}',
  ],
  ['cursor', CURSOR, '{\n    "mcpServers": {\n        /* a */ "x": {},\n        // b\n    },\n}\n'],
  ['cursor', CURSOR, '{"mcpServers":{"x":{}},"__proto__":1,"n":12345678901234567890}'],
  ['cursor', CURSOR, '\ufeff{ "mcpServers": { } }'],
  [
    'codex',
    CODEX,
    '# Mine\r\nnote = """\r\n[mcp_servers.mage]\r\n"""\r\n\r\n[mcp_servers.x] # é\r\nenv.K = "hunter2"\r\n',
  ],
  ['codex', CODEX, 'mcp_servers = { x = { command = "x" } }\nwhen = 2020-01-01\n'],
  ['codex', CODEX, '[mcp_servers]\nx.command = "x"\n'],
  [
    'claude-code',
    '.claude/settings.json',
    '{\n  "hooks": {\n    "PreToolUse": [\n      { "hooks": [{ "command": "x" }] }\n    ]\n  }\n}\n',
  ],
])("%s's %s comes back byte for byte: %j", async (client, name, text) => {
  const who = user({ [name]: text });
  const { exitCode, stdout } = await who.sovereign('setup', '--client', client, '--hook');
  expect([exitCode, stdout.includes('hunter2')]).toEqual([0, false]);
  expect(who.read(name)).toContain('main.js');
  if (text.includes('\r')) expect(who.read(name)).not.toMatch(/[^\r]\n/);
  const backup = who.files().find((file) => file.startsWith(name) && file.endsWith('.bak'));
  expect([who.read(backup), fs.statSync(who.at(backup)).mode & 0o777]).toEqual([text, 0o600]);
  await who.sovereign('setup', '--client', client, '--remove');
  expect([who.read(name), who.files().includes(backup)]).toEqual([text, false]);
});

test('adding and removing a member keeps every comment, however they are placed', async () => {
  const gap = fc.constantFrom('', ' ', '\n  ', '\r\n\t', ' /*c,*/ ', ' //c}\n');
  const shape = [fc.array(fc.tuple(gap, gap), { maxLength: 3 }), gap, fc.boolean(), fc.nat(3)];
  await fc.assert(
    fc.asyncProperty(...shape, async (gaps, end, trailing, gone) => {
      const members = gaps.map(([before, after], i) => `${before}"k${i}": ${i}${after}`);
      const text = `{${members.join(',')}${trailing && gaps.length > 0 ? ',' : ''}${end}}`;
      const edited = editJsonc(editJsonc(text, { path: ['new', 0], value: 1 }), { path: [`k${gone}`] });
      const kept = gaps.map((_, i) => [`k${i}`, i]).filter(([, i]) => i !== gone);
      expect(await parseJsonc(edited, 'it')).toEqual({ ...Object.fromEntries(kept), new: [1] });
      expect(edited.match(/\/[/*]c/g)).toEqual(text.match(/\/[/*]c/g));
    }),
    { numRuns: 1000 },
  );
});

test.each([
  ['bad_json', CURSOR, '{"mcpServers": {'],
  ['bad_json', CURSOR, '{} /* open'],
  ['bad_config', CURSOR, '{"mcpServers": []}'],
  ['bad_config', CURSOR, '{"mcpServers": {}, "mcpServers": {}}'],
  ['bad_config', CURSOR, Buffer.from('{"a": "é"}', 'latin1')],
  ['name_taken', CURSOR, '{"mcpServers": {"swordsman": {"command": "other"}}}'],
  ['bad_config', '.cursor/hooks.json', '{"hooks": {"preToolUse": {}}}'],
  ['bad_syntax', CODEX, '[mcp_servers'],
])('%s leaves %s alone: %s', async (code, name, content) => {
  const who = user({ [name]: content });
  const before = who.files();
  const { exitCode, stderr } = await who.sovereign('setup', '--hook', '--yes');
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(code)]);
  await who.sovereign('setup', '--remove', '--yes');
  expect([who.files(), fs.readFileSync(who.at(name))]).toEqual([before, Buffer.from(content)]);
});

test('a link and a mode are kept, and a byte order mark is not', async () => {
  const who = user({ 'dotfiles/mcp.json': '\ufeff{}', '.cursor/other': '' });
  fs.chmodSync(who.at('dotfiles/mcp.json'), 0o664);
  fs.symlinkSync('../dotfiles/mcp.json', who.at(CURSOR));
  await who.sovereign('setup', '--client', 'cursor');
  expect(who.json('dotfiles/mcp.json')).toEqual({ mcpServers: OURS });
  expect([fs.lstatSync(who.at(CURSOR)).isSymbolicLink(), fs.statSync(who.at(CURSOR)).mode & 0o777]).toEqual([
    true,
    0o664,
  ]);
  expect(fs.readdirSync(who.at('dotfiles'))).toEqual(['mcp.json']);
});

test("a moved install is mended, and the owner's additions stay", async () => {
  const old = `[mcp_servers.mage]\ncommand = '/old/node' # why\nargs = ["/old/dist/mage/main.js", "--toolsets", "guard"]\n\n[mcp_servers.mage.env]\nLOG_LEVEL = "warn"\n`;
  const who = user({ [CODEX]: old }, { AGENTPRIVACY_HOME: '~/keys' });
  await who.sovereign('setup', '--client', 'codex');
  expect(parseToml(who.read(CODEX)).mcp_servers.mage).toEqual({
    command: process.execPath,
    args: [...OURS.mage.args, '--toolsets', 'guard'],
    env: { LOG_LEVEL: 'warn', AGENTPRIVACY_HOME: who.at('keys') },
  });
  expect([who.read(CODEX).includes('# why'), who.files().includes('keys/swordsman/identity.json')]).toEqual([
    true,
    true,
  ]);
  await who.sovereign('setup', '--client', 'codex', '--remove');
  expect(who.read(CODEX).trim()).toBe('');
});

test('a socket, once chosen, is used by the hook too, and no keystore is made', async () => {
  const who = user();
  await who.sovereign('setup', '--client', 'cursor', '--socket', '~/s');
  await who.sovereign('setup', '--client', 'cursor', '--hook');
  expect(who.json(CURSOR).mcpServers.swordsman.args.slice(1)).toEqual(['--connect', who.at('s')]);
  expect(who.json('.cursor/hooks.json').hooks.preToolUse[0].command).toContain(`--socket ${who.at('s')}`);
  expect(who.files()).not.toContain('.agentprivacy/swordsman');
});

test("the hook's line survives a shell, and denies if Node has gone", async () => {
  const who = user({}, { AGENTPRIVACY_HOME: `~/it's "a" $(home) é` });
  await who.sovereign('setup', '--client', 'claude-code', '--hook');
  const { command } = who.json('.claude/settings.json').hooks.PreToolUse[0].hooks[0];
  const input = JSON.stringify({ tool_name: 'Bash', tool_input: { command: 'ls' } });
  const run = (line) =>
    execa('/bin/sh', ['-c', line], { input, env: { HOME: who.home }, extendEnv: false, reject: false });
  expect((await run(command)).exitCode).toBe(0);
  expect(await who.evidence()).toHaveLength(1);
  expect(await run(command.replaceAll(stableNode(), who.at('gone')))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(who.at('.claude/settings.json')),
  });
});

test('--toolsets and --bake shape both entries, and the cost is said', async () => {
  const who = user();
  const setup = (...flags) => who.sovereign('setup', '--client', 'opencode', ...flags);
  const flagsOf = (server) => who.json('.config/opencode/opencode.json').mcp[server].command.slice(2);
  const kilobytes = ({ stdout }) => Number(/can add ([\d.]+) KB/.exec(stdout)[1]);
  for (const wrong of [
    ['--toolsets', 'wlak'],
    ['--toolsets', 'city'],
    ['--bake', '~/none'],
  ]) {
    expect((await setup(...wrong)).stderr).toMatch(/bad_usage|no_bake/);
  }
  expect(who.files()).toEqual(['project', 'project/README.md']);

  const bake = packagePath('dist', 'manual');
  const few = await setup('--toolsets', 'walk,City', '--bake', bake);
  expect([flagsOf('mage'), flagsOf('swordsman')]).toEqual([
    ['--toolsets', 'walk,city'],
    ['--toolsets', 'walk'],
  ]);
  expect(who.json('.config/opencode/opencode.json').mcp.mage.environment).toEqual({ AGENTPRIVACY_GUIDE_SITE: bake });
  expect(kilobytes(await setup('--toolsets', 'all'))).toBeGreaterThan(kilobytes(few));
  expect(flagsOf('mage')).toEqual([]);
});

test("Gemini CLI's one file and OpenCode's plugin are written and taken out", async () => {
  const who = user({ '.gemini/settings.json': { theme: 'mine' } });
  const setup = (flag) => who.sovereign('setup', '--client', 'gemini', '--client', 'opencode', flag);
  const plugin = '.config/opencode/plugins/sovereign.js';
  await setup('--hook');
  expect(who.json('.gemini/settings.json')).toMatchObject({ mcpServers: OURS, hooks: { BeforeTool: [{}] } });
  expect(who.files()).toContain(plugin);
  await setup('--remove');
  expect(who.json('.gemini/settings.json')).toEqual({ theme: 'mine' });
  expect(who.files().filter((file) => /^\.(config|gemini)/.test(file))).toEqual(['.gemini', '.gemini/settings.json']);
});

test("Homebrew's Node is named by the link that follows an upgrade", () => {
  const who = user({ 'Cellar/node@22/22.1.0/bin/node': '', 'opt/other': '' });
  const node = who.at('Cellar/node@22/22.1.0/bin/node');
  expect(stableNode(node)).toBe(node);
  fs.symlinkSync('../Cellar/node@22/22.1.0', who.at('opt/node@22'));
  expect(stableNode(node)).toBe(who.at('opt/node@22/bin/node'));
});

test("LibreChat's entries are printed as YAML", async () => {
  const { stdout } = await user().sovereign('setup', '--client', 'librechat');
  expect(parseYaml(stdout).mcpServers.mage).toEqual({ type: 'stdio', ...OURS.mage, serverInstructions: true });
});
