import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { linkOf, publicStep, stepIn } from '../../shared/formats/account/step.ts';
import { sealSession } from '../../swordsman/kinds/call/steps.ts';
import { readDetails } from '../../swordsman/kinds/call/store.ts';
import { readLinesBackwards } from '../../swordsman/ledger/backwards.ts';
import { readLines } from '../../swordsman/ledger/lines.ts';
import { listCalls } from '../../swordsman/owner/account/calls.ts';
import { withPathsResolved } from '../../swordsman/owner/account/filter.ts';
import { withAccount } from '../../swordsman/owner/account/read.ts';
import { findSession, listSessions } from '../../swordsman/owner/account/sessions.ts';
import { NOTHING_SEEN, recordingStore, recordOnFiles } from '../support/account.ts';
import { gateOf, verified } from '../support/keystore.ts';
import { recordedCalls } from '../support/recorded.ts';
import { serve, start, tempFile } from '../support/world.ts';

const HOSTILE = 'echo "\x1b[2J\u202e"\nDecision: allowed';
const read = (store, use) => withAccount(gateOf(store), use);
const recorded = (store) => read(store, (account) => recordedCalls(account));
const commands = (calls) => calls.map((call) => (call.arguments ?? call.details?.arguments)?.command ?? null);
const detailFiles = ({ files }) =>
  fs.readdirSync(path.join(files.folder, 'calls')).map((name) => path.join(files.folder, 'calls', name));
const stepsIn = (store) => store.lines().flatMap((line) => stepIn(JSON.parse(line)) ?? []);

