import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { DEFAULT_KEY } from '../../shared/formats/city/key.ts';
import { pageWith } from '../../shared/formats/ledger/report-page.ts';
import { verifyReport } from '../../shared/formats/verifiers.ts';
import { MAX_BYTES, MIB } from '../../shared/limits.ts';
import { makeReport } from '../../swordsman/owner/report.ts';
import {
  bareRecord,
  DID,
  emptyHome,
  fill,
  gateOf,
  keystore,
  SEED,
  signedStore,
  stamped,
  TEST_KIND,
} from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';
import { busyOwner, MARKUP, reportTextIn, STRANGER, writeReport } from './support.ts';

const reportIn = (page) => JSON.parse(reportTextIn(page));
const reportOf = (store, request = {}) => makeReport(gateOf(store), { limit: 1000, unlocked: true, ...request });
const blankPage = fs.readFileSync('dist/verifier.html', 'utf8');

let owner: Awaited<ReturnType<typeof busyOwner>>;
beforeAll(async () => {
  owner = await busyOwner('The wall is 80% rebuilt');
});

describe('sovereign report', () => {
  test('writes a private page with every line and a checkpoint, and no page name or seed', async () => {
    const { exitCode, json, file, page, cwd } = await writeReport(owner);
    expect([path.dirname(file), fs.readdirSync(cwd)]).toEqual([path.join(owner.home, 'reports'), []]);
    expect([exitCode, json]).toMatchObject([
      0,
      { ok: true, signer: DID, entries: 7, checkpointed: true, walks: false },
    ]);
    expect(reportIn(page).entries).toEqual(owner.lines());
    expect(Object.keys(json.discloses)).toEqual(['ledger-report', 'key-record', 'network-receipt', 'evidence-record']);
    expect(page).not.toMatch(new RegExp(`harbour|lighthouse|${SEED}`));
    if (process.platform !== 'win32') expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  });

  test('--walks adds the head key, and --limit keeps the newest entries', async () => {
    const { json, page } = await writeReport(owner, ['--walks', '--limit', '2']);
    expect(json).toMatchObject({ ok: true, omitted: 5, entries: 2, walks: true });
    expect(reportIn(page)).toMatchObject({ entries: owner.lines().slice(5), head: owner.head });
  });

  test('replaces no file, follows no link, and writes only a page', async () => {
    const taken = tempFile('mine', 'taken.html');
    const link = path.join(tempDir(), 'link.html');
    fs.symlinkSync(`${taken}.new`, link);
    for (const [out, code] of [
      [taken, 'out_exists'],
      [link, 'out_exists'],
      ['policy.json', 'bad_usage'],
      ['no/such.html', 'io_error'],
    ]) {
      expect((await writeReport(owner, ['--out', out])).json.code).toBe(code);
    }
    expect([fs.readdirSync(path.dirname(taken)), fs.readFileSync(taken, 'utf8')]).toEqual([['taken.html'], 'mine']);
  });

  test('gives the empty verifier with --blank, or with no keystore', async () => {
    const nobody = await emptyHome();
    for (const { json, page } of [await writeReport(owner, ['--blank']), await writeReport(nobody)]) {
      expect([json.blank, page === blankPage]).toEqual([true, true]);
    }
    expect(fs.readdirSync(nobody.home)).toEqual(['reports']);
  });

  test('of a locked keystore has a checkpoint only with the passphrase', async () => {
    const store = await signedStore(2);
    const secret = tempFile('correct horse battery\n');
    expect((await store.owner('passphrase', '--new-passphrase-file', secret)).exitCode).toBe(0);
    const outcome = async (args, input = '') => (await writeReport(store, args, { input })).json;
    expect(await outcome([])).toMatchObject({ ok: true, entries: 2, checkpointed: false });
    expect(await outcome([], 'correct horse battery\n')).toMatchObject({ ok: true, checkpointed: true });
    expect(await outcome(['--walks', '--passphrase-file', secret])).toMatchObject({ checkpointed: true, walks: true });
    expect(await outcome([], 'wrong\n')).toMatchObject({ code: 'bad_passphrase' });
    expect(await outcome(['--walks'])).toMatchObject({ code: 'no_secret' });
  });

  test('of an edited or cut ledger is still written, and does not verify', async () => {
    const store = await signedStore(3);
    const lines = store.lines();
    store.setLines(lines.with(1, lines[1].replace('"by":"agent"', '"by":"owner"')));
    expect(await writeReport(store)).toMatchObject({ exitCode: 1, json: { ok: false, firstBad: 2, entries: 3 } });
    store.setLines(lines.slice(0, 2));
    const { exitCode, stdout } = await cli('sovereign', ['report'], store.env, { cwd: tempDir() });
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining('damaged or cut short')]);
  });

  test('keeps within the size that a verifier takes', async () => {
    const store = await keystore();
    const record = () => ({ text: '<'.repeat(MIB / 2) });
    await gateOf(store).transactAsOwner((tx) => {
      for (let i = 0; i < 5; i++) tx.append(TEST_KIND, { record: record() });
    });
    const { json, file } = await writeReport(store);
    expect(json).toMatchObject({ ok: true, omitted: 3, entries: 2 });
    expect(fs.statSync(file).size).toBeLessThan(MAX_BYTES);
  });
});

