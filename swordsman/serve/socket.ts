// One Swordsman for many clients, behind a socket, as ssh-agent is. The socket speaks MCP and nothing else.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { usesPipes } from '../../shared/host/pipe.ts';
import { checkSocketPath, isSocket, socketState } from '../../shared/host/socket.ts';
import type { SuiteServer } from '../../shared/mcp/server.ts';
import { streamTransport } from '../../shared/mcp/transport.ts';
import { listenOnPipe } from './pipe.ts';

/** Clients are limited because each may make the server buffer a message of up to 10 MiB. */
export const MAX_CLIENTS = 128;

/** Removes the socket of a server that was killed or that hangs, and nothing else. */
async function clearStale(file: string): Promise<void> {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return;
  // An earlier server may have left a link here to its own socket.
  const target = stats.isSymbolicLink() ? fs.statSync(file, { throwIfNoEntry: false }) : stats;
  if (target && !isSocket(file))
    throw new CodedError('bad_socket', `${file} exists and is not a socket. Choose another path.`);
  // A socket that we may not open belongs to another user, so this throws rather than remove it.
  if (target) fs.accessSync(file, fs.constants.W_OK);
  if ((await socketState(file)) === 'answers')
    throw new CodedError('socket_in_use', `A server is already on ${file}. Stop it first.`);
  fs.rmSync(file, { force: true });
}

export interface Serving {
  server: net.Server;
  /** False once the socket's file was removed, or another server has taken its place. */
  isReachable(): boolean;
  /**
   * Removes the socket's file if it is still ours. `server.close` would remove it even if a newer server had replaced
   * it.
   */
  withdraw(): void;
}

/** Returns a function that says whether `file` is still this server's. */
async function listenOnSocket(server: net.Server, file: string, shared: boolean): Promise<() => boolean> {
  // The mode is set as the socket is made. A chmod afterwards would leave a moment in which anyone could connect.
  const umask = process.umask(shared ? 0o117 : 0o177);
  server.listen(file);
  process.umask(umask);
  await once(server, 'listening');
  // While we listen, no other file can be given this inode.
  const inode = (): number | undefined => fs.lstatSync(file, { throwIfNoEntry: false })?.ino;
  const ours = inode();
  return () => ours !== undefined && inode() === ours;
}

/** Whoever can open the socket can ask for signatures: this user, and with `shared` the socket's group too. */
export async function serveSocket(swordsman: SuiteServer, file: string, shared: boolean): Promise<Serving> {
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
  const isReachable = await (usesPipes() ? listenOnPipe : listenOnSocket)(server, file, shared);
  return { server, isReachable, withdraw: () => void (isReachable() && fs.rmSync(file, { force: true })) };
}
