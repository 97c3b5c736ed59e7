// The verifier page shows no false green: whatever is added applies to the document on show or clearly replaces it, and a
// good signature never looks like approval.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { carryKey, carryRecord } from '../../shared/formats/city/carrier.ts';
import { SLOT } from '../../shared/formats/ledger/report-page.ts';
import { busyOwner, busySession, STRANGER, writeReport } from '../page/support.ts';
import { copyOf, evidence, giveRecovery, rotate } from '../rotation/support.ts';
import { DID, keystore, swordsmanOf } from '../support/keystore.ts';
import { tempFile } from '../support/world.ts';
import { BLANK, banner, drop, give, numbers, paste, shown, standing, useBrowser } from './browser.ts';

let [owner, theft, session, citation] = [];

/** A thief copies a keystore and goes on signing. Its owner changes keys. */
async function stolenKey() {
  const store = await keystore();
  const call = swordsmanOf(store);
  const recovery = await giveRecovery(store);
  const before = await evidence(call);
  const thief = await copyOf(store);
  const { history } = await rotate(store, recovery, true);
  const proofOf = async (signer, seq) => (await signer('ledger_checkpoint', { seq })).proof;
  const [forged, later] = [await evidence(thief.call), await evidence(call)];
  const proofs = { proof: await proofOf(call, 2), forgedProof: await proofOf(thief.call, 3) };
  const laterKey = history.log[1].state.signingKeys[1].key;
  return { before, forged, later, laterKey, history, oldHistory: recovery.history, ...proofs };
}

beforeAll(async () => {
  const store = await busySession();
  const { file, page } = await writeReport(store, ['--session', 'last']);
  session = { store, file, page, calls: await store.calls('--session', 'last') };
  [owner, theft] = [await busyOwner(), await stolenKey()];
  const quotes = [{ slug: 'harbour', quote: 'Boats wait' }];
  citation = fs.readFileSync(
    (await swordsmanOf(await keystore())('citation_sign', { answer: 'None do.', quotes })).path,
  );
});

const ROUTES = {
  drop: (page, content) => drop(page, content, 'added'),
  paste,
  chooser: (page, content) => give(page, content, 'document', 'added'),
  'proof slot': (page, content) => give(page, content, 'proof', 'added'),
  'trust slot': (page, content) => give(page, content, 'trust', 'added'),
  async box(page, content) {
    if (!(await page.locator('#text').isVisible())) await page.getByRole('button', { name: 'Paste text' }).click();
    await page.fill('#text', typeof content === 'string' ? content : JSON.stringify(content));
    return standing(page);
  },
};

const colour = (page) => page.locator('.verdict h2').evaluate((heading) => getComputedStyle(heading).color);
const GREEN = 'rgb(18, 112, 63)';

const { open, mishaps } = useBrowser();
async function pinned(content, options = {}) {
  const page = await open(BLANK, options);
  await page.fill('#signer', DID);
  await give(page, content, 'document', 'first');
  return page;
}

test("a key history, however it arrives, is applied to a thief's document, and an older one does not undo that", async () => {
  const page = await pinned(theft.forged);
  for (const [route, add] of Object.entries(ROUTES)) {
    expect([await standing(page), await add(page, theft.history)], route).toEqual(['verified', 'failed']);
    expect(await banner(page), route).toMatch(/stolen key.*Document: first.*key history in .* was applied/s);
    expect(await add(page, theft.oldHistory), route).toBe('failed');
    await page.locator('#trust-remove').click();
  }
});

test('a key history that comes first is applied to the document that follows', async () => {
  expect(await drop(await pinned(theft.history), theft.forged, 'forged')).toBe('failed');
});

test('a proof or a checkpoint, however it arrives, never turns a changed document green', async () => {
  const page = await pinned({ ...owner.chain[1], verdict: 'allowed' });
  const proof = (await owner.owner('prove', '4')).stdout;
  for (const [route, add] of Object.entries(ROUTES)) {
    for (const content of [proof, owner.earlier]) expect(await add(page, content), route).toBe('failed');
    expect(await banner(page), route).toMatch(/Changed after signing.*Document: first/s);
  }
});

