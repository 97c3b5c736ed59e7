// A session's page, as a reviewer uses it: on a desk, on a phone and on paper.
import { beforeAll, expect, test } from 'vitest';
import { MARKUP, recordChange, writeReport } from '../page/support.ts';
import { recordingStore } from '../support/account.ts';
import { numbers, standing, useBrowser } from './browser.ts';

let [plain, withPrompts] = [];

const LINES = Array.from({ length: 30 }, (_, i) =>
  i === 15 ? 'if (!user.isAdmin) throw denied();\n' : `step(${i});\n`,
);

beforeAll(async () => {
  const store = await recordingStore({ recordPrompts: true });
  const agent = store.agent('main', { client: 'codex' });
  await agent.tell({ type: 'prompt', prompt: 'Speed up the checkout' });
  const reading = { sources: ['forum.example.org'], addressesAgent: true };
  await recordChange(store, 'read the thread', {}, { call: { sentTo: ['api.example.org'] }, outcome: reading });
  const ends = 'step(0); … step(29);';
  const edit = { tool: 'Edit', arguments: { old_string: ends, new_string: ends }, files: ['/work/app/src/pay.js'] };
  await recordChange(store, '', { 'src/pay.js': [LINES.join(''), LINES.toSpliced(15, 1).join('')] }, { call: edit });
  const made = Array.from({ length: 14 }, (_, i) => [`made/${i}.txt`, [null, `${MARKUP}\n${'line\n'.repeat(60)}`]]);
  await recordChange(store, './generate', { 'gone.txt': ['old\n', null], ...Object.fromEntries(made) });
  await agent.call('Bash', { command: `echo ${'padding '.repeat(60)}&& swordsman export` });
  await agent.call('Bash', { command: 'git push --force origin main' });
  const result = { excerpt: '\x1b[31m2 failed\x1b[0m', bytes: 17, hash: '' };
  const piped = { call: { test: { ownExit: false, isLast: true } }, outcome: { result } };
  await recordChange(store, 'npm test | tail -8', {}, piped);
  plain = await writeReport(store, ['--session', 'last']);
  withPrompts = await writeReport(store, ['--session', 'last', '--with-prompts']);
});

const factNamed = (page, name) => page.locator('.session > dl > div', { has: page.getByText(name, { exact: true }) });

const { open } = useBrowser();

test('it opens with the task if shared, the files, the last test, what was stopped and what came from outside', async () => {
  const page = await open(withPrompts.file);
  expect(await page.locator('.session').innerText()).toMatch(
    /Speed up the checkout.*deleted\s+gone\.txt.*added\s+made\/0\.txt.*tail -8: its result is not known.*denied.*forum\.example\.org.*read the thread.*api\.example\.org/s,
  );
  expect(await page.title()).toBe(`Session ${plain.json.session}: codex in /work/app`);
  expect([plain.json.whole, plain.page.includes('Speed up')]).toEqual([true, false]);
});

test('a name in the whole list leads to its diff and its calls, which fit a phone and stay text', async () => {
  const page = await open(plain.file, { viewport: { width: 340, height: 640 } });
  await page.getByRole('button', { name: 'Show 6 more' }).click();
  await page.getByRole('button', { name: 'src/pay.js' }).click();
  const file = page.locator('.file', { has: page.locator('> summary', { hasText: 'src/pay.js' }) });
  const { y } = await file.boundingBox();
  expect([y > -1, y < 640]).toEqual([true, true]);
  expect(await file.locator('.minus').textContent()).toBe(`16-${LINES[15].trim()}`);
  expect(await file.locator('.tool').allInnerTexts()).toEqual(['Edit']);
  expect(await page.locator('.plus').first().innerText()).toContain('<img src=x onerror=alert(1)> $& \\u202e');
  const { images, fits } = await page.evaluate(() => ({
    images: document.images.length,
    fits: document.documentElement.scrollWidth <= document.documentElement.clientWidth,
  }));
  expect([images, fits]).toEqual([0, true]);
});

test('a row shows the changed lines, the part that was denied, whether it ran, and a result without colour codes', async () => {
  const page = await open(plain.file);
  const opened = async (index) => {
    const row = page.locator('.timeline .call').nth(index);
    await row.locator('summary').click();
    await row.locator('dl').waitFor();
    return row.innerText();
  };
  expect(await opened(1)).toContain('isAdmin');
  expect(await opened(3)).toMatch(/It did not run.*In this part: …swordsman export/s);
  expect(await opened(4)).toContain('It did not run');
  const tested = await opened(5);
  expect(tested).toMatch(/\bran\b.*test result unknown.*\n2 failed\n/s);
  expect(tested).not.toMatch(/\bok\b|u001b/);
  expect(await factNamed(page, 'Denied or asked').innerText()).toContain('swordsman export');
});

test('a search finds a decision and a changed file, and one minute finds its calls', async () => {
  const page = await open(plain.file);
  await standing(page);
  const all = await numbers(page);
  for (const [text, index] of [
    ['denied', 3],
    ['gone.txt', 2],
  ]) {
    await page.getByLabel('Search').fill(text);
    expect(await numbers(page)).toEqual([all[index]]);
  }
  const minute = (await page.locator('.timeline .time').getAttribute('title')).slice(0, -3);
  for (const label of ['From', 'Until']) await page.getByLabel(label, { exact: true }).fill(minute);
  expect(await numbers(page)).toEqual([all[2]]);
});

test('paper gets the summary and every diff, and no timeline', async () => {
  const page = await open(plain.file);
  await standing(page);
  expect(await page.locator('.changes .diff').count()).toBeLessThan(16);
  await page.pdf();
  await page.emulateMedia({ media: 'print' });
  const visible = (selector) => page.locator(`${selector}:visible`).count();
  expect(await Promise.all(['.file-list li', '.changes .diff', '.timeline'].map(visible))).toEqual([16, 16, 0]);
});
