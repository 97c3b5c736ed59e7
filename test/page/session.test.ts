// A session's page: what it proves, what it keeps back, and what its holder cannot do to it.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { shareSession } from '../../swordsman/owner/account/share.ts';
import { recordingStore } from '../support/account.ts';
import { DID } from '../support/keystore.ts';
import { cli } from '../support/world.ts';
import { busySession, MARKUP, reportTextIn, STRANGER, writeReport } from './support.ts';

let store: Awaited<ReturnType<typeof busySession>>;
const check = (value, options = {}) => verifyDocument({ value }, { signer: DID, ...options });
const share = async (request = {}, { context } = store) =>
  JSON.parse(JSON.stringify((await shareSession(context.gate, { session: 'last', ...request })).report));

beforeAll(async () => {
  store = await busySession();
});

test('the page holds one whole session, says what it discloses, and mage verify says what it cannot show', async () => {
  const { json, file, page } = await writeReport(store, ['--session', 'last']);
  const counts = { calls: 6, asked: 1, denied: 1, failed: 1, files: 1, withheld: 0, erased: 0, confined: 6 };
  expect(json).toMatchObject({ ...counts, discloses: { 'shown calls': expect.stringContaining('arguments') } });
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(page).not.toContain(MARKUP);
  expect(reportTextIn(page)).not.toMatch(/other-session|params_hash|"place/);
  const { stdout } = await cli('mage', ['verify', file, '--signer', DID]);
  expect(stdout).toMatch(/The session report verifies.*client's word.*bypass the hook/s);
  expect(stdout).toMatch(/#\d+ +denied +Bash swordsman export.*asked, ran +Bash git reset.*cannot vouch/s);
  expect(check(await share({ session: json.session }))).toMatchObject({ standing: 'verified', ...counts });
  expect(check(await share(), { signer: STRANGER }).code).toBe('wrong_signer');
});

test('calls are withheld by number, tool and text, with their outcomes, and the reader is told where', async () => {
  const [first, second, , , fifth] = await store.calls('--session', 'last');
  const flags = ['--withhold', `${first.seq}`, '--withhold-tool', 'edit', '--withhold-text', 'PAYROLL'];
  const { page, json } = await writeReport(store, ['--session', 'last', ...flags]);
  expect(json.keptOff.map(({ what }) => what)).toEqual(['Bash npm test', 'Edit total.ts', 'Bash ls']);
  const text = reportTextIn(page);
  expect(text).not.toMatch(/npm test|1 failing|total\.ts|payroll/);
  const verdict = check(JSON.parse(text));
  expect(verdict).toMatchObject({ standing: 'partial', calls: 6, withheld: 3, failed: 0, files: 0 });
  expect(verdict.notices).toEqual([
    expect.stringContaining(`3 of 6 calls (#${first.seq} to #${second.seq}, #${fifth.seq})`),
  ]);
  const members = JSON.parse(text).steps.flatMap((step) => (step.details ? [] : Object.keys(step)));
  expect(new Set(members)).toEqual(new Set(['type', 'of', 'confined', 'commitment']));
});

test.each([
  ['no_match', '--session last --withhold-text payrol1'],
  ['no_match', '--session last --withhold 1'],
  ['no_match', '--session last --until 2001-01-01'],
  ['no_session', '--session nonesuch'],
  ['bad_usage', '--withhold-tool Edit'],
])('nothing is written, with %s, for %s', async (code, flags) => {
  const { json, cwd } = await writeReport(store, flags.split(' '));
  expect([json.code, fs.readdirSync(cwd)]).toEqual([code, []]);
});

test('its holder can withhold more, which shows, and can do nothing else', async () => {
  const report = await share();
  const withSteps = (steps) => check({ ...report, steps });
  for (const [i, step] of report.steps.entries()) {
    expect(withSteps(report.steps.with(i, { ...step, details: undefined })).standing).toBe('partial');
    expect(withSteps(report.steps.with(i, { ...step, details: `${step.details} ` })).code).toBe('changed');
    expect(withSteps(report.steps.toSpliced(i, 1)).code).toBe('changed');
  }
  for (const annex of [undefined, '', report.annex.replace('[', '[1,')])
    expect(check({ ...report, annex }).code).toBe('changed');
  expect(withSteps(report.steps.toReversed()).code).toBe('changed');
  const halfPair = report.steps.map((step) => ({ ...step, details: step.details.replace('\ufffd', '\ud800') }));
  expect(withSteps(halfPair).code).toBe('changed');
  const { json: seal } = await store.owner('prove', '1', '--json');
  expect(check({ ...report, seal }).code).toBe('wrong_proof');
});

test('erased is told from withheld, and a period leaves out the steps before it', async () => {
  const own = await recordingStore();
  const start = Date.now() - 10_000;
  for (const i of [0, 1, 2, 3]) {
    own.clock.now = start + i * 1000;
    await own.agent('one').run(`echo ${i}`);
  }
  await own.owner('forget', '--until', new Date(start).toISOString(), '--yes');
  own.clock.now = undefined;
  const { notices } = check(await share({ withholdText: ['echo 2'] }, own));
  expect(notices).toEqual([expect.stringMatching(/^Withheld.*#5/), expect.stringMatching(/^Erased.*#1/)]);
  const part = check(await share({ since: start + 2000, until: start + 2500 }, own));
  expect(part).toMatchObject({ standing: 'partial', calls: 2, withheld: 1, payload: { omitted: 4 } });
  expect(part.notices[0]).toBe('The start of the session is left out, with 2 calls.');
});

test('a session too large for a page names the way on, which works', async () => {
  const own = await recordingStore();
  const agent = own.agent('one');
  // Each `<` takes six bytes in a page.
  for (let i = 0; i < 55; i++) await agent.call('Search', { query: '<'.repeat(30_000) });
  await agent.run('ls');
  await expect(share({}, own)).rejects.toMatchObject({ code: 'too_large', message: expect.stringMatching(/--since/) });
  expect(check(await share({ withholdTool: ['Search'] }, own))).toMatchObject({ calls: 56, withheld: 55 });
});

test('the guard denies an agent both commands, and not the report that has no details', async () => {
  const own = await recordingStore();
  const denied = [
    'sovereign report --session last',
    'sovereign report --out a.html --session=last',
    'npx sovereign report --session last',
    'node dist/sovereign/main.js report --session last',
    'sovereign report $FLAGS',
    'sovereign report --sess*',
    'echo --session last | xargs sovereign report',
    'swordsman share --session last',
  ];
  for (const command of [...denied, 'sovereign report --limit 5']) await own.agent('one').call('Bash', { command });
  const stopped = await own.calls('--decision', 'denied');
  expect(stopped.map((call) => call.arguments.command)).toEqual(denied);
});
