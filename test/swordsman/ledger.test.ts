import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { copyOf } from '../rotation/support.ts';
import {
  bareRecord,
  fill,
  gateOf,
  keystore,
  signedByTestKey,
  signedStore,
  swordsmanOf,
  TEST_KIND,
  verified,
} from '../support/keystore.ts';
import { serve, tempDir, tempFile } from '../support/world.ts';

const walk = ['harbour'];

test('an entry can be checked from its description in the manual', async () => {
  const [first, second] = (await signedStore(2)).lines();
  const [, body, sig] = /^(.*),"sig":"(\w+)"}$/.exec(second);
  expect(signedByTestKey(`sovereign-suite.ledger-entry/1\n${body}}`, Buffer.from(sig, 'hex'))).toBe(true);
  const leaf = Buffer.from(await crypto.subtle.digest('SHA-256', Buffer.from(`\0${first}`))).toString('hex');
  expect(JSON.parse(second)).toMatchObject({ seq: 2, kind: 'key', by: 'agent', prev: leaf, root: leaf });
});

const DAMAGE = [
  ['an edited entry', 2, (lines) => lines.with(1, lines[1].replace('"by":"agent"', '"by":"owner"'))],
  ['an edited last entry', 4, (lines) => lines.with(3, lines[3].replace('"walks":4', '"walks":5'))],
  ['a tag that is no string', 2, (lines) => lines.with(1, lines[1].replace('"sealed"', '"tags":[0],"sealed"'))],
  ['a removed entry', 2, (lines) => lines.toSpliced(1, 1)],
  ['swapped entries', 2, ([a, b, c, d]) => [a, c, b, d]],
  ['an old entry, again', 5, (lines) => [...lines, lines[0]]],
  ['an old record, bare', 5, (lines) => [...lines, JSON.stringify(JSON.parse(lines[0]).record)]],
  ['a line of rubbish', 3, (lines) => lines.toSpliced(2, 0, '\0\0\0')],
  ['a lost newline', 2, ([a, b, c, d]) => [a, `${b}\0${c}`, d]],
  ['a cut end', 3, (lines) => lines.slice(0, 2)],
  ['an emptied file', 1, () => []],
];

describe.each(DAMAGE)('%s', (_, firstBad, spoil) => {
  test('is named, stops old and new signers, and is repaired with nothing deleted', async () => {
    const store = await signedStore(4);
    const running = swordsmanOf(store);
    await running('key_head');
    const good = store.lines();
    store.setLines(spoil(good));
    const damaged = fs.readFileSync(store.files.ledger);

    for (const call of [running, swordsmanOf(store)])
      expect((await call('key_sign', { walk })).code).toBe('ledger_damaged');
    const { exitCode, json } = await store.owner('verify', '--json');
    expect([exitCode, json.firstBad]).toEqual([1, firstBad]);

    const { repair, ledgerHead } = (await store.owner('repair', '--json')).json;
    expect(fs.readFileSync(path.join(store.files.setAside, repair.setAside, 'ledger.jsonl'))).toEqual(damaged);
    const survivors = good.filter((line) => damaged.includes(line)).map((line) => JSON.parse(line).record);
    const head = store.records[3];
    expect(store.lines().map((line) => JSON.parse(line).record)).toEqual([...survivors, head, repair]);
    expect(ledgerHead).toBe(head.kappa);
    expect((await running('key_head')).vta).toEqual(head);
    fs.rmSync(store.files.derived, { recursive: true });
    expect((await swordsmanOf(store)('key_sign', { walk })).vta).toMatchObject({ prior: head.kappa, walks: 5 });
    expect((await verified(store)).ok).toBe(true);
  });
});

test('no changed byte of a ledger passes verify', async () => {
  const store = await signedStore(2);
  fs.rmSync(store.files.derived, { recursive: true });
  const good = fs.readFileSync(store.files.ledger);
  await fc.assert(
    fc.asyncProperty(fc.nat(good.length - 2), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
      fs.writeFileSync(store.files.ledger, good.with(at, good[at] ^ flip));
      expect((await verified(store)).ok).toBe(false);
    }),
    { numRuns: 300 },
  );
});

test('a missing ledger stops signing until the owner repairs it, and the head key survives', async () => {
  const store = await signedStore(2);
  fs.rmSync(store.files.ledger);
  const call = swordsmanOf(store);
  expect((await call('key_sign', { walk })).code).toBe('ledger_damaged');
  expect((await store.owner('status', '--json')).json).toMatchObject({ ok: false, code: 'ledger_damaged' });
  await store.owner('repair');
  expect((await call('key_sign', { walk })).vta.prior).toBe(store.records[1].kappa);
});

