// Drives the verifier page in Chromium, from file://. CHROMIUM names the browser if it is not on the PATH.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { bytesOf } from '../page/support.ts';

export const BLANK = path.resolve('dist/verifier.html');

/** One browser for all the tests of a file. Each must end with no request, script error or breach of the policy. */
export function useBrowser() {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  const mishaps = [];
  beforeAll(async () => {
    const executablePath = process.env.CHROMIUM ?? (await execa('which', ['chromium'])).stdout;
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    expect(mishaps.splice(0)).toEqual([]);
  });

  async function open(file = BLANK, options = {}) {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(100_000);
    const url = pathToFileURL(file).href;
    page.on(
      'request',
      (request) => request.url() === url || request.url().startsWith('blob:') || mishaps.push(request.url()),
    );
    page.on('console', (message) => mishaps.push(message.text()));
    page.on('pageerror', (error) => mishaps.push(error.message));
    // Playwright starts to intercept file choosers some time after the first listener, and a key press can beat it.
    page.on('filechooser', () => {});
    // A breach that the script catches is not written to the console.
    await page.addInitScript(() =>
      addEventListener('securitypolicyviolation', ({ blockedURI }) =>
        console.log(`Content Security Policy: ${blockedURI}`),
      ),
    );
    await page.goto(url);
    return page;
  }
  return { open, mishaps };
}

export const standing = (page) => page.locator('.verdict').getAttribute('data-standing');
export const shown = (page) => page.locator('#result').innerText();
export const banner = (page) => page.locator('.verdict').innerText();
export const numbers = (page) => page.locator(':is(.timeline, .entry) .seq').allInnerTexts();
export const choose = (page, content, role = 'document', name = 'given') =>
  page.setInputFiles(`#${role}-file`, { name, mimeType: 'text/plain', buffer: Buffer.from(bytesOf(content)) });

export async function give(page, content, role = 'document', name = 'given') {
  await choose(page, content, role, name);
  return standing(page);
}

/** Drops a file, or with no name a piece of dragged text. */
export async function drop(page, content, name = undefined, onto = 'body') {
  await page.evaluate(
    ([bytes, name, onto]) => {
      const [dataTransfer, data] = [new DataTransfer(), Uint8Array.from(atob(bytes), (byte) => byte.charCodeAt(0))];
      if (name) dataTransfer.items.add(new File([data], name));
      else dataTransfer.setData('text/plain', new TextDecoder().decode(data));
      document.querySelector(onto).dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    },
    [Buffer.from(bytesOf(content)).toString('base64'), name, onto],
  );
  return standing(page);
}

/** Pastes outside any field. */
export async function paste(page, content) {
  await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    document.body.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  }, Buffer.from(bytesOf(content)).toString());
  return standing(page);
}
