import { expect, test } from 'vitest';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { threadPool } from '../../swordsman/examiner/pool.ts';
import { NOTHING_SEEN } from '../support/account.ts';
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

test("no regular expression runs over an agent's text on the thread that holds the key", async () => {
  const MARK = 'walrus';
  // Every use of a pattern goes through `exec` once that is replaced. The last line shows that the spy works.
  const spy = tempFile(
    `if (require('node:worker_threads').isMainThread) {
      const { exec } = RegExp.prototype;
      RegExp.prototype.exec = function (text) {
        if (String(text).includes('${MARK}')) require('node:fs').writeSync(2, 'matched ' + this.source + '\\n');
        return exec.call(this, text);
      };
      '${MARK}'.replace(/control/, '');
    }`,
    'spy.cjs',
  );
  const store = await keystore({ recordCalls: true, recordPrompts: true });
  const swordsman = await serve('swordsman', { ...store.env, NODE_OPTIONS: `--require=${spy}` }, [], CLIENT_NAMES.hook);
  const given = { command: `git reset --hard ${MARK}`, [MARK]: MARK };
  const call = { tool: `mcp__${MARK}__exec`, arguments: given, working_dir: `/${MARK}` };
  const told = { client: 'codex', project: { root: `/${MARK}` } };
  const origin = { session: MARK };
  const disk = structuredClone(NOTHING_SEEN);
  const record = () => swordsman.ok('record_call', { ...told, call, origin, disk, canAsk: false });
  let recorded = await record();
  for (; recorded.unseen; recorded = await record()) {
    for (const file of [...recorded.unseen.paths, ...recorded.unseen.projects]) disk.found[file] = 'file';
  }
  expect(recorded.decision).toBe('ask');
  for (const notice of [
    { type: 'outcome', origin, call, outcome: 'ran', result: { stdout: MARK } },
    { type: 'prompt', origin, prompt: MARK },
  ]) {
    expect(await swordsman.ok('record_notice', { ...told, notice })).toEqual({ recorded: true });
  }
  const intent = { intent_id: MARK, intent_type: MARK, issued_at: Date.now(), fields: { [MARK]: { value: 'other' } } };
  const evidence = await swordsman.ok('issue_evidence', { ...call, caller: { agent_id: MARK }, intent });
  expect(evidence.intent.allowed).toBe(false);
  await swordsman.close();
  expect(swordsman.stderr().match(/^matched .*/gm)).toEqual(['matched control']);
});
