// One Swordsman for many clients, behind a Unix socket, as ssh-agent is. The socket speaks MCP and nothing else.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { absolutePath } from '../shared/host/settings.ts';
import { checkSocketPath, connectSocket } from '../shared/host/socket.ts';
import type { SuiteServer } from '../shared/mcp/server.ts';
import { streamTransport } from '../shared/mcp/transport.ts';

/** Each may hold a message of up to 10 MiB. */
const MAX_CLIENTS = 128;

/** Removes the socket that a killed server left, and nothing else. */
async function clearStale(file: string): Promise<void> {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return;
  if (!stats.isSocket()) throw new CodedError('bad_socket', `${file} exists and is not a socket. Choose another path.`);
  const probe = net.connect(file);
  const failure = await once(probe, 'connect').then(() => undefined, errnoOf);
  probe.destroy();
  if (failure !== 'ECONNREFUSED')
    throw new CodedError('socket_in_use', `A server is already on ${file}. Stop it first.`);
  fs.unlinkSync(file);
}

/** Whoever can open the socket can ask for signatures: this user, and with `shared` the socket's group too. */
export async function serveSocket(swordsman: SuiteServer, file: string, shared: boolean): Promise<net.Server> {
  checkSocketPath(file);
  if (!fs.existsSync(path.dirname(file)))
    throw new CodedError('bad_socket', `${path.dirname(file)} does not exist. Make it first.`);
  await clearStale(file);
  // Half open, so that a client that has finished asking still gets its replies.
  const server = net.createServer(
    { allowHalfOpen: true },
    (socket) => void swordsman.connect(streamTransport(socket, socket)),
  );
  server.maxConnections = MAX_CLIENTS;
  // The mode is set as the socket is made. A chmod afterwards would leave a moment in which anyone could connect.
  const umask = process.umask(shared ? 0o117 : 0o177);
  server.listen(file);
  process.umask(umask);
  await once(server, 'listening');
  return server;
}

/** Joins stdio to the Swordsman on a socket, until either side leaves. It holds no key. */
export async function relayToSocket(file: string): Promise<void> {
  const socket = await connectSocket(absolutePath(file));
  process.stdin.pipe(socket).pipe(process.stdout);
  await once(socket, 'close').catch(() => {});
  const clientLeft = process.stdin.readableEnded;
  process.stdin.destroy();
  if (!clientLeft)
    throw new CodedError('no_socket', `The Swordsman on ${file} has stopped. Start it, then this client.`);
}
