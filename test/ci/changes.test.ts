// Changes are recorded, and can be undone, where the agent cannot read the keystore. It needs root and bubblewrap.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEMO_CLIENT, demoEvents } from '../../shared/clients/demo.ts';

const [SIGNER, PERSON] = [61011, 61012];

/** A copy of the product that any user can run, and a person's home with a project in it. */
async function machine() {
  const top = fs.mkdtempSync(path.join(os.tmpdir(), 'changes-'));
  onTestFinished(() => fs.rmSync(top, { recursive: true }));
  const at = (name) => path.join(top, name);
  for (const name of ['dist', 'package.json']) fs.cpSync(name, at(`product/${name}`), { recursive: true });
  const shop = at('person/shop');
  fs.mkdirSync(shop, { recursive: true });
  fs.writeFileSync(path.join(shop, 'notes.txt'), 'mine\n');
  await execa('chmod', ['-R', 'a+rX', top]);
  const ours = (name) => [process.execPath, at(`product/dist/${name}/main.js`)];
  const env = { PATH: process.env.PATH, HOME: at('person') };
  const run = ([program, ...args], cwd = shop) =>
    execa(program, args, { env, extendEnv: false, reject: false, cwd, input: '' });

  /** A script that plays one call to the hook, and deletes the person's file in between. */
  function agent(...flags) {
    const { before, after } = demoEvents({ id: '1', cwd: shop, tool: 'Bash', input: { command: './job' }, result: '' });
    const hook = (event) =>
      `echo '${JSON.stringify(event)}' | ${[...ours('sovereign'), 'hook', '--client', DEMO_CLIENT, ...flags].join(' ')}`;
    return ['sh', '-ec', `${hook(before)}; rm notes.txt; ${hook(after)} --notice`];
  }
  return { at, ours, run, agent, notes: () => fs.readFileSync(path.join(shop, 'notes.txt'), 'utf8') };
}

test('inside a sandbox a change is recorded, and it is undone only from outside', async () => {
  const { ours, run, agent, notes } = await machine();
  await run([...ours('swordsman'), 'init']);
  await run([...ours('swordsman'), 'policy', 'set', 'recordCalls', 'true']);
  const confined = (command) => run([...ours('sovereign'), 'run', '--', ...command]);
  expect(await confined(agent())).toMatchObject({ exitCode: 0 });
  expect((await confined([...ours('sovereign'), 'diff'])).stdout).toBe('');
  expect((await run([...ours('sovereign'), 'diff'])).stdout).toContain('\n-mine');
  await run([...ours('sovereign'), 'undo', '--yes']);
  expect(notes()).toBe('mine\n');
});

test('another user keeps the saved files, and gives them only to someone who can run commands as that user', async () => {
  const { at, ours, run, agent, notes } = await machine();
  await execa('install', ['-d', '-o', `${SIGNER}`, '-g', `${SIGNER}`, '-m', '750', at('signer')]);
  await execa('chown', ['-R', `${PERSON}`, at('person')]);
  const as = (id) => ['setpriv', `--reuid=${id}`, `--regid=${id}`, `--groups=${SIGNER}`];
  const swordsman = [...as(SIGNER), 'env', `AGENTPRIVACY_HOME=${at('signer')}`, ...ours('swordsman')];
  await run([...swordsman, 'init']);
  await run([...swordsman, 'policy', 'set', 'recordCalls', 'true']);
  const socket = at('signer/socket');
  const server = run([...swordsman, 'serve', '--socket', socket, '--shared'], '/');
  onTestFinished(() => server.kill());
  await vi.waitFor(() => fs.statSync(socket), { timeout: 30_000 });

  expect(await run([...as(PERSON), ...agent('--socket', socket)])).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await run([...as(PERSON), ...ours('sovereign'), 'diff'])).toMatchObject({ exitCode: 1, stdout: '' });
  // Root stands in for a person who may use sudo.
  await run([...ours('sovereign'), 'undo', '--yes', '--via', swordsman.join(' ')]);
  expect(notes()).toBe('mine\n');
});
