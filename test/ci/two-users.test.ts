// The set-up of docs/reference/servers.md, with real users. It needs root, and makes no account: any two spare ids will do.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../sovereign/start-server.ts';

const [SIGNER, AGENT, STRANGER] = [61001, 61002, 61003];

/** Arguments for `setpriv`. The agent is in the signer's group. */
const as = (id, ...command) => [
  `--reuid=${id}`,
  `--regid=${id}`,
  id === AGENT ? `--groups=${SIGNER}` : '--clear-groups',
  ...command,
];

test('a second user signs through the socket, and cannot read the seed', async () => {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'two-users-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const [node, home, socket] = ['node', 'home', 'run/socket'].map((name) => path.join(root, name));
  for (const name of ['dist', 'package.json']) fs.cpSync(name, path.join(root, name), { recursive: true });
  fs.copyFileSync(process.execPath, node);
  await execa('chmod', ['-R', 'a+rX', root]);
  await execa('install', [
    '-d',
    '-o',
    `${SIGNER}`,
    '-g',
    `${SIGNER}`,
    '-m',
    '750',
    home,
    `${home}/exports`,
    path.dirname(socket),
  ]);

  const [swordsman, mage] = ['swordsman', 'mage'].map((name) => path.join(root, 'dist', name, 'main.js'));
  const env = { PATH: process.env.PATH, HOME: root, AGENTPRIVACY_HOME: home };
  const run = (id, ...command) =>
    execa('setpriv', as(id, ...command), { env, extendEnv: false, reject: false, cwd: root, input: '' });

  const { did } = JSON.parse((await run(SIGNER, node, swordsman, 'init', '--json')).stdout).identity;
  const server = run(SIGNER, node, swordsman, 'serve', '--socket', socket, '--shared');
  onTestFinished(() => server.kill());
  await vi.waitFor(() => fs.statSync(socket), { timeout: 30_000 });

  const agent = await startServer('setpriv', as(AGENT, node, swordsman, '--connect', socket), env);
  expect((await agent.call('key_sign', { walk: ['walks'] })).body).toMatchObject({ ledgerLength: 1, vta: { did } });
  const { path: sigil } = (await agent.call('sigil_seal', { out: 'mine.png' })).body;
  expect((await run(AGENT, node, mage, 'verify', sigil, '--signer', did)).exitCode).toBe(0);

  const identity = path.join(home, 'swordsman', 'identity.json');
  expect((await run(AGENT, 'cat', identity)).stderr).toContain('Permission denied');
  expect((await run(AGENT, 'mv', path.dirname(identity), `${home}/moved`)).stderr).toContain('Permission denied');
  expect((await agent.call('key_sign', { key: identity })).body.code).toBe('forbidden_path');
  expect((await run(STRANGER, node, swordsman, '--connect', socket)).stderr).toContain('EACCES');
  await agent.close();
});
