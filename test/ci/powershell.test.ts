// The README's commands, as written, in the PowerShell that PWSH names. On Windows `npm` is a PowerShell script, and
// PowerShell takes a bare `--` out of a script's arguments.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tempTree } from '../support/world.ts';

const { PWSH } = process.env;
const NODE = path.dirname(process.execPath);
const NPM = path.dirname(path.dirname(fs.realpathSync(path.join(NODE, 'npm'))));
const COMMANDS = [...fs.readFileSync('README.md', 'utf8').matchAll(/^```sh\n(.*?)^```$/gms)].flatMap(([, block]) =>
  block.trim().split('\n'),
);

/** A built clone in a new home. Its `npm test` only shows that it was reached, since the tests are running already. */
function newUser(launcher) {
  const { scripts, bin, name, version, type } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  const kept = { demo: scripts.demo, setup: scripts.setup, test: 'echo tests reached' };
  const home = tempTree({
    'launcher/npm.ps1': launcher,
    'clone/package.json': { name, version, type, bin, scripts: kept },
    'clone/scripts/ready.mjs': '',
    '.claude/settings.json': '{}',
  });
  const at = (file) => path.join(home, file);
  fs.symlinkSync(path.resolve('dist'), at('clone/dist'));
  fs.symlinkSync(path.dirname(NPM), at('launcher/node_modules'));
  fs.chmodSync(at('launcher/npm.ps1'), 0o755);
  const env = {
    HOME: home,
    PATH: [at('launcher'), at('bin'), NODE, '/usr/bin', '/bin'].join(':'),
    npm_config_prefix: home,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    POWERSHELL_TELEMETRY_OPTOUT: '1',
    POWERSHELL_UPDATECHECK: 'Off',
    TERM: 'dumb',
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
  };
  function typed(lines) {
    const script = [
      '$ErrorActionPreference = "Stop"',
      ...lines.flatMap((line) => [line, 'if ($LASTEXITCODE) { exit 1 }']),
    ];
    const options = { cwd: at('clone'), env, extendEnv: false, reject: false, all: true, input: '' };
    fs.writeFileSync(at('typed.ps1'), script.join('\n'));
    // Setup asks its questions only in a terminal. Each gets its default answer.
    const inTerminal = `while sleep 1; do echo; done | script -qec '${PWSH} -NoProfile -File ${at('typed.ps1')}' /dev/null`;
    return execa('sh', ['-c', inTerminal], options);
  }
  return { at, typed };
}

const LAUNCHERS = {
  'that npm ships': () => fs.readFileSync(path.join(NPM, 'bin/npm.ps1'), 'utf8'),
  'that hands on its arguments, as older ones do': () => `& node '${NPM}/bin/npm-cli.js' $args; exit $LASTEXITCODE`,
};

const isGuarded = ({ at }) => fs.readFileSync(at('.claude/settings.json'), 'utf8').includes('PreToolUse');

test.runIf(PWSH)(
  "the README's commands work",
  async () => {
    const user = newUser(Object.values(LAUNCHERS)[0]());
    const { exitCode, all } = await user.typed(['(Get-Command npm).Name', ...COMMANDS]);
    expect(exitCode, all).toBe(0);
    expect(all).toMatch(/npm\.ps1.*tests reached/s);
    expect(isGuarded(user)).toBe(true);
  },
  600_000,
);

const WITH_FLAGS = /`(npm\srun\ssetup\s"--"\s)FLAGS`/.exec(fs.readFileSync('docs/reference/setup.md', 'utf8'))[1];
const setUp = `${WITH_FLAGS}--client claude-code --hook`;

test.runIf(PWSH).each(Object.keys(LAUNCHERS))(
  "the manual's way to give flags works through the launcher %s",
  async (name) => {
    const user = newUser(LAUNCHERS[name]());
    expect([(await user.typed([setUp])).exitCode, isGuarded(user)]).toEqual([0, true]);
  },
);

test.runIf(PWSH)('without its quotes, the same command loses its flags', async () => {
  const user = newUser(Object.values(LAUNCHERS)[1]());
  expect([(await user.typed([setUp.replace('"--"', '--')])).exitCode, isGuarded(user)]).toEqual([1, false]);
});
