// The Swordsman that serves one sandbox, from outside it. All that comes through its socket is marked as confined.

import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { CodedError } from '../../shared/errors.ts';
import { openingLine } from '../../shared/host/service-opening.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { startSwordsman } from './start.ts';

export interface SandboxSwordsman {
  socket: string;
  stop(): Promise<void>;
}

/** It shares our terminal until it listens, so that it can ask for a passphrase which never enters this process. */
export async function serveSandbox(profileHash: string, flags: string[], env: Environment): Promise<SandboxSwordsman> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sovereign-'));
  const socket = path.join(folder, 's');
  const args = ['serve', '--socket', socket, '--confined', profileHash, ...flags];
  // In a session of its own, so that no signal to the terminal's group reaches it. It leaves when its channel to us closes.
  const input = process.stdin.isTTY ? 'inherit' : 'ignore';
  const child = startSwordsman(args, { env, detached: true, stdio: [input, 'ignore', 'inherit', 'ipc'] });
  const exited = once(child, 'exit');
  async function stop(): Promise<void> {
    if (child.connected) child.disconnect();
    await exited;
    fs.rmSync(folder, { recursive: true, force: true });
  }
  if (await Promise.race([once(child, 'message').then(() => true), exited.then(() => false)])) return { socket, stop };
  await stop();
  throw new CodedError('server_failed', 'The Swordsman did not start, so nothing was run. Its reason is above.');
}

/**
 * Under a system install no Swordsman is started. This socket stands in for the service's inside the sandbox, and tells
 * the service which sandbox each connection comes from.
 */
export async function relayToService(profileHash: string, toolSocket: string): Promise<SandboxSwordsman> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sovereign-'));
  const socket = path.join(folder, path.basename(toolSocket));
  const server = net.createServer({ allowHalfOpen: true }, (inside) => {
    const service = net.connect({ path: toolSocket, allowHalfOpen: true });
    service.write(openingLine('confined', profileHash));
    pipeline(inside, service, inside, () => {
      inside.destroy();
      service.destroy();
    });
  });
  await once(server.listen(socket), 'listening');
  return {
    socket,
    async stop() {
      server.close();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}
