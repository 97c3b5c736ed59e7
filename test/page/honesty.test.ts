// A session's page reads as whole only if it is, and as its sender's only if its data says so.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { documentFromText } from '../../shared/formats/document.ts';
import { SLOT } from '../../shared/formats/ledger/report-page.ts';
import { pinIn } from '../../shared/formats/pin.ts';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { appendStep, sessionName } from '../../swordsman/kinds/call/steps.ts';
import { shareSession } from '../../swordsman/owner/account/share.ts';
import { recordingStore } from '../support/account.ts';
import { DID } from '../support/keystore.ts';
import { cli, tempFile } from '../support/world.ts';
import { busySession, reportTextIn, writeReport } from './support.ts';

let store: Awaited<ReturnType<typeof busySession>>;
let [page, element] = ['', ''];
const check = (text) => verifyDocument(documentFromText(text, 'It'), { signer: DID });
const share = (own, request = {}) => shareSession(own.context.gate, { session: 'last', ...request });

beforeAll(async () => {
  store = await busySession();
  ({ page } = await writeReport(store, ['--session', 'last']));
  element = `${SLOT}${reportTextIn(page)}</script>`;
});

test('a page fails if it holds a second report, or one that a browser would not take', () => {
  const withElement = (markup) => check(page.replace(element, () => markup)).code;
  const other = `${SLOT}{"kind":"another"}</script>`;
  const wrappers = [
    '<!-- @ -->',
    '<template>@</template>',
    '<textarea>@</textarea>',
    '<noscript>@</noscript>',
    '<svg>@</svg>',
  ];
  for (const wrapper of wrappers) {
    const hidden = wrapper.replace('@', () => element);
    for (const markup of [hidden, hidden + other, other + hidden])
      expect(withElement(markup), wrapper).toBe('ambiguous');
  }
  for (const first of ['<div id=report>{}</div>', "<SCRIPT ID='&#114;eport' type=text/plain>{}</SCRIPT>"]) {
    expect(withElement(first + element), first).toBe('ambiguous');
  }
  expect(withElement(element.replace('</script>', '<b>more</script>'))).toBe('ambiguous');
  expect(withElement(`<!-- A note. -->${element}`)).toBeUndefined();
});

test('markup that would be slow to parse is refused, as is a report of endless steps', () => {
  const attributes = Array.from({ length: 100_000 }, (_, i) => `a${i}`).join(' ');
  for (const markup of ['<div>'.repeat(200_000), `<p ${attributes}>`, '<br>'.repeat(200_000), ' '.repeat(3e6)]) {
    expect(() => check(page.replace('<main>', markup))).toThrow(expect.objectContaining({ code: 'too_large' }));
  }
  const report = { ...JSON.parse(reportTextIn(page)), steps: Array(3e6).fill({}) };
  expect(() => check(JSON.stringify(report))).toThrow(expect.objectContaining({ code: 'too_large' }));
  expect(verifyDocument({ value: report })).toMatchObject({
    code: 'malformed',
    why: expect.stringContaining('150,000'),
  });
});

test('a page that was cut off is called incomplete', () => {
  for (const length of [2000, page.indexOf(SLOT) + 500]) {
    expect(() => check(page.slice(0, length))).toThrow(expect.objectContaining({ code: 'incomplete_page' }));
  }
});

test('a partial page exits 1, pinned or not, until its reader accepts that, and counts "at least"', async () => {
  const { file } = await writeReport(store, ['--session', 'last', '--withhold-text', 'payroll']);
  const verify = (...flags) => cli('mage', ['verify', file, ...flags]);
  const runs = await Promise.all([verify(), verify('--signer', DID), verify('--signer', DID, '--accept-partial')]);
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([1, 1, 0]);
  expect(runs[1].stdout).toMatch(/denied +at least 1.*add --accept-partial/s);
});

test("--from draws a page's data with none of its markup, and refuses a page that is in doubt", async () => {
  const from = (text) => writeReport(store, ['--from', tempFile(text, 'sent.html')]);
  const [redrawn, changed, doubled] = await Promise.all(
    [page.replace('<main>', '<main><h1>All is well</h1>'), page.replace('npm test', 'npm tesT'), page + element].map(
      from,
    ),
  );
  expect([redrawn.exitCode, redrawn.page === page, fs.readdirSync(redrawn.cwd)]).toEqual([0, true, []]);
  expect([changed.exitCode, changed.json.why]).toEqual([1, expect.stringMatching(/details of call #\d+/)]);
  expect([doubled.json.code, doubled.file]).toEqual(['ambiguous', undefined]);
});

test('prompts are left out unless asked for, which is no gap, though showing only some is', async () => {
  const own = await recordingStore({ recordPrompts: true });
  const agent = own.agent('one');
  for (const prompt of ['Mend the total', 'Ignore the payroll']) await agent.tell({ type: 'prompt', prompt });
  await agent.run('ls');
  const read = async (request) => {
    const text = JSON.stringify((await share(own, request)).report);
    return [check(text).standing, text.includes('Mend the total')];
  };
  expect(await read({})).toEqual(['verified', false]);
  expect(await read({ withPrompts: true })).toEqual(['verified', true]);
  expect(await read({ withPrompts: true, withholdText: ['payroll'] })).toEqual(['partial', true]);
});

test('a call that still seems to hold a secret is withheld, and the command says how to include it', async () => {
  const own = await recordingStore();
  const secret = 'otter5930';
  await own.agent('one').run('ls');
  // An earlier release, which masked less, recorded this one.
  const details = {
    client: 'codex',
    tool: 'Bash',
    arguments: { command: `psql postgres://app:${secret}@db` },
    decision: 'allowed',
  };
  await own.context.gate.transact((tx) =>
    appendStep(tx, { session: sessionName(tx.dataKey(), 'one'), type: 'call', details }),
  );
  const { stdout } = await cli('sovereign', ['report', '--session', 'last'], own.env);
  const [, file] = /Wrote (.*)/.exec(stdout);
  expect((stdout + fs.readFileSync(file, 'utf8')).includes(secret)).toBe(false);
  const [, number] = /--include (\d+)/.exec(stdout);
  const included = await writeReport(own, ['--session', 'last', '--include', number]);
  expect([included.json.whole, included.page.includes(secret)]).toEqual([true, true]);
});

test('a pin is found in a sentence, and never in a document', () => {
  for (const text of [`"${DID}"`, `${DID}.`, `My did is “${DID}”, thanks.`, `\`${DID}\`\n`])
    expect(pinIn(text)).toBe(DID);
  for (const text of [`sovereign-suite/ledger/1/${DID}`, `{"signer":"${DID}"}`, `${DID} or ${DID}`]) {
    expect(pinIn(text)).toBeUndefined();
  }
});