test('a backup that is copied over a running signer stops it, and the others', async () => {
  const [store, backup] = [await signedStore(1), tempDir()];
  fs.cpSync(store.home, backup, { recursive: true });
  const running = swordsmanOf(store);
  await running('key_sign', { walk });
  fs.cpSync(backup, store.home, { recursive: true });
  for (const call of [running, swordsmanOf(store)])
    expect((await call('key_sign', { walk })).code).toBe('ledger_damaged');
});

test('a checkpoint from after a repair stops a copy that lacks it, and one from before stops nothing', async () => {
  const store = await signedStore(2);
  const copy = await copyOf(store);
  const before = tempFile((await store.owner('checkpoint')).stdout);
  store.setLines(store.lines().with(0, 'spoilt'));
  await gateOf(store).repair();
  const { checkpoint: after } = await swordsmanOf(store)('ledger_checkpoint');

  expect((await verified(copy, after)).code).toBe('not_consistent');
  expect((await copy.call('key_sign', { walk })).code).toBe('history_alarm');

  const { exitCode, stdout } = await store.owner('verify', '--checkpoint', before);
  expect([exitCode, stdout]).toEqual([1, expect.not.stringContaining('stopped')]);
  expect(await swordsmanOf(store)('key_sign', { walk })).toHaveProperty('vta');
});

test('repair leaves a sound ledger alone', async () => {
  const store = await signedStore(1);
  const before = store.lines();
  expect([(await store.owner('repair', '--json')).json.repair, store.lines()]).toEqual([null, before]);
});

test('a torn line is set aside and reported, and an entry that only lacks its newline is kept', async () => {
  const store = await signedStore(2);
  fs.truncateSync(store.files.ledger, fs.statSync(store.files.ledger).size - 1);
  const swordsman = await serve('swordsman', store.env);
  expect((await swordsman.ok('key_sign', { walk })).ledgerLength).toBe(3);
  fs.appendFileSync(store.files.ledger, '{"format":"sover');
  expect(await verified(store)).toMatchObject({ ok: true, tornBytes: 16 });
  expect((await swordsman.ok('key_sign', { walk })).ledgerLength).toBe(4);
  await swordsman.close();
  expect(swordsman.stderr()).toContain('set aside');
  expect((await store.owner('status')).stdout).toContain('torn-after-3');
});

describe('derived state', () => {
  async function long() {
    const store = await signedStore(2);
    await fill(store, 600);
    return store;
  }
  const answers = (store) =>
    gateOf(store).read(({ history }) => ({
      tagged: ['n:7', 'n:600', 'n:none'].map((tag) => [...history.tagged(tag)].map(({ seq }) => seq)),
      odd: [...history.tagged('odd')].length,
      line: history.line(300),
      head: history.head('key').record.walks,
    }));

  test('may be deleted, spoilt or stale, file by file, without changing an answer', async () => {
    const store = await long();
    const stale = new Map(
      fs.readdirSync(store.files.derived).map((name) => [name, fs.readFileSync(path.join(store.files.derived, name))]),
    );
    await swordsmanOf(store)('key_sign', { walk });
    await fill(store, 300);
    const expected = { tagged: [[7], [600], []], odd: 450, line: store.lines()[299], head: 3 };
    const spoilers = [
      fs.rmSync,
      (file) => fs.truncateSync(file, 9),
      (file) => fs.writeFileSync(file, stale.get(path.basename(file)) ?? 'x'),
    ];
    for (const spoil of spoilers) {
      for (const prefix of ['summary', 'tip', 'blocks', 'head-key', 'tags']) {
        const names = fs.readdirSync(store.files.derived).filter((name) => name.startsWith(prefix));
        expect(names, prefix).not.toEqual([]);
        for (const name of names) spoil(path.join(store.files.derived, name));
        expect(await answers(store), prefix).toEqual(expected);
        expect((await swordsmanOf(store)('key_head')).key.walks).toHaveLength(3);
      }
    }
  });

  test('spares a new signer the ledger: it reads no more of a long one than of a short one', async () => {
    async function bytesRead(count) {
      const store = await signedStore(1);
      await fill(store, count);
      const readSync = vi.spyOn(fs, 'readSync');
      expect((await swordsmanOf(store)('key_sign', { walk })).ledgerLength).toBe(count + 2);
      // Only the ledger is read by position.
      const { calls, results } = readSync.mock;
      const total = results.reduce((sum, { value }, i) => sum + ((calls[i][4] ?? -1) >= 0 ? value : 0), 0);
      readSync.mockRestore();
      return total;
    }
    expect(await bytesRead(256 * 12 + 10)).toBeLessThan(1.1 * (await bytesRead(256 + 10)));
  });

  test('does not hide an edit far behind it', async () => {
    const store = await long();
    store.setLines(store.lines().with(4, store.lines()[4].replace('{"n":5}', '{"n":6}')));
    expect((await swordsmanOf(store)('key_sign', { walk })).code).toBe('ledger_damaged');
  });
});

