import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { inspect } from '../../page/inspect.ts';
import { DID, testCard } from '../support/keystore.ts';
import { busyOwner, bytesOf, STRANGER, writeReport } from './support.ts';

const look = (content, signer = undefined) => inspect({ document: { name: 'file', bytes: bytesOf(content) }, signer });

let owner: Awaited<ReturnType<typeof busyOwner>>;
beforeAll(async () => {
  owner = await busyOwner();
});

test('a walk is drawn only from a key that the record signs', () => {
  expect(look(owner.sigil).pictures).toMatchObject([{ type: 'walk', walked: [3, 36, 44] }]);
  expect(look(owner.head).pictures).toEqual(look(owner.sigil).pictures);
  expect(look(owner.head.vta)).toMatchObject({ verdict: { ok: true }, pictures: [] });
  const swapped = { ...owner.head, key: { ...owner.head.key, lit: [63] } };
  for (const finding of [look(swapped), look(owner.head.key), look(owner.sigil, STRANGER)]) {
    expect(finding).toMatchObject({ verdict: { ok: false }, pictures: [] });
  }
});

test("a score card takes nothing from a saved result's unsigned parts", () => {
  const humanView = { ...owner.receipt.humanView, claim: 'forged', headline: 'forged' };
  const finding = look({ ...owner.receipt, humanView });
  expect(finding.pictures).toMatchObject([{ type: 'score', score: owner.receipt.v_score }]);
  expect(JSON.stringify(finding)).not.toContain('forged');
});

test("a broken chain shows only its good start, and none of a stranger's", () => {
  const broken = owner.chain.with(2, { ...owner.chain[2], tool: 'forged' });
  const [picture] = look(broken, DID).pictures;
  expect(picture).toMatchObject({ firstBad: 3, last: 4, rows: [{ verdict: 'allowed' }, { verdict: 'denied' }] });
  expect(look(broken, STRANGER).pictures).toMatchObject([{ rows: [] }]);
  expect(look(owner.chain, STRANGER).pictures).toEqual([]);
});

test('a kind with no picture keeps its facts', () => {
  expect(look(testCard())).toMatchObject({ verdict: { ok: true, displayName: 'Test ⚔' }, pictures: [] });
});

test('a report reads the same as a page, as a page saved on Windows, and as JSON', async () => {
  const { page } = await writeReport(owner, ['--limit', '3']);
  const finding = look(page);
  expect(finding.cautions).toEqual([expect.stringContaining('newest 3 of 7')]);
  expect(look(`\ufeff${page.replaceAll('\n', '\r\n')}`)).toEqual(finding);
  expect(look((await owner.owner('report', '--limit', '3')).stdout)).toEqual(finding);
  expect(look(page, STRANGER)).toMatchObject({ verdict: { ok: false }, pictures: [] });
  expect(() => look(fs.readFileSync('dist/verifier.html'))).toThrow(expect.objectContaining({ code: 'no_report' }));
});

test('a report whose checkpoint was taken out says that its end could be missing', async () => {
  const { checkpoint: _, ...report } = (await owner.owner('report')).json;
  const { cautions } = look({ ...report, entries: report.entries.slice(0, 3) });
  expect(cautions).toEqual([expect.stringContaining('no checkpoint')]);
});