test('another document says what it replaced, and a file never becomes the pin', async () => {
  const page = await pinned({ ...owner.chain[1], verdict: 'allowed' });
  await drop(page, owner.receipt, 'second');
  expect(await banner(page)).toMatch(/Document: second.*It replaced first, which does not verify/s);
  expect([await drop(page, STRANGER, 'did.txt'), await page.inputValue('#signer')]).toEqual(['unchecked', DID]);
});

test('a record leads with what happened and its plain reason, and is never green', async () => {
  const page = await pinned(owner.earlier);
  expect(await colour(page)).toBe(GREEN);
  for (const [content, opening] of [
    [owner.chain[1], new RegExp(`^Denied[^\n]*\\s+${owner.chain[1].findings[0].reason.slice(0, 20)}`)],
    [owner.chain[0], /^Not stopped/],
    [owner.receipt, /^The sources support the claim/],
    [citation, /^Quotes found; the answer was not checked/],
  ]) {
    expect(await give(page, content)).toBe('verified');
    expect(await banner(page)).toMatch(opening);
    expect(await banner(page)).toMatch(/signed \d{4}-\d\d-\d\d \d\d:\d\d/);
    expect(await colour(page)).not.toBe(GREEN);
  }
});

test('a comparison with a checkpoint says what it proves, and what it does not', async () => {
  const page = await pinned((await owner.owner('report')).stdout);
  expect(await paste(page, owner.earlier)).toBe('verified');
  expect(await banner(page)).toMatch(/Nothing in the first 2 entries.*changed or removed.*does not show/s);
});

test("a sigil's picture is said not to be signed, and a zipped one to need unpacking", async () => {
  const page = await pinned(carryRecord(carryKey(fs.readFileSync('docs/sigil.png'), owner.head.key), owner.head.vta));
  expect(await banner(page)).toMatch(/^Verified, but not the picture.*The picture is not signed/s);
  expect(await give(page, Buffer.concat([Buffer.from('PK\x03\x04'), owner.sigil]))).toBe('unchecked');
  expect(await banner(page)).toMatch(/zip archive\. Unpack it/);
});

test('a wrong file in the proof or trust slot is named, and condemns nothing', async () => {
  const page = await pinned(owner.sigil);
  const otherProof = (await owner.owner('prove', '1')).stdout;
  for (const [content, slot] of [
    [otherProof, 'proof'],
    [owner.receipt, 'proof'],
    ['Dear reader', 'trust'],
    ['{"cut', 'trust'],
    [owner.earlier, 'trust'],
  ]) {
    await give(page, content, slot, 'wrong.txt');
    expect(await banner(page)).toMatch(/^Not checked\s+wrong\.txt /);
    await page.getByRole('button', { name: 'Remove wrong.txt' }).click();
    expect(await standing(page)).toBe('verified');
  }
  await drop(page, owner.earlier, 'kept');
  await page.getByRole('button', { name: 'Check kept by itself' }).click();
  expect(await banner(page)).toMatch(/signed this checkpoint.*It replaced first/s);
});

test('a pin that does not match stands beside the signer, with the likely cause', async () => {
  const page = await pinned(theft.later);
  expect(await page.locator('.signer code').allInnerTexts()).toEqual([DID, theft.laterKey]);
  expect(await banner(page)).toMatch(/changed keys.*key history/s);
  expect(await drop(page, theft.history, 'keys.json')).toBe('verified');
  expect(await banner(page)).toContain('It passes only with what you added');
  await page.fill('#signer', theft.laterKey);
  expect(await page.locator('.signer').first().textContent()).toBe(`Signer, pinned by you${theft.laterKey}`);

  await page.locator('#trust-remove').click();
  await page.fill(
    '#signer',
    theft.laterKey.replace(/.(?=.{9}$)/, (letter) => (letter === 'a' ? 'b' : 'a')),
  );
  expect(await banner(page)).toMatch(/only one character.*mistyped/s);
  expect(await page.locator('.signer mark').count()).toBe(2);
});

