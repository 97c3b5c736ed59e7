// The real witness, on loopback. `.ci/litewitness` fetches it, and LITEWITNESS names the folder of its programs.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { execa } from 'execa';
import { describe, onTestFinished, vi } from 'vitest';
import { tempDir } from '../support/world.ts';
import { serverScenes, verifierKeyOf } from '../witness/support.ts';

const programs = process.env.LITEWITNESS;
const PATIENCE = { timeout: 30_000, interval: 50 };

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** It keeps its key in an ssh-agent, so it gets one of its own. */
async function litewitness() {
  const cwd = tempDir();
  const run = execa({ cwd, extendEnv: false, env: { PATH: process.env.PATH, SSH_AUTH_SOCK: `${cwd}/agent` } });
  function keepRunning(program, args) {
    const child = run(program, args, { reject: false });
    onTestFinished(async () => void (child.kill() && (await child)));
  }
  keepRunning('ssh-agent', ['-D', '-a', `${cwd}/agent`]);
  await run('ssh-keygen', ['-t', 'ed25519', '-N', '', '-f', 'key']);
  await vi.waitFor(() => run('ssh-add', ['key']), PATIENCE);
  const [, fingerprint] = (await run('ssh-keygen', ['-lf', 'key.pub'])).stdout.split(' ');
  const publicKey = Buffer.from(fs.readFileSync(`${cwd}/key.pub`, 'utf8').split(' ')[1], 'base64').subarray(-32);

  const [name, address] = ['witness.example', `127.0.0.1:${await freePort()}`];
  keepRunning(`${programs}/litewitness`, [
    '-name',
    name,
    '-key',
    fingerprint,
    '-ssh-agent',
    'agent',
    '-listen',
    address,
  ]);
  await vi.waitFor(() => fetch(`http://${address}`), PATIENCE);
  async function admit({ checkpoint, verifierKey }) {
    const log = ['-db', 'litewitness.db', '-origin', checkpoint.split('\n')[0]];
    await run(`${programs}/witnessctl`, ['add-log', ...log]);
    await run(`${programs}/witnessctl`, ['add-key', ...log, '-key', verifierKey]);
  }
  return { url: `http://${address}`, key: verifierKeyOf(name, 4, publicKey).key, admit };
}

describe.skipIf(!programs)('with litewitness', () => void serverScenes(litewitness));
