// What `sovereign run` decides before any sandbox starts. test/ci/sandbox.test.ts runs the real one on Linux.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLIENTS } from '../../shared/clients/index.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { outsideSocket, sandboxLinks } from '../../shared/host/socket.ts';
import { checkSandbox } from '../../sovereign/doctor/sandbox.ts';
import { APPARMOR_STEPS, explainFailure } from '../../sovereign/run/bubblewrap/trouble.ts';
import { sandboxFor } from '../../sovereign/run/choose.ts';
import { profileFor } from '../../sovereign/run/profile.ts';
import { proveSandbox } from '../../sovereign/run/proof.ts';
import { findSeatbelt } from '../../sovereign/run/seatbelt/index.ts';
import { seatbeltProfile } from '../../sovereign/run/seatbelt/rules.ts';
import { chooseVariables } from '../../sovereign/run/variables.ts';
import { tempDir, tempFile, tempTree } from '../support/world.ts';

const SEED = '.agentprivacy/swordsman/identity.json';
const PROJECT = 'my "work" (1)';

function mac(files = {}) {
  const home = tempTree({
    [SEED]: 'seed',
    '.zshrc': '# mine',
    '.ssh/id_ed25519': 'key',
    'Documents/tax': '',
    'Library/Keychains/login.keychain-db': '',
    [`${PROJECT}/.git/config`]: '',
    ...files,
  });
  const at = (name) => path.resolve(home, name);
  const settings = readSettings({ AGENTPRIVACY_HOME: at('.agentprivacy') });
  const project = at(PROJECT);
  const grants = { read: [], write: [] };
  const profile = profileFor({ platform: 'darwin', home, project, folder: project, settings, programs: [], grants });
  return { home, at, profile, launch: { profile, cwd: project, env: {}, stdio: 'ignore' } };
}

