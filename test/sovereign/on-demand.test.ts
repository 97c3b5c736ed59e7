// Each Swordsman here leaves by itself when its home is deleted, which the last test shows.

import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startOnDemand } from '../../sovereign/swordsman/on-demand.ts';
import { cli, serve, start, tempDir } from '../support/world.ts';
import { user, userWithKey } from './support.ts';

const eventOf = (command) => JSON.stringify({ tool_name: 'Bash', tool_input: { command } });
const hook = (who, command = 'ls', flags = ['--on-demand']) =>
  cli('sovereign', ['hook', '--client', 'claude-code', ...flags], who.env, { input: eventOf(command) });
const PASSED = { exitCode: 0, stdout: '', stderr: '' };
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

/** The pids of this home's on-demand Swordsmen. */
function running({ home }) {
  const lines = spawnSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8' }).stdout.split('\n');
  return lines
    .filter((line) => line.includes(`--on-demand --socket ${home}/`))
    .map((line) => Number.parseInt(line, 10));
}

function pidFileOf(who) {
  const folder = who.at('.agentprivacy/swordsman/run');
  return path.join(folder, fs.readdirSync(folder).find((name) => name.endsWith('.pid')) ?? '');
}

function pause(pid) {
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void spawnSync('kill', ['-CONT', String(pid)]));
}

test('hooks that start together share one Swordsman, on a private socket', async () => {
  const who = await userWithKey();
  for (const result of await Promise.all([1, 2, 3, 4, 5, 6].map(() => hook(who)))) expect(result).toMatchObject(PASSED);
  await eventually(() => expect(running(who)).toHaveLength(1));
  const first = running(who);
  expect(await hook(who, 'rm -rf ~')).toMatchObject({ exitCode: 2 });
  expect([running(who), (await who.evidence()).length]).toEqual([first, 7]);
  expect(fs.statSync(pidFileOf(who).replace(/\.pid$/, '')).mode & 0o777).toBe(0o600);
});

test('a marker that a killed hook left is not waited for', async () => {
  const home = tempDir();
  const socket = path.join(home, 's');
  // Were it waited for, it would stay fresh for as long as the clock stands still.
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now());
  onTestFinished(() => clock.mockRestore());
  for (const pid of ['', String(spawnSync(process.execPath, ['-v']).pid)]) {
    fs.writeFileSync(`${socket}.starting`, pid);
    await startOnDemand(socket, home);
    expect(fs.existsSync(`${socket}.starting`)).toBe(false);
  }
});

test('without the flag, or without a keystore, none stays', async () => {
  const [owner, newcomer] = [await userWithKey(), user()];
  expect(await hook(owner, 'ls', [])).toMatchObject(PASSED);
  expect((await hook(newcomer)).stderr).toContain('sovereign key init');
  expect([running(owner), running(newcomer)]).toEqual([[], []]);
});

test.each(['SIGKILL', 'SIGSTOP'])('after %s, the next call has a new one', async (signal) => {
  const who = await userWithKey();
  await hook(who);
  const [first] = running(who);
  if (signal === 'SIGSTOP') pause(first);
  else process.kill(first, signal);
  // Waiting out the old one may use up a loaded machine's first call.
  await eventually(async () => expect(await hook(who)).toMatchObject(PASSED));
  expect(running(who)).toEqual([expect.toSatisfy((pid) => pid !== first)]);
});

test('a pid that is not provably its own is never signalled', async () => {
  const who = await userWithKey();
  await hook(who);
  const [first] = running(who);
  const bystander = spawn('sleep', ['600']);
  onTestFinished(() => void bystander.kill());
  fs.writeFileSync(pidFileOf(who), String(bystander.pid));
  pause(first);
  await eventually(async () => expect(await hook(who)).toMatchObject(PASSED));
  expect(bystander.signalCode).toBeNull();
  process.kill(first, 'SIGCONT');
  await eventually(() => expect(running(who)).not.toContain(first));
});

test('an upgrade replaces it', async () => {
  const [who, copy] = [await userWithKey(), tempDir()];
  for (const name of ['dist/sovereign', 'dist/swordsman', 'package.json'])
    fs.cpSync(name, path.join(copy, name), { recursive: true });
  function installed() {
    const { child, exited } = start(
      `${copy}/dist/sovereign/main.js`,
      ['hook', '--client', 'codex', '--on-demand'],
      who.env,
    );
    child.stdin.end(eventOf('ls'));
    return exited;
  }
  expect(await installed()).toBe(0);
  const [first] = running(who);
  fs.appendFileSync(`${copy}/dist/swordsman/main.js`, '\n');
  expect(await installed()).toBe(0);
  await eventually(() => expect(running(who)).toEqual([expect.toSatisfy((pid) => pid !== first)]));
});

test('it exits when it has been idle', async () => {
  const who = await userWithKey();
  who.write('fast.mjs', 'const now = performance.now.bind(performance); performance.now = () => now() * 1000;');
  const env = { ...who.env, NODE_OPTIONS: `--import=${who.at('fast.mjs')}` };
  expect(await start('swordsman', ['serve', '--on-demand', '--socket', who.at('s')], env).exited).toBe(0);
  expect(fs.existsSync(who.at('s'))).toBe(false);
});

test("the owner's socket, when stopped, is named by status and passed over by the hook", async () => {
  const who = await userWithKey();
  pause((await who.listen()).child.pid);
  const [status, named] = await Promise.all([
    who.swordsman('status'),
    hook(who, 'ls', ['--socket', who.at('.agentprivacy/swordsman.sock')]),
  ]);
  const advice = expect.stringContaining(`swordsman serve --socket ${who.at('.agentprivacy/swordsman.sock')}`);
  expect([status, named]).toMatchObject([
    { exitCode: 1, stdout: advice },
    { exitCode: 2, stderr: advice },
  ]);
  expect(await hook(who)).toMatchObject(PASSED);
});

test('the advice for a locked seed works with any path', async () => {
  const who = user({ passphrase: 'open sesame\n' });
  const passphrase = ['--passphrase-file', who.at('passphrase')];
  await who.swordsman('init', '--encrypt', ...passphrase);
  expect((await hook(who)).stderr).toContain('"swordsman serve --socket PATH"');
  expect((await who.swordsman('status')).stdout).toContain('its seed is locked');
  const server = start('swordsman', ['serve', '--socket', who.at('anywhere'), ...passphrase], who.env);
  await eventually(() => expect(server.stderr()).toContain('serving'));
  expect(await hook(who)).toMatchObject(PASSED);
  expect((await who.swordsman('status')).stdout).toContain('The Swordsman is ready.');
});

test('in a sandbox the hook uses the socket that leads out, and status advises no second key', async () => {
  const owner = await userWithKey();
  await owner.listen(owner.at('out'));
  const inside = user({}, { AGENTPRIVACY_SOCKET: owner.at('out') });
  expect(await hook(inside, 'ls', ['--on-demand', '--socket', inside.at('absent')])).toMatchObject(PASSED);
  expect((await (await serve('swordsman', inside.env)).ok('policy_show')).ledgerLength).toBeGreaterThan(0);
  expect((await inside.swordsman('status')).stderr).toMatch(/The key is with the Swordsman on/);
});

test('it exits when its home is deleted', async () => {
  const who = await userWithKey();
  await hook(who);
  expect(running(who)).toHaveLength(1);
  fs.rmSync(who.home, { recursive: true });
  await eventually(() => expect(running(who)).toEqual([]));
});
