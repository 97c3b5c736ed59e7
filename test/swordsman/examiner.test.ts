import { expect, test } from 'vitest';
import { threadPool } from '../../swordsman/examiner/pool.ts';
import { keystore } from '../support/keystore.ts';
import { serve, tempFile } from '../support/world.ts';

const script = () =>
  tempFile(
    `import { parentPort, threadId } from 'node:worker_threads';
    parentPort.on('message', (job) => {
      if (job === 'throw') throw new Error('a secret from the call');
      while (job === 'spin');
      if (job.gate) Atomics.wait(job.gate, 0, 0);
      parentPort.postMessage({ threadId, variables: Object.keys(process.env) });
    });`,
    'thread.mjs',
  );

test('a slow job holds up no other', async () => {
  const run = threadPool(script(), 100_000);
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const slow = run({ gate });
  const quick = await run('quick');
  Atomics.store(gate, 0, 1);
  Atomics.notify(gate, 0);
  expect(await slow).not.toEqual(quick);
  expect(quick).toMatchObject({ variables: [] });
});

test('a job that never ends is refused', async () => {
  const run = threadPool(script(), 200);
  await expect(run('spin')).rejects.toMatchObject({
    code: 'not_checked',
    message: expect.stringContaining('took over'),
  });
});

test('a job that fails is refused without its words, and the next one runs', async () => {
  const run = threadPool(script(), 100_000);
  const [failed, after] = await Promise.allSettled([run('throw'), run('quick')]);
  expect(failed).toMatchObject({ reason: { code: 'not_checked', message: expect.not.stringContaining('secret') } });
  expect(after.status).toBe('fulfilled');
});

test('a Swordsman answers what it was asked before its input ended, and then exits', async () => {
  const swordsman = await serve('swordsman', (await keystore()).env);
  const call = { tool: 'Bash', arguments: { command: 'rm -rf ~' }, caller: { agent_id: 'me' } };
  const [{ verdict }, code] = await Promise.all([swordsman.ok('issue_evidence', call), swordsman.close()]);
  expect([verdict, code]).toEqual(['denied', 0]);
});
