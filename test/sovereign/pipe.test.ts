// The named pipe that Windows has in place of a socket. On other systems, as-windows.mjs stands in for Windows.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { nameOfPipe, newPipe, pipeFileText } from '../../shared/host/pipe.ts';
import { cli, serve, start, tempDir } from '../support/world.ts';
import { user } from './support.ts';

const PASSED = { exitCode: 0, stdout: '', stderr: '' };
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

async function windowsUser(...initFlags) {
  const PIPES = tempDir();
  const NODE_OPTIONS = `--import=${new URL('as-windows.mjs', import.meta.url)}`;
  const who = user({ passphrase: 'open sesame\n' }, { PIPES, NODE_OPTIONS });
  const passphrase = initFlags.length > 0 ? ['--passphrase-file', who.at('passphrase')] : [];
  await who.swordsman('init', ...initFlags, ...passphrase);
  return {
    ...who,
    addressOf: (pipe) => (process.platform === 'win32' ? nameOfPipe(pipe) : path.join(PIPES, pipe.id.slice(-16))),
    hook: (command, ...flags) =>
      cli('sovereign', ['hook', '--client', 'claude-code', ...flags], who.env, {
        input: JSON.stringify({ tool_name: 'Bash', tool_input: { command } }),
      }),
    async serveOn(file) {
      const server = start('swordsman', ['serve', '--socket', file, ...passphrase], who.env);
      await eventually(() => expect(server.stderr()).toContain('serving'));
      return { ...server, pipe: JSON.parse(fs.readFileSync(file, 'utf8')) };
    },
  };
}

test('one passphrase serves the hook and a client, wherever in the profile the socket is', async () => {
  const who = await windowsUser('--encrypt');
  const file = who.at('my söcket');
  const first = await who.serveOn(file);
  expect(await who.hook('ls')).toMatchObject(PASSED);
  expect((await who.hook('rm -rf ~')).exitCode).toBe(2);
  expect((await (await serve('swordsman', who.env, ['--connect', file])).ok('policy_show')).ledgerLength).toBe(2);
  const again = await who.swordsman('serve', '--socket', file, '--passphrase-file', who.at('passphrase'));
  expect(again.stderr).toContain('socket_in_use');

  first.child.kill('SIGKILL');
  await first.exited;
  const { pipe } = await who.serveOn(file);
  expect([pipe.id, pipe.secret].filter((value) => Object.values(first.pipe).includes(value))).toEqual([]);
  expect(await who.hook('ls')).toMatchObject(PASSED);
});

test('hooks share one Swordsman on demand, which leaves when its file is removed', async () => {
  const who = await windowsUser();
  const run = who.at('.agentprivacy/swordsman/run');
  const file = () => path.join(run, fs.readdirSync(run).find((name) => !name.includes('.')) ?? '');
  expect(await who.hook('ls', '--on-demand')).toMatchObject(PASSED);
  const pipe = JSON.parse(fs.readFileSync(file(), 'utf8'));
  expect(await who.hook('ls', '--on-demand')).toMatchObject(PASSED);
  expect(JSON.parse(fs.readFileSync(file(), 'utf8'))).toEqual(pipe);
  fs.rmSync(file());
  await eventually(() =>
    expect(
      once(
        net.connect(who.addressOf(pipe)).on('error', () => {}),
        'connect',
      ),
    ).rejects.toThrow(),
  );
});

test('whoever lacks the secret gets no answer, and takes no place from the owner', async () => {
  const who = await windowsUser();
  const { pipe } = await who.serveOn(who.at('s'));
  const ping = '{"jsonrpc":"2.0","id":0,"method":"ping"}\n'.repeat(5);
  const guessing = net.connect(who.addressOf(pipe));
  guessing.write(ping);
  // It hears a challenge and the server's proof, and nothing after them.
  expect(await buffer(guessing)).toHaveLength(64);

  const echoing = net.connect(who.addressOf(pipe));
  echoing.write(randomBytes(32));
  const [greeting] = await once(echoing, 'data');
  echoing.write(Buffer.concat([greeting.subarray(32), Buffer.from(ping)]));
  expect(await buffer(echoing)).toHaveLength(0);

  const listeners = Array.from({ length: 130 }, () => buffer(net.connect(who.addressOf(pipe))).catch(() => ''));
  expect(await who.hook('ls', '--socket', who.at('s'))).toMatchObject(PASSED);
  expect((await Promise.all(listeners)).join('')).toBe('');
});

test("whatever has taken a pipe's name is told nothing, and is not believed", async () => {
  const who = await windowsUser();
  const pipe = newPipe();
  const heard = [];
  const other = net.createServer((socket) => {
    socket.write(randomBytes(64));
    heard.push(buffer(socket));
  });
  await once(other.listen(who.addressOf(pipe)), 'listening');
  onTestFinished(() => void other.close());
  who.write('s', pipeFileText(pipe));
  const denied = (why) => ({ exitCode: 2, stderr: expect.stringContaining(why) });
  expect(await who.hook('ls', '--socket', who.at('s'))).toMatchObject(denied('did not prove itself'));
  expect((await Promise.all(heard)).map(({ length }) => length)).toEqual([32]);

  who.write('s', pipeFileText({ ...pipe, pid: 2 ** 30 }));
  expect(await who.hook('ls', '--socket', who.at('s'))).toMatchObject(denied('it has stopped'));
  expect(heard).toHaveLength(1);
});

test('it serves nowhere that other users could read, and replaces no other file', async () => {
  const who = await windowsUser();
  const refusal = async (...flags) => (await who.swordsman('serve', '--socket', ...flags)).stderr;
  fs.symlinkSync(tempDir(), who.at('elsewhere'), 'junction');
  expect(await refusal(who.at('elsewhere/s'))).toMatch(/profile folder.*bad_socket/);
  expect(await refusal(who.at('s'), '--shared')).toContain('bad_usage');
  expect(await refusal(who.at('passphrase'))).toContain('bad_socket');
  expect(fs.readFileSync(who.at('passphrase'), 'utf8')).toBe('open sesame\n');
});

test('a server that hangs is named, and is not waited for', async () => {
  const who = await windowsUser();
  const pipe = newPipe();
  const silent = net.createServer((socket) => socket.resume());
  await once(silent.listen(who.addressOf(pipe)), 'listening');
  onTestFinished(() => void silent.close());
  who.write('.agentprivacy/swordsman.sock', pipeFileText(pipe));
  const [status, hook] = await Promise.all([who.swordsman('status', '--json'), who.hook('ls')]);
  expect([status.json.code, hook]).toMatchObject(['timed_out', PASSED]);
});
