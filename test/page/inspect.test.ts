import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { inspect } from '../../page/inspect.ts';
import { bannerOf } from '../../page/wording.ts';
import { carryKey } from '../../shared/formats/city/carrier.ts';
import { DID } from '../support/keystore.ts';
import { busyOwner, bytesOf, STRANGER, writeReport } from './support.ts';

const given = (content) => ({ name: 'file', bytes: bytesOf(content) });
const look = (content, signer = undefined, more = {}) => inspect({ document: given(content), signer, ...more });
/** A failure, with nothing for a view to draw. */
const NOTHING = { verdict: expect.objectContaining({ standing: 'failed' }), applied: [], unusable: [] };
const drawn = (finding) => ({ ...finding, pin: undefined });

let owner: Awaited<ReturnType<typeof busyOwner>>;
beforeAll(async () => {
  owner = await busyOwner();
});

test('a walk is drawn only from a key that the record signs', () => {
  for (const good of [owner.sigil, owner.head]) expect(look(good).key).toEqual(owner.head.key);
  expect(look(owner.head.vta)).toMatchObject({ verdict: { ok: true }, key: undefined });
  const swapped = { ...owner.head, key: { ...owner.head.key, lit: [63] } };
  for (const finding of [look(swapped), look(owner.head.key), look(owner.sigil, STRANGER)]) {
    expect(drawn(finding)).toEqual(NOTHING);
  }
});

test('a changed sigil is said to be changed', () => {
  const changed = carryKey(owner.sigil, { ...owner.head.key, lit: [63] });
  expect(bannerOf(look(changed, DID))).toMatchObject({ standing: 'failed', headline: 'Changed after signing' });
});

test("a saved result's unsigned parts are named, and reach no view", () => {
  const humanView = { ...owner.receipt.humanView, claim: 'forged', headline: 'forged' };
  const finding = look({ ...owner.receipt, humanView }, DID);
  expect(bannerOf(finding)).toMatchObject({ standing: 'verified', remarks: [expect.stringContaining('humanView')] });
  expect(JSON.stringify(finding)).not.toContain('forged');
});

test("a broken chain shows only its good start, and none of a stranger's", () => {
  const broken = owner.chain.with(2, { ...owner.chain[2], tool: 'forged' });
  expect(look(broken, DID).goodStart).toEqual(owner.chain.slice(0, 2));
  expect(look(broken, STRANGER).goodStart).toEqual([]);
  expect(drawn(look(owner.chain, STRANGER))).toEqual(NOTHING);
});

test('a report reads the same as a page, as a page saved on Windows, and as JSON', async () => {
  const { page } = await writeReport(owner, ['--limit', '3']);
  const finding = look(page);
  expect(bannerOf(finding).remarks).toEqual([expect.stringContaining('newest 3 of 7')]);
  expect(look(`\ufeff${page.replaceAll('\n', '\r\n')}`)).toEqual(finding);
  expect(look((await owner.owner('report', '--limit', '3')).stdout)).toEqual(finding);
  expect(drawn(look(page, STRANGER))).toEqual(NOTHING);
  expect(() => look(fs.readFileSync('dist/verifier.html'))).toThrow(expect.objectContaining({ code: 'no_report' }));
});

test('a report whose checkpoint was taken out is partial', async () => {
  const { checkpoint: _, ...report } = (await owner.owner('report')).json;
  const banner = bannerOf(look({ ...report, entries: report.entries.slice(0, 3) }, DID));
  expect(banner).toMatchObject({ standing: 'partial', remarks: [expect.stringContaining('no checkpoint')] });
});

test('a checkpoint from before a report starts leaves it good, and says which report to ask for', async () => {
  const report = (await owner.owner('report', '--limit', '3')).stdout;
  const { standing, headline, remarks } = bannerOf(look(report, DID, { proof: given(owner.earlier) }));
  expect([standing, headline]).toEqual(['partial', 'It verifies, but…']);
  expect(remarks.join()).toMatch(/could not be compared.*--limit 5/);
});

test('a checkpoint that is newer than the report gives both sizes', async () => {
  const { checkpoint, ...report } = (await owner.owner('report')).json;
  const older = { ...report, entries: report.entries.slice(0, 2), checkpoint: owner.earlier };
  const { standing, headline, detail } = bannerOf(look(older, DID, { proof: given(checkpoint) }));
  expect([standing, headline]).toEqual(['failed', 'Older than your checkpoint']);
  expect(detail).toMatch(/entry 2.*7 entries/);
});

test('what holds no record gives the cause, and what its recipient can do', () => {
  const png = Buffer.from(owner.sigil);
  const kept = [png.subarray(0, 8)];
  for (let at = 8; at < png.length; at += png.readUInt32BE(at) + 12) {
    const chunk = png.subarray(at, at + png.readUInt32BE(at) + 12);
    if (/IHDR|PLTE|IDAT|IEND/.test(chunk.toString('latin1', 4, 8))) kept.push(chunk);
  }
  for (const [content, standing, words] of [
    ['', 'unchecked', /empty.*Ask its sender/],
    [Buffer.from('ffd8ffe000104a464946', 'hex'), 'unchecked', /JPEG.*Ask its sender/],
    [Buffer.concat(kept), 'failed', /strip.*Ask its sender/],
    ['Dear reader', 'unchecked', /any kind known here/],
  ]) {
    expect(bannerOf(look(content, DID))).toMatchObject({ standing, detail: expect.stringMatching(words) });
  }
});

test('a paste is read though it is indented or in a code fence', () => {
  const indented = (text) => text.replace(/^/gm, '    ');
  const fenced = (text) => `\`\`\`text\n${text}\n\`\`\`\n`;
  for (const text of [owner.earlier, JSON.stringify(owner.receipt, null, 2)]) {
    for (const paste of [indented(text), fenced(text), indented(fenced(text))]) {
      expect(look(paste, DID).verdict.standing).toBe('verified');
    }
  }
});
