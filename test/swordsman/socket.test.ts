import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { emptyHome, keystore, verified } from '../support/keystore.ts';
import { cli, serve, start, tempDir, tempFile } from '../support/world.ts';

const walk = ['harbour'];
const newSocket = () => path.join(tempDir(), 's');

async function listening({ env }, socket, args = [], input = '') {
  const server = start('swordsman', ['serve', '--socket', socket, ...args], env);
  server.child.stdin.end(input);
  await vi.waitFor(() => expect(server.stderr()).toContain('serving'), { timeout: 60_000 });
  return server;
}

test('one unlocking serves many keyless clients', async () => {
  const [store, socket] = [await emptyHome(), newSocket()];
  await cli('swordsman', ['init', '--encrypt'], store.env, { input: 'open sesame\n' });
  const server = await listening(store, socket, [], 'open sesame\n');
  expect(fs.statSync(socket).mode & 0o777).toBe(0o600);

  const clients = await Promise.all([1, 2, 3].map(() => serve('swordsman', {}, ['--connect', socket])));
  const replies = clients.map((client) => client.ok('key_sign', { walk }));
  expect(await clients[0].close()).toBe(0);
  expect((await Promise.all(replies)).map(({ ledgerLength }) => ledgerLength).sort()).toEqual([1, 2, 3]);
  for (const command of ['adopt', 'repair', 'export'])
    expect((await clients[1].fails(command)).code).toBe('unknown_tool');

  clients[1].child.kill('SIGKILL');
  expect((await clients[2].ok('policy_show')).ledgerLength).toBe(3);
  server.child.kill('SIGTERM');
  expect([await server.exited, await clients[2].exited, fs.existsSync(socket)]).toEqual([0, 1, false]);
  expect((await verified(store)).ok).toBe(true);
});

test("it replaces a dead server's socket, and nothing else", async () => {
  const [store, socket] = [await keystore(), newSocket()];
  const first = await listening(store, socket);
  expect((await store.owner('serve', '--socket', socket)).stderr).toContain('socket_in_use');
  first.child.kill('SIGKILL');
  await first.exited;
  expect((await store.owner('--connect', socket)).stderr).toContain('no_socket');
  await listening(store, socket, ['--shared']);
  expect(fs.statSync(socket).mode & 0o777).toBe(0o660);

  const file = tempFile('mine');
  for (const bad of [file, path.join(tempDir(), 'x'.repeat(110))]) {
    expect((await store.owner('serve', '--socket', bad)).stderr).toContain('bad_socket');
  }
  expect(fs.readFileSync(file, 'utf8')).toBe('mine');
});

test('it takes the place of a server that is stopped, which then leaves the socket alone', async () => {
  const [store, socket] = [await keystore(), newSocket()];
  const first = await listening(store, socket);
  first.child.kill('SIGSTOP');
  expect((await store.owner('--connect', socket)).stderr).toContain(`"swordsman serve --socket ${socket}"`);
  await listening(store, socket);
  first.child.kill('SIGCONT');
  first.child.kill('SIGTERM');
  await first.exited;
  await (await serve('swordsman', {}, ['--connect', socket])).ok('key_sign', { walk });
});

test('a client that a full server turns away is told so', async () => {
  const [store, socket] = [await keystore(), newSocket()];
  await listening(store, socket);
  const others = Array.from({ length: 128 }, () => net.connect(socket));
  onTestFinished(() => others.forEach((other) => void other.destroy()));
  await Promise.all(others.map((other) => once(other, 'connect')));
  const relay = start('swordsman', ['--connect', socket]);
  expect([await relay.exited, relay.stderr()]).toEqual([1, expect.stringContaining('no_socket')]);
});

test('in a sandbox, a Swordsman with no keystore relays to the one outside', async () => {
  const [store, home] = [await keystore(), tempDir()];
  const socket = path.join(home, 'outside.sock');
  await listening(store, socket);
  await (await serve('swordsman', { AGENTPRIVACY_SOCKET: socket }, ['--connect', newSocket()])).ok('key_sign', {
    walk,
  });
  await (await serve('swordsman', { AGENTPRIVACY_HOME: home }, ['--toolsets', 'walk'])).ok('key_sign', { walk });
  expect(await verified(store)).toMatchObject({ ok: true, entries: 2 });
});

test.runIf(process.getuid?.() === 0)("another user's socket is refused where anyone could have put it", async () => {
  const socket = newSocket();
  await listening(await keystore(), socket);
  fs.chownSync(socket, 65534, 65534);
  expect((await cli('swordsman', ['--connect', socket])).exitCode).toBe(0);
  fs.chmodSync(path.dirname(socket), 0o1777);
  expect((await cli('swordsman', ['--connect', socket])).stderr).toContain('bad_socket');
});
