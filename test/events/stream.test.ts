import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { beatIfDue, HEARTBEAT_MS } from '../../swordsman/kinds/heartbeat.ts';
import { copyInto, copyOf, giveRecovery, rotate } from '../rotation/support.ts';
import { recordingStore } from '../support/account.ts';
import { DID, fill, gateOf, keystore } from '../support/keystore.ts';
import { cli, start, tempDir, tempFile } from '../support/world.ts';

const rowsIn = (text) => text.split('\n').slice(0, -1).map(JSON.parse);
const events = async (store, ...flags) => rowsIn((await store.owner('events', ...flags)).stdout);
const numbers = (rows) => rows.flatMap(({ metadata }) => metadata.sequence ?? []);
const upTo = (last, first = 1) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const ofType = (rows, wanted) => rows.filter(({ type }) => type === wanted);

test('every entry has a row that names its source, and no argument leaves unless it is asked for', async () => {
  const store = await recordingStore({ recordPrompts: true });
  const agent = store.agent('one');
  const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  await agent.tell({ type: 'prompt', prompt: 'Mind the tangerine.' });
  await agent.run(`echo tangerine ${token}`, 'failed', 'tangerine');
  await agent.call('Bash', { command: 'git push --force origin main # tangerine' }, false);
  const [{ id }] = (await store.owner('approve', '--json')).json.requests;
  await store.owner('deny', id);
  store.setPolicy({ recordCalls: true, recordPrompts: true, approvalMinutes: 7 });

  const { stdout, exitCode } = await cli('sovereign', ['events'], store.env);
  const rows = rowsIn(stdout);
  expect(exitCode).toBe(0);
  expect(stdout).not.toMatch(/tangerine|\/work\/app/);
  expect(numbers(rows)).toEqual(upTo(store.lines().length));
  const source = { did: DID, actor: { user: { name: os.userInfo().username } }, device: { hostname: os.hostname() } };
  expect(rows).toMatchObject(
    [
      { type: 'other', step: 'prompt' },
      { type: 'call', tool: 'Bash', client: 'claude-code' },
      { type: 'outcome', outcome: 'failed', metadata: { correlation_uid: rows[1].metadata.correlation_uid } },
      { type: 'call', decision: 'denied', action_id: 2, rules: [expect.stringMatching(/^git\./)] },
      { type: 'approval', request: id, verdict: 'denied' },
      { type: 'policy_change', how: 'edit', changed: expect.arrayContaining(['approvalMinutes']) },
      { type: 'heartbeat', by: 'swordsman' },
    ].map((row) => ({ ...row, ...source })),
  );

  const full = await events(store, '--arguments');
  expect(full.map(({ metadata }) => metadata.uid)).toEqual(rows.map(({ metadata }) => metadata.uid));
  expect(ofType(full, 'call').map((row) => row.arguments)).toEqual((await store.calls()).map((call) => call.arguments));
  expect(JSON.stringify(full)).toContain('echo tangerine');
  expect(JSON.stringify(full)).not.toContain(token);

  await store.owner('forget', '--all', '--yes');
  const erased = await events(store, '--arguments');
  expect(ofType(erased, 'erasure')).toHaveLength(1);
  expect(JSON.stringify(erased)).not.toContain('tangerine');
});

test("a heartbeat's row verifies, before and after a rotation, and nothing that it repeats can be changed", async () => {
  const store = await keystore();
  const [first] = await events(store);
  const { json } = await cli('sovereign', ['verify', tempFile(JSON.stringify(first)), '--signer', DID, '--json']);
  expect(json).toMatchObject({ kind: 'heartbeat', standing: 'verified', size: 0 });
  const edits = [
    { device: { hostname: 'other' } },
    { time: first.time + 1 },
    { heartbeat: { ...first.heartbeat, hooks: { codex: 'on' } } },
  ];
  expect(edits.map((edit) => verifyDocument({ value: { ...first, ...edit } }, { signer: DID }).code)).toEqual([
    'changed',
    'changed',
    'bad_signature',
  ]);

  await rotate(store, await giveRecovery(store), true);
  const rows = await events(store);
  const { keyHistory } = ofType(rows, 'key_change').at(-1);
  expect(verifyDocument({ value: rows.at(-1) }, { signer: DID })).toMatchObject({
    standing: 'verified',
    identity: DID,
  });
  const old = (proof) => verifyDocument({ value: first }, { signer: DID, keyHistory, proof });
  expect(old(undefined).code).toBe('stolen_key');
  expect(old((await store.owner('prove', '1')).json).standing).toBe('verified');
});

