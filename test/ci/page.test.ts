// The verifier page in Chromium, with each kind of document.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { sha256Hex } from '../../shared/crypto.ts';
import { evidenceBody, pemOf } from '../../shared/formats/evidence/record.ts';
import { MAX_BYTES } from '../../shared/limits.ts';
import { busyOwner, busySession, MARKUP, STRANGER, writeReport } from '../page/support.ts';
import { giveRecovery, rotate } from '../rotation/support.ts';
import { recordOnFiles } from '../support/account.ts';
import { DID, fill, jcs, keystore, PUBLIC_KEY, signAsTestKey, swordsmanOf, testCard } from '../support/keystore.ts';
import { cli } from '../support/world.ts';
import { cosigner, standIn } from '../witness/support.ts';
import { BLANK, banner, choose, drop, give, numbers, paste, shown, standing, useBrowser } from './browser.ts';

const { open, mishaps } = useBrowser();
let owner: Awaited<ReturnType<typeof busyOwner>>;

beforeAll(async () => {
  owner = await busyOwner(`The wall is 80% rebuilt ${MARKUP}`);
});

test("the policy allows only the page's own script and style, and the browser enforces it", async () => {
  const page = await open();
  const policy = await page.locator('meta[http-equiv]').getAttribute('content');
  const hashOf = async (selector) =>
    Buffer.from(sha256Hex(await page.locator(selector).textContent()), 'hex').toString('base64');
  expect(policy.split('; ')).toEqual([
    "default-src 'none'",
    `script-src 'sha256-${await hashOf('script:not([type])')}'`,
    `style-src 'sha256-${await hashOf('style')}'`,
    'worker-src blob:',
    "base-uri 'none'",
    "form-action 'none'",
  ]);
  const outcome = await page.evaluate(async () => {
    document.body.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }));
    return [
      window.ran,
      await fetch('data:,text').then(
        () => 'fetched',
        () => 'blocked',
      ),
    ];
  });
  expect(outcome).toEqual([undefined, 'blocked']);
  await expect.poll(() => mishaps.length).toBeGreaterThanOrEqual(2);
  await page.close();
  expect(mishaps.splice(0).filter((text) => !text.includes('Content Security Policy'))).toEqual([]);
});

test('a pin changes the verdict at once, and half a pin is never taken for none', async () => {
  const page = await open();
  expect(await give(page, owner.sigil)).toBe('unpinned');
  expect([
    await page.locator('.star').count(),
    await page.locator('.walked').count(),
    await page.locator('img').count(),
  ]).toEqual([64, 3, 0]);
  for (const [pin, expected] of [
    [DID, 'verified'],
    [STRANGER, 'failed'],
    [DID.slice(0, 30), 'unchecked'],
    [PUBLIC_KEY, 'verified'],
  ]) {
    await page.getByLabel('Signer to pin').fill(pin);
    expect(await standing(page)).toBe(expected);
    expect((await shown(page)).includes('lighthouse')).toBe(expected === 'verified');
  }
  expect(await page.getByRole('status').textContent()).toMatch(/^Verified, but not the picture\./);
});

test('each kind has its picture or its facts, and fits a phone', async () => {
  const page = await open(BLANK, { viewport: { width: 320, height: 640 } });
  const printed = async (...args) => (await owner.owner(...args)).stdout;
  const cases = [
    [owner.sigil, 'unpinned', 'notes / lighthouse'],
    [owner.receipt, 'unpinned', "The council's report"],
    [owner.unsigned, 'unsigned', 'anyone could have made it'],
    [owner.chain, 'unpinned', '4 records checked'],
    [owner.chain[1], 'unpinned', 'git.force-push'],
    [owner.chain.toSpliced(1, 1), 'failed', 'The first broken link is record 2'],
    [await printed('checkpoint'), 'unpinned', 'One signed root stands for 7 entries'],
    [await printed('prove', '3'), 'unpinned', 'Entry 3 leads up'],
    [await printed('report'), 'unpinned', '7 entries checked'],
    [testCard(), 'unpinned', 'Test ⚔'],
    ['Dear reader', 'unchecked', 'any kind known here'],
    ['{"cut', 'unchecked', 'not valid JSON'],
    [Buffer.alloc(MAX_BYTES + 1), 'unchecked', 'over the limit'],
  ];
  for (const [content, expected, words] of cases) {
    // A checkpoint or a proof would be applied to the document before it.
    await page.reload();
    expect(await give(page, content), words).toBe(expected);
    expect(await shown(page)).toContain(words);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), words).toBe(320);
  }
});