test('no text can leave the element that holds a report', () => {
  const text = fc.oneof(fc.constant(MARKUP), fc.string({ unit: 'binary' }));
  const property = fc.property(text, (value) => {
    const page = pageWith(blankPage, { value });
    expect(reportIn(page)).toEqual({ value });
    expect(page.split('<').length).toBe(blankPage.split('<').length);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

describe('verifyReport', () => {
  test('ties every length of excerpt to the checkpoint', async () => {
    const store = await keystore();
    expect(verifyReport(await reportOf(store))).toMatchObject({ ok: true, entries: 0, checkpointed: true });
    expect(verifyReport(await reportOf(store, { unlocked: false })).ok).toBe(false);
    await fill(store, 19);
    for (let limit = 1; limit <= 19; limit++) {
      const verdict = verifyReport(await reportOf(store, { limit }), { signer: DID });
      expect(verdict).toMatchObject({ ok: true, pinned: true, omitted: 19 - limit, entries: limit });
    }
  });

  test('names the first entry that was changed, dropped, moved or cut off', async () => {
    const report = await reportOf(owner, { limit: 4 });
    const { entries: lines, peaks } = report;
    const firstBad = (change) => verifyReport({ ...report, ...change }).firstBad;
    expect(firstBad({ entries: lines.with(0, lines[0].replace('denied', 'allowed')) })).toBe(4);
    expect(firstBad({ entries: lines.toSpliced(1, 1) })).toBe(5);
    expect(firstBad({ entries: lines.with(2, lines[3]).with(3, lines[2]) })).toBe(6);
    expect(firstBad({ entries: lines.slice(0, -1) })).toBe(7);
    expect(firstBad({ peaks: peaks.toReversed() })).toBe(4);
    expect(firstBad({ signer: STRANGER })).toBe(4);
  });

  test('refuses a checkpoint, a key or a signer that is not its own', async () => {
    const report = await reportOf(owner, { walks: true });
    const other = await keystore({}, '11'.repeat(32));
    const fork = await signedStore(7);
    const forked = await reportOf(fork, { walks: true });
    const changes = [
      { checkpoint: owner.earlier },
      { checkpoint: forked.checkpoint },
      { checkpoint: (await reportOf(other)).checkpoint },
      { head: { ...report.head, key: stamped({ ...report.head.key, walks: [] }) } },
      { head: { vta: report.head.vta } },
      { head: forked.head },
    ];
    expect(verifyReport(report).ok).toBe(true);
    expect(changes.filter((change) => verifyReport({ ...report, ...change }).ok)).toEqual([]);
    expect(verifyReport(report, { signer: STRANGER })).toMatchObject({ ok: false, pinned: true });
  });

  test('compares the ledger with a checkpoint that was kept', async () => {
    const against = (report, proof = owner.earlier) => verifyReport(report, { signer: DID, proof });
    expect(against(await reportOf(owner, { limit: 5 }))).toMatchObject({ standing: 'verified', sinceSize: 2 });
    expect(against(await reportOf(owner, { limit: 4 })).standing).toBe('partial');
    expect(against(await reportOf(await signedStore(3))).code).toBe('history_differs');
    expect(against(await reportOf(owner), null).code).toBe('wrong_proof');
  });

  test("takes an older keystore's bare records only with their checkpoint", async () => {
    const store = await keystore();
    const keys = [stamped(DEFAULT_KEY)];
    for (let i = 0; i < 2; i++) keys.push(stamped({ ...DEFAULT_KEY, prior: keys[i].kappa }));
    store.setLines(keys.map((key) => JSON.stringify(bareRecord(key))));
    fs.rmSync(store.files.derived, { recursive: true, force: true });
    const report = await reportOf(store);
    expect(verifyReport({ ...report, checkpoint: undefined }).code).toBe('unsigned');
    expect(verifyReport(report).ok).toBe(true);
    expect(verifyReport({ ...report, entries: report.entries.toSpliced(1, 1) }).code).toBe('broken_chain');
  });

  test('answers no, and never throws, when a member is anything else', async () => {
    const report = await reportOf(owner, { limit: 2, walks: true });
    const member = fc.constantFrom('kind', 'signer', 'omitted', 'peaks', 'entries', 'checkpoint', 'head');
    const property = fc.property(member, fc.jsonValue(), (name, value) => {
      expect(verifyReport({ ...report, [name]: value }).ok).toBe(value === report[name]);
    });
    fc.assert(property, { seed: 2, numRuns: 300 });
  });
});