test('a did is taken as the pin with quotes or a full stop round it, or pasted outside its field', async () => {
  const page = await pinned(owner.earlier);
  for (const typed of [`"${DID}"`, `${DID}.`]) {
    await page.fill('#signer', typed);
    expect(await standing(page)).toBe('verified');
  }
  await page.fill('#signer', '');
  expect([await paste(page, `It is ‘${DID}’.`), await page.inputValue('#signer')]).toEqual(['verified', DID]);
  expect(await banner(page)).toMatch(/Document: first.*now the pinned signer/s);
});

test('a page that was cut off anywhere says that it is incomplete', async () => {
  const { page: whole } = session;
  for (const length of [3000, whole.indexOf(SLOT) + 200, whole.length - 5000]) {
    const page = await open(tempFile(whole.slice(0, length), 'cut.html'));
    await page.getByText('This file is incomplete').waitFor();
    expect(await page.locator('.inputs').isVisible()).toBe(false);
  }
  expect(mishaps.splice(0).filter((text) => !/Content.Security.Policy/.test(text))).toEqual([]);
  const page = await pinned(whole.slice(0, whole.indexOf(SLOT) + 200));
  expect([await banner(page), await page.locator('#incomplete').count()]).toEqual([
    expect.stringContaining('is incomplete'),
    0,
  ]);
});

test('on a phone the verdict comes into view', async () => {
  const viewport = { width: 360, height: 640 };
  for (const page of [await pinned(owner.sigil, { viewport }), await open(session.file, { viewport })]) {
    const { top, bottom } = await page.locator('.verdict h2').evaluate((h2) => h2.getBoundingClientRect().toJSON());
    expect([top > -1, bottom < viewport.height]).toEqual([true, true]);
  }
});

test('a number read off the page withholds that call, and a search says what it could not search', async () => {
  const page = await pinned(session.page);
  const listed = await numbers(page);
  expect(listed).toEqual(session.calls.map(({ seq }) => `#${seq}`));
  const part = await writeReport(session.store, ['--session', 'last', '--withhold', listed.at(-1)]);
  expect(part.json.keptOff).toMatchObject([{ what: expect.stringMatching(/^Note/) }]);
  expect([await give(page, part.page), await numbers(page)]).toEqual(['partial', listed.slice(0, -1)]);
  expect(await page.locator('.tiles').innerText()).toMatch(/at least\s+1\s+denied/);
  await page.getByLabel('Search').fill('npm');
  expect(await page.locator('.timeline').innerText()).toContain('Not searched: 1 call');

  await give(page, part.page.replace('npm test', 'npm tesT'));
  expect(await banner(page)).toContain(`details of call ${listed[0]}`);
});

test("a proof made with a stolen key names the theft, and the owner's proof clears an older record", async () => {
  const page = await pinned(theft.forgedProof);
  await drop(page, theft.history, 'keys.json');
  expect(await banner(page)).toMatch(/^Signed with a stolen key/);
  await drop(page, theft.forged, 'forged');
  await drop(page, theft.forgedProof, 'proof');
  expect(await banner(page)).toMatch(/^Signed with a stolen key/);
  expect([await drop(page, theft.before, 'old'), await drop(page, theft.proof, 'proof')]).toEqual([
    'failed',
    'verified',
  ]);
});

test("a receipt's sources have their addresses, and the kinds to expect have plain names", async () => {
  const page = await pinned(owner.receipt);
  expect(await shown(page)).toMatch(/The council's report\s+https:\/\/council\.example\.com/);
  const kinds = await page.locator('#kind option').allTextContents();
  expect([kinds.length < 16, kinds.filter((kind) => kind.includes('-'))]).toEqual([true, []]);
});