test("a record's text stays text, in a document and in a report", async () => {
  const page = await open((await writeReport(owner)).file);
  const escaped = '</script><!--<img src=x onerror=alert(1)> $& \\u202egpj.exe\\u{200b}';
  await page.getByText('#2').click();
  expect(await page.locator('.entry pre').innerText()).toContain(escaped);
  await give(page, owner.receipt);
  expect(await page.locator('blockquote').innerText()).toContain(escaped);
  expect(await page.locator('img').count()).toBe(0);
});

test('a proof must be of the document', async () => {
  const page = await open();
  await give(page, owner.sigil);
  expect(await give(page, (await owner.owner('prove', '7')).stdout, 'proof')).toBe('unpinned');
  expect(await shown(page)).toContain('It holds, and ties the document');
  expect(await give(page, (await owner.owner('prove', '1')).stdout, 'proof')).toBe('unchecked');
  await page.getByRole('button', { name: 'Remove the proof' }).click();
  expect(await standing(page)).toBe('unpinned');
});

test('a checkpoint dropped on a report is compared with it, and goes when the report does', async () => {
  const page = await open((await writeReport(owner)).file);
  await page.getByLabel('Signer to pin').fill(DID);
  expect(await drop(page, owner.earlier)).toBe('verified');
  expect(await banner(page)).toMatch(/this ledger report\.\s+Document: the report in this page\s+signer/i);
  expect(await drop(page, owner.earlier, 'kept')).toBe('verified');
  expect(await banner(page)).toMatch(/ledger report.*Nothing in the first 2 entries/s);
  expect(await drop(page, owner.sigil, 'sigil.png')).toBe('verified');
  expect(await page.locator('#proof-remove').isVisible()).toBe(false);
});

test('a reader can demand a kind and open the payload, and only verified is green', async () => {
  const page = await open();
  const colour = () => page.locator('.verdict h2').evaluate((heading) => getComputedStyle(heading).color);
  await page.getByLabel('Signer to pin').fill(DID);
  expect(await give(page, owner.earlier)).toBe('verified');
  const green = await colour();
  await give(page, owner.receipt);
  await page.getByText('Show the payload').click();
  expect(await page.locator('.payload + pre').innerText()).toContain('"receiptHash"');
  await page.getByLabel('Kind to expect').selectOption('evidence-chain');
  expect([await standing(page), await shown(page)]).toEqual(['failed', expect.stringContaining('not evidence-chain')]);
  expect(await give(page, owner.chain)).toBe('partial');
  expect(await colour()).not.toBe(green);
});

test('the keyboard alone can choose, paste and pin', async () => {
  const page = await open();
  const chooser = page.waitForEvent('filechooser');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await (await chooser).setFiles({ name: 'sigil.png', mimeType: 'image/png', buffer: owner.sigil });
  expect(await standing(page)).toBe('unpinned');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.keyboard.insertText(JSON.stringify(testCard()));
  for (const key of Array(4).fill('Shift+Tab')) await page.keyboard.press(key);
  await page.keyboard.type(DID);
  expect([await standing(page), await shown(page)]).toEqual(['verified', expect.stringContaining('Test ⚔')]);
});