describe('two sessions at once', () => {
  let store: Awaited<ReturnType<typeof recordingStore>>;
  beforeAll(async () => {
    store = await recordingStore({ recordPrompts: true });
    const a = store.agent('first-session', { confined: 'sha256:profile' });
    const b = store.agent('second-session', { project: '/work/café', client: 'codex' });
    await a.tell({ type: 'prompt', prompt: 'Mend the dates' });
    const tests = await a.call('Bash', { command: 'npm test' });
    await (await b.call('apply_patch', { command: '*** Begin Patch\n*** Add File: b.txt\n+x\n*** End Patch' }))('ran');
    await tests('failed', 'Three dates are wrong');
    await (await a.call('Edit', { file_path: 'src/date.ts', old_string: 'a', new_string: 'b' }))();
    await (await a.call('Write', { file_path: 'unwritten.ts', content: 'a' }))('failed');
    await a.run('git reset --hard');
    await b.call('Bash', { command: 'git clean -fdx' }, false);
    await a.call('Bash', { command: HOSTILE });
  });

  test('each call has its decision and its own outcome, or none', async () => {
    const calls = await store.calls();
    expect(calls.map(({ tool, decision, outcome }) => `${tool} ${decision} ${outcome}`)).toEqual([
      'Bash allowed failed',
      'apply_patch allowed ran',
      'Edit allowed succeeded',
      'Write allowed failed',
      'Bash asked succeeded',
      'Bash denied null',
      'Bash allowed null',
    ]);
    expect(calls[4]).toMatchObject({
      client: 'claude-code',
      session: 'first-session',
      project: '/work/app',
      arguments: { command: 'git reset --hard' },
      rules: ['git.discard'],
      durationMs: 12,
      confined: 'sha256:profile',
    });
    expect(calls[6].arguments.command).toBe(HOSTILE);
  });

  test.each([
    [{ project: 'CAFE\u0301' }, 2],
    [{ project: '/work/app/' }, 5],
    [{ tool: 'bash' }, 4],
    [{ decision: 'denied' }, 1],
    [{ outcome: 'none' }, 2],
    [{ file: 'date.ts' }, 1],
    [{ file: 'ate.ts' }, 0],
    [{ file: '/work/café' }, 1],
    [{ text: 'THREE dates' }, 1],
    [{ text: 'echo "' }, 1],
    [{ client: 'codex', limit: 1 }, 1],
    [{ after: 10 }, 2],
    [{ decision: 'stopped' }, 1],
    [{ since: Date.now() + 3_600_000 }, 0],
  ])('%j picks %i', async (query, count) => {
    expect(await read(store, (account) => [...listCalls(account, withPathsResolved(query), [])])).toHaveLength(count);
  });

  test('sessions are summed up, and found by either name', async () => {
    const { sessions } = (await store.owner('sessions', '--json')).json;
    expect(sessions).toMatchObject([
      { session: 'first-session', calls: 5, asked: 1, denied: 0, failed: 2, files: ['/work/app/src/date.ts'] },
      { session: 'second-session', calls: 2, denied: 1, files: ['/work/café/b.txt'], prompt: null },
    ]);
    await read(store, (account) => {
      const found = ['last', 'first-session', 'first', sessions[0].name].map((name) => findSession(account, name));
      expect(found.map((name) => name.slice(0, 8))).toEqual(Array(4).fill(sessions[0].name));
      expect(() => findSession(account, 'third')).toThrow(expect.objectContaining({ code: 'no_session' }));
      expect(listSessions(account, { limit: 1 })).toEqual(sessions.slice(0, 1));
      expect(listSessions(account, { limit: 1, client: 'codex' })).toEqual(sessions.slice(1));
      const elsewhere = (within) => listSessions(account, { limit: 1, projects: ['/elsewhere'], within });
      expect(() => elsewhere(3)).toThrow(expect.objectContaining({ code: 'too_far_back' }));
      expect(elsewhere(1000)).toEqual([]);
      expect(listSessions(account, { limit: 1, within: 5 })).toEqual(sessions.slice(0, 1));
    });
  });

  test('people are shown the reason and the safer way, and hostile text stays text', async () => {
    const last = String(store.lines().length);
    const asked = [
      ['calls'],
      ['calls', '--ndjson'],
      ['show', last],
      ['log', '--verdict', 'denied', '--since', 'yesterday'],
    ];
    const [list, ndjson, shown, log] = (await Promise.all(asked.map((args) => store.owner(...args)))).map(
      ({ stdout }) => stdout,
    );
    expect(list).toMatch(/> Mend the dates\n.*asked, ran +Bash +git reset --hard\n.*\[git\.discard\]\n +Safer: /s);
    expect(
      ndjson
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toHaveLength(7);
    expect(shown).toContain('\n  │ Decision: allowed\n');
    for (const text of [list, ndjson, shown])
      expect([text.includes('\x1b'), text.includes('\u202e')]).toEqual([false, false]);
    expect(log).toMatch(/asked .*then it ran\n.* denied /);
    for (const text of [list, log]) expect(text).not.toContain('command_injection');
  });

  test('no file or name in the home holds a detail in the clear', () => {
    for (const name of fs.readdirSync(store.home, { recursive: true })) {
      const file = path.join(store.home, name);
      const content = fs.statSync(file).isFile() ? fs.readFileSync(file, 'latin1') : '';
      expect(name + content).not.toMatch(/npm test|date\.ts|first-session|\/work\/|Mend the|Three dates/);
    }
  });

  test("a model's connection neither sees nor can use the tools that record", async () => {
    const server = await serve('swordsman', store.env);
    expect(JSON.stringify((await server.request('tools/list')).result)).not.toMatch(/record_(call|notice)/);
    const told = {
      client: 'codex',
      origin: {},
      canAsk: false,
      call: { tool: 'Bash' },
      disk: NOTHING_SEEN,
      notice: { type: 'end', origin: {} },
    };
    for (const tool of ['record_call', 'record_notice']) {
      expect((await server.fails(tool, told)).code).toBe('channel_not_accepted');
    }
  });

  test('a seal covers its session whole and in order, and each commitment is the documented hash', async () => {
    const { session } = stepsIn(store)[0];
    const gate = gateOf(store);
    const { record } = await gate.transactAsOwner((tx) => sealSession(tx, session));
    expect(Object.keys(record)).toEqual(['kind', 'session', 'n', 'type', 'link']);
    const entered = stepsIn(store).filter((step) => step.session === session);
    const steps = entered.map(publicStep);
    expect(linkOf(steps)).toBe(record.link);
    for (const [i, step] of steps.entries()) {
      expect(linkOf(steps.toSpliced(i, 1))).not.toBe(record.link);
      expect(linkOf(steps.with(i, { ...step, confined: 'other' }))).not.toBe(record.link);
    }
    const { text } = readDetails(store.files, gate.dataKey(), entered[1]);
    const hash = createHash('sha256').update(`sovereign-suite.step-details/1\n${text}`).digest('base64url');
    expect([hash, JSON.parse(text).salt.length]).toEqual([steps[1].commitment, 22]);
  });
});

test('nothing is kept unless the policy says so, and prompts need a word of their own', async () => {
  const store = await recordingStore({ recordCalls: false, recordPrompts: true });
  const agent = store.agent('s');
  await agent.run('ls');
  expect([store.lines().length, fs.existsSync(path.join(store.files.folder, 'calls'))]).toEqual([1, false]);
  expect((await store.owner('calls')).stdout).toContain('Recording is off');
  store.setPolicy({ recordCalls: true });
  expect(await agent.tell({ type: 'prompt', prompt: 'Hello' })).toBe(false);
});

test('an outcome finds its call without an id, counts once with one, and stands alone if it must', async () => {
  const store = await recordingStore();
  const agent = store.agent('s', { callIds: false });
  const ends = [];
  for (const command of ['ls', 'pwd', 'ls']) ends.push(await agent.call('Bash', { command }));
  await ends[2]('failed');
  await ends[0]('ran');
  const twice = await store.agent('s').call('Bash', { command: 'id' });
  expect([await twice(), await twice('failed')]).toEqual([true, false]);
  await agent.tell({ type: 'outcome', call: { tool: 'mcp__mage__guide_search', arguments: {} }, outcome: 'ran' });
  const calls = await recorded(store);
  expect(calls.map(({ outcome }) => outcome)).toEqual(['ran', null, 'failed', 'succeeded', 'ran']);
  expect(calls.map(({ details }) => details.unjudged ?? false)).toEqual([false, false, false, false, true]);
  await store.owner('forget', '--all');
  expect((await store.calls()).map(({ unjudged }) => unjudged)).toEqual([false, false, false, false, true]);
});

test("a proxied server's path is a changed file only if its tool speaks of files", async () => {
  const store = await recordingStore();
  for (const tool of ['create_page', 'write_file']) {
    const call = { tool, arguments: { path: 'a' }, working_dir: '/p', schema: { type: 'object' } };
    await recordOnFiles(store.context, { channel: 'proxy', client: 'proxy' }, { call, origin: {}, canAsk: false });
  }
  expect((await recorded(store)).map(({ details }) => details.files)).toEqual([undefined, ['/p/a']]);
});

test('details that were changed, swapped or removed are said to be, and recording carries on', async () => {
  const store = await recordingStore();
  const agent = store.agent('s');
  for (const command of ['echo a', 'echo b', 'echo c']) await agent.run(command);
  const [file] = detailFiles(store);
  const [places, bytes] = [stepsIn(store).map(({ place }) => place), fs.readFileSync(file)];
  bytes[places[3][0] + 20] ^= 1;
  fs.writeFileSync(file, bytes);
  store.setLines(store.lines().with(0, store.lines()[0].replace(`[${places[0]}]`, `[${places[4]}]`)));
  expect((await recorded(store)).map(({ state }) => state)).toEqual(['altered', 'altered', 'kept']);
  expect(await store.owner('show', '1')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('ALTERED') });
  store.setLines(store.lines().toSpliced(2, 1));
  expect((await store.owner('calls')).stderr).toContain('lacks a step');

  const other = await recordingStore();
  await other.agent('s').run('echo a');
  fs.rmSync(detailFiles(other)[0]);
  await other.agent('s').run('echo b');
  expect((await recorded(other)).map(({ state }) => state)).toEqual(['missing', 'kept']);
});