test('heartbeats come each period and on a change, and a script cannot have more than five in one', async () => {
  const store = await keystore();
  let now = Date.now();
  const gate = gateOf(store, () => now);
  async function beatsAfter(ms, ifGrown = false) {
    now += ms;
    await gate.transact((tx) => beatIfDue(tx, ifGrown));
    return store.lines().filter((line) => JSON.parse(line).kind === 'heartbeat').length;
  }
  expect([await beatsAfter(0), await beatsAfter(1, true), await beatsAfter(HEARTBEAT_MS)]).toEqual([1, 1, 2]);
  store.setPolicy({ approvalMinutes: 3 });
  expect(await beatsAfter(1)).toBe(3);
  for (let i = 0; i < 10; i++) {
    await fill(store, 1);
    await beatsAfter(60_000, true);
  }
  expect(await beatsAfter(1, true)).toBe(6);
  expect(await beatsAfter(-10 * HEARTBEAT_MS)).toBe(7);
});

test('a cursor resumes with no gap, and says so when the ledger was rolled back, damaged or repaired', async () => {
  const store = await keystore();
  const resume = () => events(store, '--cursor', cursor);
  const cursor = path.join(tempDir(), 'new', 'cursor.json');
  await fill(store, 450);
  const backup = await copyOf(store);
  await fill(store, 4);
  expect(numbers(await resume())).toEqual(upTo(455));
  expect(await resume()).toEqual([]);

  // The older copy grows past the cursor before anyone looks, so the numbers alone would hide it.
  fs.rmSync(store.home, { recursive: true });
  copyInto(backup, store);
  await fill(store, 20);
  const [notice, ...again] = await resume();
  expect(notice).toMatchObject({ type: 'rollback', printed: 455, resumesAfter: 448, did: DID });
  expect(numbers(again)).toEqual(upTo(471, 449));

  store.setLines(store.lines().with(464, store.lines()[464].replace('"test"', '"tset"')));
  expect(await resume()).toMatchObject([{ type: 'problem', code: 'ledger_damaged' }]);
  const whole = await store.owner('events');
  expect([whole.exitCode, numbers(rowsIn(whole.stdout)).includes(465)]).toEqual([1, false]);
  await store.owner('repair');
  const repaired = await resume();
  expect(repaired[0].type).toBe('rollback');
  expect(numbers(repaired)).toEqual(upTo(store.lines().length, 465));
  expect(ofType(repaired, 'repair')).toMatchObject([{ kept: 464, dropped: 1 }]);

  const other = tempFile('my notes');
  expect((await store.owner('events', '--cursor', other, '--json')).json.code).toBe('bad_cursor');
  expect(fs.readFileSync(other, 'utf8')).toBe('my notes');
});

test('a follower prints new rows, repeats each, and moves its cursor only past those that it has repeated', async () => {
  const store = await keystore();
  const cursor = path.join(tempDir(), 'cursor.json');
  async function follow(seconds, meanwhile) {
    const { child, exited } = start(
      'swordsman',
      ['events', '--follow', '--cursor', cursor, '--repeat', seconds],
      store.env,
    );
    let text = '';
    child.stdout.on('data', (chunk) => {
      text += chunk;
    });
    await meanwhile((wanted) => vi.waitFor(() => expect(numbers(rowsIn(text)).sort()).toEqual(wanted), 60_000));
    child.kill('SIGKILL');
    await exited;
  }
  await follow('3600', async (shows) => {
    await shows([1]);
    await fill(store, 2);
    await shows([1, 2, 3]);
  });
  await follow('1', async (shows) => {
    await shows([1, 1, 2, 2, 3, 3, 4, 4]);
    await vi.waitFor(() => expect(fs.readFileSync(cursor, 'utf8')).toContain('"line":4'), 60_000);
  });
  expect(await events(store, '--cursor', cursor)).toEqual([]);
});
