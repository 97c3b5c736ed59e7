// One signing, with each of its file operations spoilt in turn. The ledger starts with a torn line, so that setting
// one aside is covered too.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { signedStore, swordsmanOf, verified, withFault } from '../support/keystore.ts';
import { serve, tempFile } from '../support/world.ts';

const TORN = '{"format":"sovereign-suite.ledger-entry/1","seq":2,"at":"20';
const walk = ['market'];

async function signWith(fault) {
  const store = await signedStore(1);
  fs.appendFileSync(store.files.ledger, TORN);
  const swordsman = await serve('swordsman', withFault(store, fault));
  const reply = await swordsman.call('key_sign', { walk }).catch(() => undefined);
  return { store, swordsman, reply };
}

let steps = [];
beforeAll(async () => {
  const trace = tempFile('');
  await signWith({ trace });
  steps = fs.readFileSync(trace, 'utf8').trim().split('\n');
});

// Killing a process cannot show what a power cut would lose, but the order of its calls can.
test('the entry is synced before the reply, and a torn line is safe before it is cut', () => {
  const order = [
    /^fsyncSync .*torn.*draft$/,
    /^renameSync .*torn/,
    /^fsyncSync swordsman\/set-aside$/,
    /^ftruncateSync swordsman\/ledger/,
    /^writeSync swordsman\/ledger/,
    /^fdatasyncSync swordsman\/ledger/,
    /^unlinkSync swordsman\/lock/,
    /^reply$/,
  ].map((pattern) => steps.findLastIndex((step) => pattern.test(step)));
  expect(order).not.toContain(-1);
  expect(order).toEqual(order.toSorted((a, b) => a - b));
});

test('a record that a dead signer wrote but did not sync is synced before a retry returns it', async () => {
  const store = await signedStore(1);
  const dying = await serve('swordsman', withFault(store, { mode: 'die', op: 'fdatasyncSync swordsman/ledger.jsonl' }));
  await expect(dying.call('key_sign', { walk })).rejects.toThrow(/exited/);
  const trace = tempFile('');
  const { vta } = await (await serve('swordsman', withFault(store, { trace }))).ok('key_head');
  expect(vta.walks).toBe(2);
  expect(fs.readFileSync(trace, 'utf8')).toMatch(/fdatasyncSync swordsman\/ledger.jsonl\n.*reply/s);
});

test.each(['EIO', 'ENOSPC', 'short', 'die'])(
  '%s at any step loses nothing and forks nothing',
  { timeout: 600_000 },
  async (mode) => {
    for (const [index, name] of steps.slice(0, -1).entries()) {
      if (mode === 'short' && !name.startsWith('writeSync')) continue;
      const { store, swordsman, reply } = await signWith({ mode, step: index + 1 });
      expect((await verified(store)).ok, name).toBe(true);
      if (mode === 'die') expect(reply, name).toBeUndefined();
      else if (mode === 'short') expect(reply.isError, name).toBe(false);
      else if (/(write|sync)Sync swordsman\/ledger/.test(name)) expect(reply.body.code, name).toBe('io_error');

      // The same process, if it lives, and then a new one go on from there.
      const returned = [...store.records, ...(reply?.body.vta ? [reply.body.vta] : [])];
      if (reply) returned.push((await swordsman.ok('key_sign', { walk })).vta);
      await swordsman.close();
      returned.push((await swordsmanOf(store)('key_sign', { walk })).vta);

      const records = store.lines().map((line) => JSON.parse(line).record);
      expect(records, name).toEqual(expect.arrayContaining(returned));
      expect(
        records.map(({ walks }) => walks),
        name,
      ).toEqual(records.map((_, i) => i + 1));
      const { ok, setAside } = await verified(store);
      const kept = setAside.map((file) => fs.readFileSync(path.join(store.files.setAside, file), 'utf8'));
      expect([ok, kept.includes(TORN)], name).toEqual([true, true]);
    }
  },
);