test('forgetting a period or a session erases just that, is recorded, and leaves the ledger whole', async () => {
  const store = await recordingStore();
  const [a, b] = [store.agent('a'), store.agent('b')];
  const on = (day) => Object.assign(store.clock, { now: Date.UTC(2026, 0, day, 12) });
  on(1);
  await a.run('echo one');
  on(2);
  const late = await a.call('Bash', { command: 'echo two' });
  const later = await b.call('Bash', { command: 'echo three' });
  on(3);
  await late();
  await a.run('echo four');

  const period = ['forget', '--since', '2026-01-02', '--until', '2026-01-02', '--json'];
  expect((await store.owner(...period)).json).toMatchObject({ calls: 2, sessions: 2, entries: [8, 9] });
  expect(await later()).toBe(false);
  const calls = await recorded(store);
  expect(commands(calls)).toEqual(['echo one', null, null, 'echo four']);
  expect(calls[1]).toMatchObject({ state: 'forgotten', ended: undefined, tool: 'Bash', outcome: 'succeeded' });
  expect((await store.owner(...period)).json.entries).toEqual([]);

  expect((await store.owner('forget')).exitCode).toBe(2);
  expect((await store.owner('forget', '--session', 'a', '--json')).json.calls).toBe(2);
  const left = detailFiles(store).flatMap((file) => [...fs.readFileSync(file)].filter(Boolean)).length;
  const erasures = stepsIn(store).filter(({ type }) => type === 'forget');
  expect(left).toBeLessThanOrEqual(erasures.reduce((sum, { place }) => sum + place[1], 0));
  expect((await verified(store)).ok).toBe(true);
});