describe('the rate limit', () => {
  const HOUR = 3_600_000;
  const START = Date.parse('2030-01-01T00:00:00Z');

  /** Each attempt is by a new process, as far as the keystore can tell. */
  const attemptAt = (store, offset) =>
    gateOf(store, () => START + offset)
      .transact((tx) => tx.append(TEST_KIND, { record: {} }))
      .then(
        () => 'signed',
        ({ extra }) => extra.retryAfterMs,
      );

  async function attempts(...offsets) {
    const [store, outcomes] = [await keystore(), []];
    for (const offset of offsets) outcomes.push(await attemptAt(store, offset));
    return outcomes;
  }

  test('is a sliding minute', async () => {
    expect(await attempts(0, 10_000, 20_000, 60_000, 60_001, 70_000)).toEqual([
      'signed',
      'signed',
      40_000,
      'signed',
      9999,
      'signed',
    ]);
  });

  test('is not lifted when the clock steps back, and ends a minute later', async () => {
    const outcomes = await attempts(0, 0, -HOUR, -HOUR + 59_000, -HOUR + 60_000, -HOUR + 120_000, -HOUR + 120_000);
    expect(outcomes).toEqual(['signed', 'signed', 60_000, 1000, 'signed', 'signed', 'signed']);
  });

  test('is not lifted by stepping back again and again', async () => {
    expect(await attempts(0, -HOUR, -2 * HOUR, -3 * HOUR)).toEqual(['signed', 'signed', 60_000, 60_000]);
  });

  test('counts the bare records of an older keystore, and zero forbids', async () => {
    const store = await keystore({ maxSignaturesPerMinute: 1, signOnlyChainedEvolutions: false, allowKeyEdits: true });
    store.setLines([JSON.stringify(bareRecord({ kappa: `sha256:${'0'.repeat(64)}` }, new Date().toISOString()))]);
    const key = { version: 1, palette: {}, descriptions: {} };
    expect(await swordsmanOf(store)('key_sign', { key })).toMatchObject({
      code: 'rate_limited',
      retryAfterMs: expect.any(Number),
    });
    expect((await swordsmanOf(await keystore({ maxSignaturesPerMinute: 0 }))('key_sign', { walk })).code).toBe(
      'rate_limited',
    );
  });
});

describe('log', () => {
  test('filters entries, and shows refusals with their text escaped', async () => {
    const store = await signedStore(3);
    const call = swordsmanOf(store);
    const { key } = await call('key_head');
    await call('key_sign', { key: { ...key, kappa: undefined, prior: key.kappa, '\x1b[2J': 1 } });
    const log = async (...args) => (await store.owner('log', '--json', ...args)).json;
    expect(await log('--limit', '2')).toMatchObject({
      matched: 3,
      entries: [{ seq: 2 }, { seq: 3 }],
      refusals: [{ code: 'owner_change' }],
    });
    expect(await log('--verdict', 'refused')).toMatchObject({ entries: [], refusals: [{ tool: 'key_sign' }] });
    expect(await log('--kind', 'key', '--since', '1h')).toMatchObject({ matched: 3, refusals: [] });
    expect(await log('--until', '2020-01-01')).toMatchObject({ matched: 0, refusals: [] });
    expect((await store.owner('log')).stdout).toContain('"\\u001b[2J"');
    expect((await store.owner('log', '--since', 'lately')).exitCode).toBe(2);
  });

  test('marks an entry that was changed, whatever it now holds', async () => {
    const store = await signedStore(2);
    store.setLines(store.lines().with(0, store.lines()[0].replace('"walks":1', '"walks":{"toString":0}')));
    expect((await store.owner('log', '--json')).json.entries).toMatchObject([
      { verdict: 'altered' },
      { verdict: 'signed' },
    ]);
  });

  test('refusals cannot fill the disk', async () => {
    const store = await keystore();
    const [call, key] = [swordsmanOf(store), tempFile({})];
    for (let i = 0; i < 2000; i++) await call('key_sign', { key });
    const sizes = [store.files.refusals, `${store.files.refusals}.1`].map((file) => fs.statSync(file).size);
    expect(Math.max(...sizes)).toBeLessThan(130 * 1024);
    expect(store.lines()).toEqual([]);
  });
});
