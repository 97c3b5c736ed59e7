// A system install's Swordsman. Root starts it, because only root can give a socket to a person. It makes the two
// sockets, and then gives up root for good, before it reads the keystore or accepts a connection.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { isDigest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { becomeForGood } from '../../shared/host/as-user.ts';
import { type Opening, readOpening } from '../../shared/host/service-opening.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { socketState } from '../../shared/host/socket.ts';
import { isRoot, type Service, serviceFor, type User } from '../../shared/host/system.ts';
import { keepAtMost } from '../../shared/lazy.ts';
import { streamTransport } from '../../shared/mcp/transport.ts';
import { createSwordsman, type Swordsman } from '../index.ts';
import { MAX_CLIENTS } from '../serve/socket.ts';
import { expireHourly } from './expiry.ts';

/** Each of the person's commands costs a process. */
const MOST_COMMANDS = 32;
/** One is kept for each sandbox and choice of toolsets, so that the hook's next call finds the ledger open. */
const MOST_SWORDSMEN = 16;

/** The socket is the person's, but its folder is root's, so they cannot put another server in its place. */
async function listenFor(person: User, file: string, options: net.ServerOpts): Promise<net.Server> {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.chmodSync(path.dirname(file), 0o755);
  fs.rmSync(file, { force: true });
  const umask = process.umask(0o177);
  const server = net.createServer({ allowHalfOpen: true, ...options }).listen(file);
  process.umask(umask);
  fs.chownSync(file, person.uid, person.gid);
  await once(server, 'listening');
  return server;
}

function dropRoot({ keyHolder, person, home, bake }: Service): void {
  becomeForGood(keyHolder);
  process.umask(0o027);
  process.chdir('/');
  // Whoever started the service has no say in its settings. HOME tells the guard what `~` means.
  for (const name of Object.keys(process.env)) delete process.env[name];
  const hasBake = fs.existsSync(bake);
  Object.assign(
    process.env,
    { HOME: person.home, AGENTPRIVACY_HOME: home },
    hasBake && { AGENTPRIVACY_GUIDE_SITE: bake },
  );
}

function serveTools(server: net.Server): void {
  const swordsmen = new Map<string, Swordsman>();
  function swordsmanFor(opening: Opening): Swordsman {
    const { confined, toolsets } = opening;
    if (confined !== undefined && !isDigest(confined)) throw new CodedError('bad_input', "That is no profile's hash.");
    const name = JSON.stringify(opening);
    const swordsman = swordsmen.get(name) ?? createSwordsman({ confined, toolsets: toolsets?.split(',') });
    keepAtMost(swordsmen.set(name, swordsman), MOST_SWORDSMEN);
    return swordsman;
  }

  server.maxConnections = MAX_CLIENTS;
  server.on('connection', async (socket) => {
    socket.on('error', () => socket.destroy());
    try {
      const opening = await readOpening(socket);
      if (opening) await swordsmanFor(opening).connect(streamTransport(socket, socket));
      else socket.destroy();
    } catch {
      socket.destroy();
    }
  });
}

function answerCommands(server: net.Server): void {
  server.maxConnections = MOST_COMMANDS;
  server.on('connection', (socket) => {
    const close = (): void => void socket.destroy();
    socket.on('error', close);
    spawn(process.execPath, [commandPath('swordsman'), 'answer'], { stdio: [socket, socket, 'inherit'] })
      .on('error', close)
      .on('exit', close);
  });
}

/** Returns once both sockets listen. The process then serves until it is stopped. */
export async function serveSystem(uid: number): Promise<void> {
  const service = serviceFor(uid);
  if (!isRoot() || !service) throw new CodedError('bad_usage', 'Use "sudo sovereign system start", which runs this.');
  if ((await socketState(service.toolSocket)) === 'answers')
    throw new CodedError('socket_in_use', `The service of ${service.person.name} is already running.`);
  // Node accepts a connection only from its event loop, which does not turn again before root is given up.
  const [tools, commands] = await Promise.all([
    listenFor(service.person, service.toolSocket, {}),
    listenFor(service.person, service.ownerSocket, { pauseOnConnect: true }),
  ]);
  dropRoot(service);
  serveTools(tools);
  answerCommands(commands);
  expireHourly();
  // A signing is synchronous, so a signal is only ever handled between two of them.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
}
