// A session owns up to what it lacks: calls that were denied without a verdict, and times when recording was off.

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { noteUnchecked, readUnchecked, settleUnchecked, waitingCalls } from '../../shared/host/unchecked.ts';
import { enterUnchecked } from '../../swordsman/kinds/call/unchecked.ts';
import { forget } from '../../swordsman/owner/account/forget.ts';
import { withAccount } from '../../swordsman/owner/account/read.ts';
import { shareSession } from '../../swordsman/owner/account/share.ts';
import { recordingStore } from '../support/account.ts';
import { gateOf } from '../support/keystore.ts';
import { recordedCalls } from '../support/recorded.ts';
import { cli, serve, tempDir } from '../support/world.ts';

const calls = (store) => withAccount(gateOf(store), (account) => recordedCalls(account));
const typesOf = async (store, session) =>
  (await shareSession(gateOf(store), { session })).report.steps.map(({ type }) => type).join(' ');

test.each([
  [[true, false, false, true], 'call gap call'],
  [[true, false], 'call gap'],
  [[false, true], 'call gap'],
  [[true, true], 'call call'],
])('calls made with recording %j give the steps "%s"', async (switches, types) => {
  const store = await recordingStore();
  for (const recordCalls of switches) {
    store.setPolicy({ recordCalls });
    await store.agent('s').call('Bash', { command: 'ls' });
  }
  expect(await typesOf(store, 's')).toBe(types);
});

test('recording that was off between two steps is a gap, and after the last step it is none', async () => {
  const store = await recordingStore();
  for (const session of ['over', 'going']) await store.agent(session).call('Bash', { command: 'ls' });
  store.setPolicy({ recordCalls: false });
  await store.agent('other').call('Bash', { command: 'ls' });
  store.setPolicy({ recordCalls: true });
  await store.agent('going').call('Bash', { command: 'ls' });
  expect([await typesOf(store, 'over'), await typesOf(store, 'going')]).toEqual(['call', 'call call gap']);
});

test('calls without a verdict are entered once, and are still denials when their details are erased', async () => {
  const store = await recordingStore();
  const failure = { code: 'no_verdict', message: 'The Swordsman stopped.' };
  for (let i = 0; i < 25; i++) noteUnchecked(store.home, { client: 'codex', tool: 'Bash', session: 's' }, failure);
  const copy = tempDir();
  fs.cpSync(`${store.home}/unchecked`, `${copy}/unchecked`, { recursive: true });
  for (const home of [store.home, copy])
    for (const calls of waitingCalls(home))
      settleUnchecked(home, calls, await gateOf(store).transactAsOwner((tx) => enterUnchecked(tx, calls)));
  expect([readUnchecked(store.home), [...waitingCalls(store.home)]]).toEqual([[], []]);
  const entered = await calls(store);
  expect(entered).toMatchObject(
    Array(25).fill({ decision: 'deny', rules: ['no_verdict'], details: { unchecked: true } }),
  );
  await forget(gateOf(store), [entered[0].sessionName], {});
  expect(await calls(store)).toMatchObject(Array(25).fill({ decision: 'deny', state: 'forgotten' }));
});

test('an 11 MB call is denied by both forms of the hook, and stands in its session before the next call', async () => {
  const store = await recordingStore();
  const event = (command) => ({
    hook_event_name: 'PreToolUse',
    session_id: 's',
    cwd: tempDir(),
    tool_name: 'Bash',
    tool_input: { command },
  });
  const huge = event('a'.repeat(11 * 2 ** 20));
  const client = ['--client', 'claude-code'];
  expect((await cli('sovereign', ['hook', ...client], store.env, { input: JSON.stringify(huge) })).exitCode).toBe(2);
  const server = await serve('sovereign', store.env, ['hook-server', ...client]);
  expect(await server.call('hook', huge)).toMatchObject({
    isError: false,
    body: { hookSpecificOutput: { permissionDecision: 'deny' } },
  });
  await server.call('hook', event('ls'));
  await server.close();
  const denied = { decision: 'deny', tool: 'Bash', rules: ['too_large'] };
  expect(await calls(store)).toMatchObject([denied, denied, { decision: 'allow' }]);
});
