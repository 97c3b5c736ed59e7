// The page's main paths in Firefox, through WebDriver BiDi. Playwright cannot drive Debian's build, so this uses Puppeteer.
// FIREFOX names the browser if `firefox-esr` is not on the PATH.
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import puppeteer from 'puppeteer-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { busyOwner, busySession, bytesOf, MARKUP, recordChange, STRANGER, writeReport } from '../page/support.ts';
import { giveRecovery, rotate } from '../rotation/support.ts';
import { DID } from '../support/keystore.ts';
import { tempFile } from '../support/world.ts';
import { BLANK } from './browser.ts';

let [browser, page, store, session] = [];
const errors = [];

beforeAll(async () => {
  const executablePath = process.env.FIREFOX ?? (await execa('which', ['firefox-esr'])).stdout;
  browser = await puppeteer.launch({ browser: 'firefox', executablePath, timeout: 100_000 });
  page = await browser.newPage();
  page.setDefaultTimeout(100_000);
  page.on('pageerror', (error) => errors.push(error.message));
  store = await busySession();
  await recordChange(store, './format', { 'total.ts': ['return sum;\n', `return cents(sum); ${MARKUP}\n`] });
  session = await writeReport(store, ['--session', 'last']);
});
afterAll(() => browser?.close());
afterEach(() => expect(errors.splice(0)).toEqual([]));

const open = (file) => page.goto(pathToFileURL(file).href);
const textOf = async (selector) => (await page.waitForSelector(selector)).evaluate((element) => element.textContent);
const standing = async () => (await page.waitForSelector('.verdict')).evaluate(({ dataset }) => dataset.standing);

async function pin(did) {
  await page.$eval('#signer', (input, value) => Object.assign(input, { value }).dispatchEvent(new Event('input')), did);
  return standing();
}

async function choose(content, name, slot = 'document') {
  await (await page.$(`#${slot}-file`)).uploadFile(tempFile(Buffer.from(bytesOf(content)), name));
  await page.waitForFunction((wanted) => document.querySelector('.inputs').textContent.includes(wanted), {}, name);
  return standing();
}

test("a session's page checks itself, draws its diff as text, and fits a phone", async () => {
  await page.setViewport({ width: 360, height: 640 });
  await open(session.file);
  expect([await standing(), await pin(STRANGER), await pin(DID)]).toEqual(['unpinned', 'failed', 'verified']);
  expect(await textOf('.session')).toMatch(/modifiedtotal\.ts.*denied.*swordsman export/s);
  expect(await textOf('.changes .plus')).toContain('<img src=x onerror=alert(1)> $& \\u202e');
  const layout = await page.evaluate(() => {
    const { scrollWidth, clientWidth } = document.documentElement;
    const { top, bottom } = document.querySelector('.verdict h2').getBoundingClientRect();
    return [document.images.length, scrollWidth <= clientWidth, top > -1 && bottom < innerHeight];
  });
  expect(layout).toEqual([0, true, true]);
  await page.type('#filter-Search', 'denied');
  expect(await page.$$eval('.timeline .call', (rows) => rows.length)).toBe(1);
});

test('a changed page fails, a proof does not mend it, and another document says that it replaced it', async () => {
  const owner = await busyOwner();
  await open(BLANK);
  expect(await choose(session.page.replace('cents(sum)', 'cents(all)'), 'changed.html')).toBe('failed');
  expect([await pin(DID), await choose(owner.earlier, 'checkpoint')]).toEqual(['failed', 'failed']);
  expect(await choose(owner.chain[1], 'record.json')).toBe('verified');
  expect(await textOf('.verdict')).toMatch(/^Denied.*It replaced changed\.html, which does not verify/s);
  await choose(owner.sigil, 'sigil.png');
  expect(await textOf('.verdict')).toContain('The picture is not signed');
  expect(await choose(owner.receipt, 'wrong.json', 'proof')).toBe('unchecked');
});

test('a key history that is chosen as a document is applied to the page on show', async () => {
  const { history } = await rotate(store, await giveRecovery(store), true);
  await open(BLANK);
  await choose(session.page, 'session.html');
  expect([await pin(DID), await choose(history, 'keys.json')]).toEqual(['verified', 'failed']);
  expect(await textOf('.verdict')).toMatch(/^Signed with a stolen key.*keys\.json was applied/s);
});

test('a page that was cut off says that it is incomplete', async () => {
  await open(tempFile(session.page.slice(0, -5000), 'cut.html'));
  await page.waitForSelector('#incomplete', { visible: true });
  expect(await page.$eval('.inputs', (inputs) => inputs.checkVisibility())).toBe(false);
  errors.splice(0, errors.length, ...errors.filter((text) => !/Content.Security.Policy/.test(text)));
});
