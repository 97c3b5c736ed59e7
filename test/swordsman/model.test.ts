// Random operations by three signers on one keystore, against a model that is only a list of what was signed.
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_KEY } from '../../shared/formats/city/key.ts';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { adopt } from '../../swordsman/kinds/key/sign.ts';
import { DID, fill, gateOf, keystore, stamped, swordsmanOf, verified } from '../support/keystore.ts';

// `model.records` has each entry's record, or null where it does not matter. `model.keys` has each signed key.
const OPERATIONS = {
  async walk({ call, model, n }) {
    const { vta, ledgerLength } = await call('key_sign', { walk: [['harbour', 'market'][n % 2]] });
    const head = model.keys.at(-1) ?? stamped(DEFAULT_KEY);
    expect([vta.prior, ledgerLength]).toEqual([head.kappa, model.records.push(vta)]);
    const { key } = await call('key_head');
    expect(key).toEqual(stamped({ ...head, prior: head.kappa, walks: [...(head.walks ?? []), key.walks.at(-1)] }));
    model.keys.push(key);
  },
  async replay({ call, model, n }) {
    const key = model.keys[n % model.keys.length];
    if (key) expect(['already_signed', 'prior_not_head']).toContain((await call('key_sign', { key })).code);
  },
  async adopt({ store, model }) {
    const fresh = { ...DEFAULT_KEY, name: `key ${model.records.length}` };
    const { key, vta } = await gateOf(store).transactAsOwner((tx) => adopt(tx, fresh));
    model.records.push(vta);
    model.keys.push(key);
  },
  async fill({ store, model, n }) {
    await fill(store, n % 150);
    model.records.push(...Array(n % 150).fill(null));
  },
  restart({ store, signers, n }) {
    signers[n % 3] = swordsmanOf(store);
  },
  tear: ({ store, n }) => fs.appendFileSync(store.files.ledger, '{"format":'.slice(0, 1 + (n % 9))),
  forget: ({ store }) => fs.rmSync(store.files.derived, { recursive: true, force: true }),
  async checkpoint({ call, model }) {
    const since = model.checkpoints.at(-1);
    const { checkpoint, size, proof } = await call('ledger_checkpoint', { since });
    expect(size).toBe(model.records.length);
    if (since) expect(verifyDocument({ value: since }, { proof, signer: DID }).ok).toBe(true);
    model.checkpoints.push(checkpoint);
  },
  async prove({ call, model, n }) {
    if (model.records.length === 0) return;
    const seq = 1 + (n % model.records.length);
    const { ok, entry } = verifyDocument({ value: await call('ledger_checkpoint', { seq }) }, { signer: DID });
    expect([ok, entry.record]).toEqual([true, model.records[seq - 1] ?? expect.anything()]);
  },
  async damage({ store, call, model, n }) {
    const lines = store.lines();
    store.setLines(lines.filter((line) => line.endsWith('}')).toSpliced(n % (model.records.length + 1), 0, 'rubbish'));
    expect((await call('key_sign', { walk: ['market'] })).code).toBe('ledger_damaged');
    const repair = await gateOf(store).repair();
    // The head key is entered again, unless the derived copy of it was forgotten.
    const [last] = store.lines().slice(model.records.length, -1);
    if (last) expect(JSON.parse(last).record.kappa).toBe(model.keys.at(-1).kappa);
    model.records.push(...(last ? [null] : []), repair);
    model.checkpoints = [];
  },
};

test('any run of operations leaves the history that the model has', { timeout: 600_000 }, async () => {
  const names = fc.constantFrom('walk', 'walk', ...Object.keys(OPERATIONS));
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(names, fc.nat(2), fc.nat(9999)), { minLength: 10, maxLength: 30 }),
      async (run) => {
        const store = await keystore();
        const signers = [0, 1, 2].map(() => swordsmanOf(store));
        const model = { records: [], keys: [], checkpoints: [] };
        for (const [name, signer, n] of run)
          await OPERATIONS[name]({ store, signers, call: signers[signer], model, n });

        expect((await swordsmanOf(store)('key_head')).key).toEqual(model.keys.at(-1) ?? null);
        expect(store.lines().map((line, i) => model.records[i] && JSON.parse(line).record)).toEqual(model.records);
        expect(await verified(store, model.checkpoints[0])).toMatchObject({ ok: true, entries: model.records.length });
      },
    ),
    { numRuns: 25 },
  );
});
