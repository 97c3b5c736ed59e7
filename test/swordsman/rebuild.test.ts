// A rebuild of the index is done in turns, so it holds up nobody for long, and survives each process that works on it.
import fs from 'node:fs';
import { beforeAll, expect, test, vi } from 'vitest';
import { historyOf } from '../../swordsman/ledger/history.ts';
import { ledgerWriter, Rebuilding } from '../../swordsman/ledger/writer.ts';
import { copyOf } from '../rotation/support.ts';
import { fill, gateOf, keystore, verified } from '../support/keystore.ts';

const ENTRIES = 800;
const original = await keystore();
beforeAll(() => fill(original, ENTRIES));

/** Gives each turn to a new writer, as if the last had been killed. */
function turnsFor(store, work = (history) => history.newest('n:3').seq) {
  for (let turns = 1; turns < 20; turns++) {
    const open = ledgerWriter(store.files, gateOf(store).keystore.keys().keys, () => {}, { turnMs: 0 });
    try {
      return { result: open((ledger) => work(historyOf(ledger))), turns };
    } catch (error) {
      if (!(error instanceof Rebuilding)) throw error;
    }
  }
  throw new Error('The rebuild does not end.');
}

test('a new date alone needs no rebuild, and a change behind it is still found', async () => {
  const store = await copyOf(original);
  fs.utimesSync(store.files.ledger, 1, 1);
  expect(turnsFor(store)).toEqual({ result: 3, turns: 1 });
  store.setLines(store.lines().map((line) => line.replace('"record":{"n":300}', '"record":{"n":999}')));
  expect(() => turnsFor(store)).toThrow(/Entry 301/);
});

test.each([
  ['is gone', (derived) => fs.rmSync(derived, { recursive: true })],
  [
    'is spoilt',
    (derived) =>
      fs.readdirSync(derived).map((name) => name.startsWith('tags-') && fs.writeFileSync(`${derived}/${name}`, 'x')),
  ],
])('when the index %s, each turn goes on from the last', async (_, spoil) => {
  const store = await copyOf(original);
  spoil(store.files.derived);
  expect(turnsFor(store)).toEqual({ result: 3, turns: 4 });
  expect(turnsFor(store, (history) => [...history.tagged('odd')].length)).toEqual({ result: ENTRIES / 2, turns: 1 });
});

test('the gate lets the process answer between turns, and then does the work once', async () => {
  const store = await copyOf(original);
  fs.rmSync(store.files.derived, { recursive: true });
  let [time, answered] = [0, false];
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (time += 1000));
  setTimeout(() => (answered = true));
  await fill(store, 1).finally(() => clock.mockRestore());
  expect(answered).toBe(true);
  expect(await verified(store)).toMatchObject({ ok: true, entries: ENTRIES + 1 });
});
