// After `forget`, nothing tests a guess at a call, and the hashes of an earlier release are never handed out.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { verifyEvidence, verifyReport } from '../../shared/formats/verifiers.ts';
import { forget, sessionsIn } from '../../swordsman/owner/account/forget.ts';
import { withAccount } from '../../swordsman/owner/account/read.ts';
import { approveRequest, listRequests } from '../../swordsman/owner/commands/consent.ts';
import { exportEvidence } from '../../swordsman/owner/export-evidence.ts';
import { readLog } from '../../swordsman/owner/log.ts';
import { makeReport } from '../../swordsman/owner/report.ts';
import { recordingStore } from '../support/account.ts';
import { emptyHome, gateOf, hashOf, swordsmanOf } from '../support/keystore.ts';
import { recordedCalls } from '../support/recorded.ts';
import { tempDir } from '../support/world.ts';

const GUESS = { command: 'git reset --hard 4821' };
const entriesOf = (store) => store.lines().map((line) => JSON.parse(line));
const calls = (store) => withAccount(gateOf(store), (account) => recordedCalls(account));

async function forgetAll(store) {
  const gate = gateOf(store);
  return forget(gate, await withAccount(gate, (account) => sessionsIn(account, {})), {});
}

test.each([true, false])('the same call twice shares no hash, with recording %s', async (recordCalls) => {
  const store = await recordingStore({ recordCalls });
  for (const _ of [1, 2]) await store.agent('s').call('Bash', GUESS);
  const [first, second] = entriesOf(store).map(({ record }) => record);
  expect(verifyEvidence(first).ok).toBe(true);
  expect(store.lines().join()).not.toContain(hashOf(GUESS));
  expect(first.params_hash).not.toBe(second.params_hash);
  expect(first.content_hash).not.toBe(second.content_hash);
  expect(first).not.toHaveProperty('context_hash');
});

test("a recorded call's evidence commits to its details, and an agent's own evidence to its arguments", async () => {
  const store = await recordingStore();
  await store.agent('s').call('Bash', GUESS);
  const [{ record, notes }] = entriesOf(store);
  expect(record.params_hash).toBe(`sha256:${Buffer.from(notes.step.commitment, 'base64url').toString('hex')}`);
  const own = await swordsmanOf(store)('issue_evidence', { tool: 'Bash', arguments: GUESS });
  expect(own).toMatchObject({ params_hash: hashOf(GUESS), evidence_profile: 'sovereign-suite.evidence/1' });
});

test('the holder of the key cannot find a forgotten call by making it again', async () => {
  const store = await recordingStore();
  const [agent, gate] = [store.agent('s', { callIds: false }), gateOf(store)];
  async function namesOfGuess() {
    const before = store.lines().length;
    await agent.call('Bash', GUESS, false);
    await approveRequest(gate, (await listRequests(gate)).requests[0]);
    const tags = entriesOf(store).flatMap(({ seq, tags = [] }) => (seq > before ? tags : []));
    return tags.filter((tag) => /^(call\/|consent:)/.test(tag));
  }
  const first = await namesOfGuess();
  await forgetAll(store);
  const again = await namesOfGuess();
  expect([first.length, new Set([...first, ...again]).size]).toEqual([2, 4]);
});

test('the result of a forgotten call does not bring it back, though its client gives no ids', async () => {
  const store = await recordingStore();
  const finish = await store.agent('s', { callIds: false }).call('Bash', { command: 'echo private' });
  await forgetAll(store);
  expect(await finish()).toBe(false);
  expect(await calls(store)).toMatchObject([{ state: 'forgotten' }]);
});

test('forget erases the waiting calls of the session that is named, or all, even with recording off', async () => {
  const store = await recordingStore();
  const gate = gateOf(store);
  for (const session of ['a', 'b'])
    await store.agent(session).call('Bash', { command: `git reset --hard ${session}` }, false);
  const [{ sessionName }] = await calls(store);
  expect(await forget(gate, [sessionName], {}, sessionName)).toMatchObject({ calls: 1, requests: 1 });
  expect(JSON.stringify(await listRequests(gate))).toContain('--hard b');

  const off = await recordingStore({ recordCalls: false });
  await off.agent('a').call('Bash', GUESS, false);
  expect(await forgetAll(off)).toMatchObject({ calls: 0, requests: 1 });
  expect(fs.readdirSync(off.files.requests)).toEqual([]);
});

test('forget gives the room back, and loses no call that is made meanwhile', async () => {
  const store = await recordingStore();
  const agent = store.agent('s');
  const noise = (seed) =>
    Array.from({ length: 200 }, (_, i) => createHash('sha1').update(`${seed} ${i}`).digest().readUInt32BE());
  for (let i = 0; i < 40; i++) await agent.call('Add', { numbers: noise(i) });
  const [{ sessionName }] = await calls(store);
  const used = () => fs.statSync(path.join(store.files.folder, 'calls', sessionName)).blocks;
  const [before, until] = [used(), Date.now()];
  store.clock.now = until + 1000;
  await Promise.all([forget(gateOf(store), [sessionName], { until }), agent.run('echo one'), agent.run('echo two')]);
  await agent.run('echo three');
  expect((await calls(store)).map(({ state }) => state)).toEqual([
    ...Array(40).fill('forgotten'),
    'kept',
    'kept',
    'kept',
  ]);
  if (process.platform === 'linux') expect(used()).toBeLessThan(before / 3);
});

test("no tool, report, export or log gives out an earlier release's hashes", async () => {
  const store = await emptyHome();
  fs.cpSync('test/fixtures/home-2/swordsman', store.files.folder, { recursive: true });
  fs.chmodSync(store.files.folder, 0o700);
  fs.chmodSync(store.files.identity, 0o600);
  const old = entriesOf(store).filter(({ record }) => record.channel === 'hook');
  const [gate, call] = [gateOf(store), swordsmanOf(store)];
  await call('issue_evidence', { tool: 'Bash', arguments: { command: 'ls' } });

  for (const { seq } of old) expect((await call('ledger_checkpoint', { seq })).code).toBe('entry_private');
  const report = await makeReport(gate, { limit: 1000, unlocked: true });
  expect(verifyReport(report)).toMatchObject({ ok: true, omitted: old.at(-1).seq });
  const exported = exportEvidence(store.files, `${tempDir()}/evidence.json`, {});
  expect(exported.withheld).toBe(old.length);
  const given = JSON.stringify([report, readLog(gate.keystore, { limit: 1000 })]) + fs.readFileSync(exported.files[0]);
  for (const { record } of old) {
    for (const member of ['params_hash', 'content_hash', 'context_hash', 'signature'])
      expect(given).not.toContain(record[member]);
  }
});