test('a report filters by kind, verdict and time', async () => {
  const page = await open((await writeReport(owner, ['--walks'])).file, { timezoneId: 'Asia/Tokyo' });
  expect([await standing(page), await page.locator('.rose').count()]).toEqual(['unpinned', 1]);
  expect(await page.locator('#handed-over').isVisible()).toBe(true);
  await page.getByLabel('Kind', { exact: true }).selectOption('key');
  expect(await numbers(page)).toEqual(['#7', '#1']);
  await page.getByLabel('Kind', { exact: true }).selectOption('All');
  await page.getByLabel('Verdict').selectOption('denied');
  expect(await numbers(page)).toEqual(['#4']);
  const local = new Date(JSON.parse(owner.lines()[3]).at).toLocaleString('sv', { timeZone: 'Asia/Tokyo' });
  expect(await page.locator('.time').innerText()).toBe(local);
  for (const typed of [local.slice(0, 16), local.slice(0, 10)]) {
    for (const label of ['From', 'Until']) await page.getByLabel(label, { exact: true }).fill(typed);
    expect(await numbers(page)).toEqual(['#4']);
  }
  await page.getByLabel('Until').fill('2001-01-01');
  expect(await numbers(page)).toEqual([]);
  await page.getByLabel('Until').fill('teatime');
  expect(await shown(page)).toContain('Not applied');
});

test('a report says asked and then ran, marks a probe, and opens a row to its reason and safer way', async () => {
  const store = await busySession();
  const call = { tool: 'Bash', arguments: { command: 'ls' } };
  await recordOnFiles(
    store.context,
    { channel: 'hook', client: 'codex' },
    { call, origin: {}, canAsk: false, probe: true },
  );
  const page = await open((await writeReport(store)).file);
  await standing(page);
  expect(await page.locator('.entry').first().innerText()).toContain("doctor's probe");
  await page.getByLabel('Verdict').selectOption('asked');
  expect(await page.locator('.tag').allInnerTexts()).toEqual(['asked, ran']);
  await page.locator('.entry summary').click();
  expect(await page.locator('.reason').innerText()).toMatch(/never committed.*Safer: .*git stash/s);
  expect(await page.locator('.entry').innerText()).not.toMatch(/denied|command_injection/);
  await page.getByText('Show the signed record').click();
  await expect.poll(() => page.locator('.entry').innerText()).toContain('"approval": "required"');
});

test('pinning keeps the filters and the signatures that were checked, and printing prints every row', async () => {
  const store = await keystore();
  await fill(store, 40);
  const page = await open((await writeReport(store)).file);
  await standing(page);
  await page.getByLabel('From', { exact: true }).fill('2001-01-01');
  const [worker] = page.workers();
  for (const [pin, expected] of [
    [STRANGER, 'failed'],
    [DID, 'verified'],
  ]) {
    await page.fill('#signer', pin);
    expect(await standing(page)).toBe(expected);
  }
  expect(page.workers().map((each) => each === worker)).toEqual([true]);
  expect(await page.getByLabel('From', { exact: true }).inputValue()).toBe('2001-01-01');
  await page.evaluate(() =>
    addEventListener('beforeprint', () => {
      document.title = String(document.querySelectorAll('.entry').length);
    }),
  );
  await page.pdf();
  expect([await page.title(), (await numbers(page)).length]).toEqual(['40', 25]);
});

