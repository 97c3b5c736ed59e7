// A call, its outcome and an erasure, with each write of the details and the ledger spoilt in turn.

import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { forget, sessionsIn } from '../../swordsman/owner/account/forget.ts';
import { withAccount } from '../../swordsman/owner/account/read.ts';
import { NOTHING_SEEN, recordingStore } from '../support/account.ts';
import { gateOf, verified, withFault } from '../support/keystore.ts';
import { recordedCalls } from '../support/recorded.ts';
import { cli, serve, tempFile } from '../support/world.ts';

const call = { tool: 'Bash', arguments: { command: 'echo first' } };
const origin = { session: 's', callId: '1' };
const recorded = (store) => withAccount(gateOf(store), (account) => recordedCalls(account));

async function record(fault) {
  const store = await recordingStore();
  const swordsman = await serve('swordsman', withFault(store, fault), [], CLIENT_NAMES.hook);
  const send = (tool, input) => swordsman.call(tool, { client: 'codex', ...input }).catch(() => undefined);
  const verdict = await send('record_call', { call, origin, canAsk: false, disk: NOTHING_SEEN });
  const notice = { type: 'outcome', call, origin, outcome: 'ran', result: 'first' };
  const told = verdict?.isError === false ? await send('record_notice', { notice }) : undefined;
  await swordsman.close();
  return { store, verdict, told };
}

async function erase(fault) {
  const store = await recordingStore();
  await store.agent('s').run('echo first');
  const { exitCode } = await cli('swordsman', ['forget', '--all'], withFault(store, fault));
  return { store, exitCode };
}

/** The operations on details and the ledger, each with its number among all. The others are spoilt in faults.test.ts. */
async function writesOf(action) {
  const trace = tempFile('');
  await action({ trace });
  const all = fs.readFileSync(trace, 'utf8').trim().split('\n');
  return all.map((name, i) => ({ name, step: i + 1 })).filter(({ name }) => /swordsman($|\/calls|\/ledger)/.test(name));
}

let [recording, erasing] = [[], []];
beforeAll(async () => {
  [recording, erasing] = [await writesOf(record), await writesOf(erase)];
});

test('details are synced before the entry that commits to them, and erased only after the entry that says so', () => {
  const order = (writes) =>
    writes.flatMap(
      ({ name }) => /^(write|fdatasync)Sync swordsman\/(calls|ledger)/.exec(name)?.slice(1).join(' ') ?? [],
    );
  const step = ['write calls', 'fdatasync calls', 'write ledger', 'fdatasync ledger'];
  expect(order(recording).slice(-8)).toEqual([...step, ...step]);
  expect(order(erasing)).toEqual([...step, 'write calls', 'fdatasync calls']);
});

test.each(['ENOSPC', 'short', 'die'])(
  '%s loses no verdict or outcome that was returned',
  { timeout: 600_000 },
  async (mode) => {
    for (const { name, step } of recording) {
      if (mode !== 'ENOSPC' && !(mode === 'die' ? /^(write|fdatasync)/ : /^write/).test(name)) continue;
      const { store, verdict, told } = await record({ mode, step });
      if (mode === 'short') expect(told.body, name).toEqual({ recorded: true });
      if (mode === 'ENOSPC')
        expect((told ?? verdict).body, name).toMatchObject({
          code: 'io_error',
          error: expect.stringMatching(/ENOSPC|full/),
        });

      await store.agent('s').run('echo next');
      const calls = await recorded(store);
      expect(
        calls.filter(({ state }) => state !== 'kept'),
        name,
      ).toEqual([]);
      expect(calls.at(-1).ended.outcome, name).toBe('succeeded');
      if (verdict?.isError === false) expect(calls[0].details.arguments, name).toEqual(call.arguments);
      if (told?.isError === false) expect(calls[0].ended.result.excerpt, name).toBe('first');
      expect((await verified(store)).ok, name).toBe(true);
    }
  },
);

test.each(['EIO', 'die'])(
  'an erasure that meets %s says so, and a second one finishes it',
  { timeout: 600_000 },
  async (mode) => {
    for (const { name, step } of erasing.filter(({ name }) => /^(write|fdatasync)/.test(name))) {
      const { store, exitCode } = await erase({ mode, step });
      expect(exitCode, name).not.toBe(0);
      expect((await recorded(store))[0].state, name).not.toBe('missing');
      const gate = gateOf(store);
      await forget(gate, await withAccount(gate, (account) => sessionsIn(account, {})), {});
      expect(await recorded(store), name).toMatchObject([{ state: 'forgotten', details: undefined, ended: undefined }]);
      expect((await verified(store)).ok, name).toBe(true);
    }
  },
);