describe('variables', () => {
  const SHELL = {
    PATH: '/bin',
    JAVA_HOME: '/java',
    DISPLAY: ':0',
    ANTHROPIC_API_KEY: 'a',
    ANTHROPIC_ADMIN_KEY: 'b',
    OPENAI_API_KEY: 'c',
    AWS_SECRET_ACCESS_KEY: 'd',
    GH_TOKEN: 'e',
    GITHUB_TOKEN: 'f',
    PROD: 'g',
    HTTPS_PROXY: 'http://me:hunter2@proxy:3128',
  };
  function passedTo(name, config = {}, named = []) {
    const client = CLIENTS.find((known) => known.name === name)?.variables(SHELL, config);
    return Object.keys(chooseVariables(SHELL, client, named).passed).slice(2);
  }

  test('a command gets ordinary ones, and the owner hears the names of the rest', () => {
    const { passed, withheld } = chooseVariables(SHELL, undefined, []);
    expect(passed).toEqual({ PATH: '/bin', JAVA_HOME: '/java' });
    expect(withheld).toEqual(Object.keys(SHELL).slice(3).sort());
  });

  test('a client gets its own login, and no other', () => {
    expect(passedTo('claude-code')).toEqual(['ANTHROPIC_API_KEY']);
    expect(passedTo('copilot')).toEqual(['GH_TOKEN']);
    expect(passedTo('gemini')).toEqual([]);
    expect(passedTo('codex', { model_providers: { own: { env_key: 'PROD' } } })).toEqual(['OPENAI_API_KEY', 'PROD']);
    const config = { provider: { own: { options: { apiKey: '{env:PROD}' } } }, mcp: { a: '{env:GH_TOKEN}' } };
    expect(passedTo('opencode', config)).toEqual(['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'PROD']);
  });

  test('the owner can name one, and a value given by mistake is not repeated', () => {
    expect(passedTo(undefined, {}, ['HTTPS_PROXY'])).toEqual(['HTTPS_PROXY']);
    expect(() => passedTo(undefined, {}, ['TOKEN=hunter2'])).toThrow(/^"TOKEN=…" is not/);
  });
});

test('a dot file that holds a secret is hidden, and its neighbours are not', () => {
  const secret = 'export DEPLOY_TOKEN=h7Kq2mX9vB4nR8sW';
  const { at, profile } = mac({ '.bashrc': secret, '.config/fish/config.fish': secret, '.tool/a.toml': 'a = 1' });
  expect(profile.withSecrets).toEqual([at('.bashrc'), at('.config/fish/config.fish')]);
  expect(['.bashrc', '.zshrc'].map((name) => profile.view.rules.get(at(name)))).toEqual(['hidden', 'read']);
});

describe('Seatbelt', () => {
  /** Reads the rules on paths as the language is described: the last that matches holds, and with none it is denied. */
  function allows({ text, parameters }, operation, file) {
    const rules = [
      ...text.matchAll(/^\((allow|deny) file-(read|write)\* \((subpath|literal) \(param "(\w+)"\)\)\)$/gm),
    ];
    const last = rules.findLast(
      ([, , kind, filter, name]) =>
        kind === operation &&
        (file === parameters[name] || (filter === 'subpath' && file.startsWith(`${parameters[name]}/`))),
    );
    return last?.[1] === 'allow';
  }

  test('its rules allow what the profile does, and name no path in their text', () => {
    const { home, at, profile } = mac();
    const guarded = profile.guarded.map((one) => one.path);
    const rules = seatbeltProfile(profile.view, guarded, { scratch: '/scratch', sockets: ['/out/s'] });
    const accessTo = (name) => ['read', 'write'].filter((operation) => allows(rules, operation, at(name))).join();
    const expected = {
      [SEED]: '',
      '.agentprivacy/swordsman': '',
      '.ssh/id_ed25519': '',
      'Documents/tax': '',
      'Library/Keychains/login.keychain-db': '',
      'Library/LaunchAgents/new.plist': '',
      '.zshenv': '',
      '/tmp/other': '',
      '.zshrc': 'read',
      '/usr/bin/env': 'read',
      [`${PROJECT}/.git/config`]: 'read',
      [`${PROJECT}/.git/hooks/pre-commit`]: 'read',
      [`${PROJECT}/.mcp.json`]: 'read',
      // Neither can be renamed, to carry its settings out from under their rules.
      [`${PROJECT}/.git`]: 'read',
      [PROJECT]: 'read',
      [`${PROJECT}/.git/index`]: 'read,write',
      [`${PROJECT}/src/new.ts`]: 'read,write',
      '/scratch/a': 'read,write',
    };
    expect(Object.fromEntries(Object.keys(expected).map((name) => [name, accessTo(name)]))).toEqual(expected);
    expect(rules.text).toMatch(/^\(version 1\)\n\(deny default\)\n/);
    expect(rules.text).not.toContain(home);
    for (const line of rules.text.split('\n')) expect(line.split('(').length, line).toBe(line.split(')').length);
  });

  /** A stand-in for sandbox-exec, which runs this script with the command as its arguments. */
  function standIn(script) {
    const program = tempFile(`#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift\n${script}\n`);
    fs.chmodSync(program, 0o755);
    return findSeatbelt(program);
  }

  test.each([
    ['enforces nothing', 'exec "$@"', 'could open the seed'],
    [
      'hides only the seed',
      'a=$1 b=$2 c=$3; shift 5; exec "$a" "$b" "$c" sh /absent "$@"',
      'could write a start-up file',
    ],
    [
      'protects only what exists',
      'a=$1 b=$2 c=$3; for last; do :; done; exec "$a" "$b" "$c" sh /absent "$last"',
      'could write',
    ],
    ['rejects the rules', 'exit 65', 'exit 65'],
    ['runs nothing', 'exit 0', 'exit 0'],
  ])('one that %s is refused, and the test leaves no trace', async (_, script, why) => {
    const { home, at, launch } = mac();
    const before = fs.readdirSync(home);
    await expect(proveSandbox(standIn(script), launch, at(SEED), home)).rejects.toMatchObject({
      code: 'sandbox_unproved',
      message: expect.stringContaining(why),
    });
    expect([fs.readdirSync(home), fs.readFileSync(at('.zshrc'), 'utf8')]).toEqual([before, '# mine']);
  });

  test.runIf(process.platform === 'darwin')('the real one passes its test', async () => {
    const { home, at, launch } = mac();
    await expect(
      proveSandbox(findSeatbelt(), { ...launch, stdio: undefined }, at(SEED), home),
    ).resolves.toBeUndefined();
  });

  test('the command gets the socket and a temporary folder, which both go afterwards', async () => {
    const { at, launch } = mac();
    const [home, socket] = [at('.agentprivacy'), tempFile('')];
    const script = `echo "$AGENTPRIVACY_SOCKET"; readlink "$1"/*; echo "$TMPDIR"`;
    const command = ['/bin/sh', '-c', `(${script}) > seen; exit 7`, 'sh', sandboxLinks(home)];
    expect(await standIn('exec "$@"').run({ ...launch, swordsman: { socket, home } }, command)).toBe(7);
    const [named, linked, scratch] = fs.readFileSync(at(`${PROJECT}/seen`), 'utf8').split('\n');
    expect([named, linked, fs.existsSync(scratch), fs.readdirSync(sandboxLinks(home))]).toEqual([
      socket,
      socket,
      false,
      [],
    ]);
  });

  test("a sandbox's link is followed only where the keystore is out of sight", () => {
    const [home, socket] = [tempDir(), tempFile('')];
    fs.mkdirSync(sandboxLinks(home));
    fs.symlinkSync('/absent', path.join(sandboxLinks(home), 'a'));
    fs.symlinkSync(socket, path.join(sandboxLinks(home), 'b'));
    expect(outsideSocket(home)).toBe(socket);
    fs.mkdirSync(path.join(home, 'swordsman'));
    expect(outsideSocket(home)).toBeUndefined();
  });
});

test('on Windows it names a way that exists there, and doctor has nothing to warn of', async () => {
  expect(() => sandboxFor('win32')).toThrow(/WSL 2/);
  expect(await checkSandbox({}, 'win32')).toEqual([]);
});

test("bubblewrap's failure is given in its own words, with the steps for that cause alone", () => {
  const ubuntu = (name) => ({ 'kernel.apparmor_restrict_unprivileged_userns': '1' })[name];
  const denied = 'bwrap: setting up uid map: Permission denied';
  expect(explainFailure(denied, ubuntu)).toMatch(/uid map: Permission denied.*apparmor_parser -r/);
  expect(fs.readFileSync('docs/reference/sandbox.md', 'utf8')).toContain(APPARMOR_STEPS.join('\n'));
  expect(explainFailure(denied, () => undefined)).not.toMatch(/apparmor/i);
  for (const said of ["bwrap: Can't mount proc on /newroot/proc: Operation not permitted", 'bwrap: Out of memory']) {
    expect(explainFailure(said, ubuntu)).toContain(said);
    expect(explainFailure(said, ubuntu)).not.toMatch(/apparmor|namespace/i);
  }
});