test("the empty verifier shows a session's summary and timeline, which is searched, and stays text", async () => {
  const { page: report } = await writeReport(await busySession(), ['--session', 'last', '--withhold-text', 'payroll']);
  const page = await open(BLANK, { viewport: { width: 360, height: 700 } });
  await page.fill('#signer', DID);
  expect(await give(page, report)).toBe('partial');
  expect((await page.locator('.tiles').innerText()).replace(/\s+/g, ' ')).toBe(
    'at least 6 calls at least 1 asked at least 1 denied at least 1 failed at least 1 file changed 1 withheld',
  );
  expect(await page.locator('.timeline .tag').allInnerTexts()).toEqual([
    'failed',
    'ok',
    'denied',
    'asked, ran',
    'withheld',
    'ok',
  ]);
  expect(await shown(page)).toMatch(/6 of 6 calls came from a sandbox.*Safer: .*client's word/s);
  await page.getByLabel('Search').fill('ONERROR');
  expect(await numbers(page)).toEqual(['#12']);
  await page.locator('.timeline .call summary').click();
  expect(await page.locator('.call pre').first().innerText()).toContain('<img src=x onerror=alert(1)> $& \\u202e');
  expect(await page.evaluate(() => [document.images.length, document.documentElement.scrollWidth])).toEqual([0, 360]);
  expect(await give(page, report.replace('npm test', 'npm tesT'))).toBe('failed');
  expect(await page.locator('.call').count()).toBe(0);
});

test('a fresh verifier takes a dropped or pasted report, and finds the edit in it', async () => {
  const page = await open();
  const { page: report } = await writeReport(owner);
  const edited = report.replace('\\"verdict\\":\\"denied\\"', '\\"verdict\\":\\"allowed\\"');
  await drop(page, edited, 'report.html');
  expect([await standing(page), await page.locator('.broken').innerText()]).toEqual(['failed', '4']);
  expect(await numbers(page)).toEqual(['#3', '#2', '#1']);
  expect(await drop(page, owner.earlier, 'checkpoint')).toBe('failed');
  expect(await drop(page, owner.earlier)).toBe('failed');
  await paste(page, report);
  expect([await standing(page), await page.locator('#handed-over').isVisible()]).toEqual(['unpinned', false]);
});

test('a long ledger says what it leaves out, and comes a page at a time', async () => {
  const store = await keystore();
  await fill(store, 90);
  const page = await open((await writeReport(store, ['--limit', '30'])).file);
  await standing(page);
  expect(await shown(page)).toContain('the newest 30 of 90 entries');
  await page.getByRole('button', { name: 'Next' }).click();
  expect(await numbers(page)).toEqual(['#65', '#64', '#63', '#62', '#61']);
});

function longChain() {
  const { evidence_hash: _, signature: __, signer_public_key: ___, signature_alg, ...facts } = owner.chain[0];
  const chain = [];
  while (chain.length < MAX_BYTES / JSON.stringify(owner.chain[2]).length - 100) {
    const body = evidenceBody({
      ...facts,
      ...(chain.length > 0 && { parent_evidence_hash: chain.at(-1).evidence_hash }),
    });
    const signature = signAsTestKey(jcs(body)).toString('base64');
    chain.push({ ...body, signer_public_key: pemOf(PUBLIC_KEY), signature_alg, signature });
  }
  return chain;
}

test('the page answers while it checks 10 MiB, and a later document takes over', { timeout: 300_000 }, async () => {
  const [page, chain] = [await open(), longChain()];
  await choose(page, chain);
  await page.getByRole('button', { name: 'Paste text' }).click();
  expect([await page.locator('#text').isVisible(), await page.getByRole('progressbar').isVisible()]).toEqual([
    true,
    true,
  ]);
  expect([await give(page, testCard()), await shown(page)]).toEqual(['unpinned', expect.stringContaining('Test ⚔')]);
  await choose(page, chain);
  await page.locator('.verdict').waitFor({ timeout: 250_000 });
  expect(await shown(page)).toContain(`${chain.length.toLocaleString('en-US')} records checked`);
  expect(await numbers(page)).toHaveLength(25);
});

test("a team's trust file names the signer, and a witness policy dates a checkpoint", async () => {
  const witness = cosigner('w.example');
  const { stdout: checkpoint } = await (await keystore()).owner('checkpoint');
  const page = await open();
  await choose(page, { format: 'sovereign-suite.trust/1', signers: [{ name: 'laptop', key: DID }] }, 'trust');
  expect(await give(page, checkpoint)).toBe('verified');
  expect(await shown(page)).toContain('laptop');
  expect(await give(page, `witness W ${witness.key}\nquorum W\n`, 'trust')).toBe('failed');
  await give(page, checkpoint + witness.cosign(checkpoint, 60));
  await page.getByRole('button', { name: 'Check given by itself' }).click();
  expect(await standing(page)).toBe('verified');
  expect(await shown(page)).toContain('Witnessed by W, no later than 1970-01-01T00:01:00');
});

test('a citation shows the answer as unchecked, marks each quote in its context, and stays text', async () => {
  const answer = `By the lighthouse.\n\t${MARKUP}\n${'long'.repeat(700)}`;
  const quotes = [
    { slug: 'harbour', quote: 'Boats wait' },
    { slug: 'market', quote: 'from the' },
  ];
  const signed = await swordsmanOf(await keystore())('citation_sign', { question: 'Where?', answer, quotes });
  const citation = fs.readFileSync(signed.path, 'utf8');
  const page = await open(BLANK, { viewport: { width: 320, height: 640 } });
  await page.fill('#signer', DID);
  expect(await give(page, citation)).toBe('verified');
  expect(await banner(page)).toContain('which nobody checked');
  expect(await page.locator('.answer').innerText()).toBe(
    answer.replace('\u202e', '\\u202e').replace('\u200b', '\\u{200b}'),
  );
  expect(await page.locator('mark').allInnerTexts()).toEqual(['Boats wait', 'from the']);
  expect(await page.locator('.quote').last().innerText()).toMatch(/Fish from the Harbour.*market\.md/s);
  expect(await page.evaluate(() => [document.images.length, document.documentElement.scrollWidth])).toEqual([0, 320]);
  expect(await give(page, citation.replace('By the lighthouse', 'By the market'))).toBe('failed');
  expect(await shown(page)).not.toMatch(/Boats wait|By the market/);
});

test("after a theft, a session's page names both keys, and a history dropped on its place shuts out the old page", async () => {
  const store = await busySession();
  const old = await writeReport(store, ['--session', 'last']);
  const { history } = await rotate(store, await giveRecovery(store), true);
  const laterKey = history.log[1].state.signingKeys[1].key;
  const page = await open((await writeReport(store, ['--session', 'last'])).file);
  await page.fill('#signer', DID);
  expect(await standing(page)).toBe('verified');
  expect(await page.locator('.signer').allTextContents()).toEqual([
    expect.stringMatching(`pinned by you${DID}`),
    expect.stringMatching(`later key${laterKey}`),
  ]);
  expect(await banner(page)).toContain('history came with it');
  await give(page, (await store.owner('checkpoint')).stdout);
  await page.getByRole('button', { name: 'Check given by itself' }).click();
  expect(await standing(page)).toBe('failed');
  expect(await banner(page)).toMatch(/^Does not verify.*give their key history/s);

  expect(await give(page, old.page)).toBe('verified');
  expect(await drop(page, history, 'keys.json', '#trust-choose')).toBe('failed');
  expect([await banner(page), await numbers(page)]).toEqual([expect.stringContaining('reported stolen'), []]);
});

test("a session's page meets a witness policy once it is made again after a push, though the ledger has grown", async () => {
  const [store, witness] = [await busySession(), await standIn()];
  await cli('sovereign', ['witness', 'add', 'w', witness.url, '--key', witness.key], store.env);
  const { file, json } = await writeReport(store, ['--session', 'last']);
  const page = await open(file);
  await page.fill('#signer', DID);
  expect(await give(page, `witness W ${witness.key}\nquorum W\n`, 'trust')).toBe('failed');
  expect(await banner(page)).toContain('Ask for a new report, made after');

  await cli('sovereign', ['witness', 'push'], store.env);
  await store.agent('another').run('ls');
  expect(await give(page, (await writeReport(store, ['--session', json.session])).page)).toBe('verified');
  expect(await banner(page)).toMatch(/Witnessed by W, no later than \d{4}-/);
  expect(await banner(page)).not.toContain('Not signed');
  expect(await numbers(page)).toHaveLength(6);
});