test('--follow resumes after an entry, and shows a call again when its outcome comes', async () => {
  const store = await recordingStore();
  const agent = store.agent('s');
  await agent.run('echo old');
  const slow = await agent.call('Bash', { command: 'sleep 1' });
  const { child, exited } = start('swordsman', ['calls', '--ndjson', '--follow', '--after', '2'], store.env);
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
  });
  const rows = () =>
    output
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await vi.waitFor(() => expect(rows()).toHaveLength(1), { timeout: 60_000 });
  await slow('failed');
  await vi.waitFor(() => expect(rows()).toHaveLength(2), { timeout: 60_000 });
  child.kill();
  await exited;
  expect(rows()).toMatchObject([
    { seq: 3, outcome: null, lastSeq: 3 },
    { seq: 3, outcome: 'failed', lastSeq: 4 },
  ]);
});

test('the log reads only its end, and still counts every entry', async () => {
  const store = await recordingStore();
  for (const command of ['ls', 'pwd']) await store.agent('s').run(command);
  store.setLines(store.lines().with(0, 'spoilt'));
  const log = async (limit) => (await store.owner('log', '--json', '--limit', limit)).json;
  expect(await log('2')).toMatchObject({ entries: [{ seq: 3 }, { seq: 4 }], matched: 4, unreadable: 0 });
  expect(await log('9')).toMatchObject({ matched: 3, unreadable: 1 });
});

test('reading backwards finds the lines that reading forwards does', () => {
  const line = fc.tuple(fc.constantFrom(0, 1, 9, 21_844, 21_845, 50_000), fc.constantFrom('\n', '\r\n', '\n\n'));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), fc.constantFrom('', 'torn'), (lines, last) => {
      const fd = fs.openSync(tempFile(lines.map(([length, end]) => 'aé'.repeat(length) + end).join('') + last), 'r');
      expect([...readLinesBackwards(fd)].reverse()).toEqual(
        [...readLines(fd)].map(({ text, start }) => ({ text, start })),
      );
      fs.closeSync(fd);
    }),
    { numRuns: 40 },
  );
});
