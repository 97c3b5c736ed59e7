import childProcess from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readWitnesses, writeWitness } from '../../shared/host/witness-files.ts';
import { startPush } from '../../sovereign/witness/background.ts';
import { userWithKey } from '../sovereign/support.ts';
import { cli, tempDir } from '../support/world.ts';

const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000);

/** A user whose one witness has seen the whole ledger. */
async function witnessed() {
  const who = await userWithKey();
  await who.swordsman('policy', 'set', 'recordCalls', 'true');
  await who.sovereign('witness', 'add', 'w', tempDir());
  const [home, keystore] = [who.at('.agentprivacy'), who.at('.agentprivacy/swordsman')];
  const ledger = path.join(keystore, 'ledger.jsonl');
  const witness = () => readWitnesses(keystore)[0];
  return {
    ...who,
    place: { home },
    marker: path.join(keystore, 'run', 'push-started'),
    grow: () => who.swordsman('salt'),
    unseen: () =>
      fs.readFileSync(ledger, 'utf8').split('\n').length - 1 - Number(witness().last.checkpoint.split('\n')[1]),
    /** Makes it seem that nothing has happened for so many minutes. */
    wait(minutes) {
      writeWitness(keystore, { ...witness(), last: { ...witness().last, at: minutesAgo(minutes).toISOString() } });
      fs.utimesSync(ledger, minutesAgo(minutes + 1), minutesAgo(minutes + 1));
    },
  };
}

/** Calls `startPush`, and says whether it would have started a process. */
function starts(place, when) {
  const spawn = vi.spyOn(childProcess, 'spawn').mockReturnValue({ on: () => ({ unref() {} }) });
  onTestFinished(() => spawn.mockRestore());
  startPush(place, when);
  const started = spawn.mock.calls.length > 0;
  spawn.mockRestore();
  return started;
}

describe('a push in the background', () => {
  test('does not start without a keystore, a witness or a new entry', async () => {
    const places = [
      { home: tempDir() },
      { home: (await userWithKey()).at('.agentprivacy') },
      (await witnessed()).place,
    ];
    for (const place of places) expect([starts(place, 'now'), starts(place, 'overdue')]).toEqual([false, false]);
  });

  test('starts once for the same entries', async () => {
    const who = await witnessed();
    await who.grow();
    expect([starts(who.place, 'now'), starts(who.place, 'now')]).toEqual([true, false]);
    await who.grow();
    expect(starts(who.place, 'now')).toBe(true);
  });

  test('is overdue only some minutes after the last push or attempt', async () => {
    const who = await witnessed();
    await who.grow();
    expect(starts(who.place, 'overdue')).toBe(false);
    who.wait(10);
    await who.grow();
    expect(starts(who.place, 'overdue')).toBe(true);
    await who.grow();
    expect(starts(who.place, 'overdue')).toBe(false);
    fs.utimesSync(who.marker, minutesAgo(10), minutesAgo(10));
    expect([starts(who.place, 'overdue'), starts(who.place, 'overdue')]).toEqual([true, false]);
  });

  test('never throws', async () => {
    const who = await witnessed();
    await who.grow();
    who.write('.agentprivacy/swordsman/run', 'a file in the place of a folder');
    expect(starts(who.place, 'now')).toBe(false);
  });

  test('follows the end of a session', async () => {
    const who = await witnessed();
    await who.grow();
    expect(who.unseen()).toBeGreaterThan(0);
    const input = JSON.stringify({ hook_event_name: 'SessionEnd', session_id: 's' });
    await cli('sovereign', ['hook', '--client', 'claude-code', '--notice'], who.env, { input });
    await vi.waitFor(() => expect(who.unseen()).toBe(0), { timeout: 60_000, interval: 100 });
  });
});

test('status and doctor say when a witness is behind', async () => {
  const who = await witnessed();
  await who.sovereign('setup', '--client', 'cursor', '--hook');
  await who.sovereign('witness', 'push');
  const status = async () => (await who.sovereign('status', '--json')).json;
  const doctor = async () =>
    (await who.sovereign('doctor', '--json')).json.checks.filter(({ subject }) => subject === 'Witness w');

  expect((await status()).key.witnessesBehind).toEqual([]);
  // The entry that doctor adds by trying the hook does not count in that run.
  expect(await doctor()).toEqual([]);
  expect(await doctor()).toMatchObject([{ status: 'ok', detail: expect.stringContaining('behind') }]);

  await who.sovereign('setup', '--client', 'cursor', '--remove');
  who.wait(120);
  await who.grow();
  const { key, next } = await status();
  expect(key.witnessesBehind).toMatchObject([{ name: 'w' }]);
  expect(next).toContainEqual(expect.objectContaining({ command: 'sovereign witness push' }));
  expect(await doctor()).toMatchObject([{ status: 'warning', fix: expect.stringContaining('--unattended') }]);
});
