// Seeded fuzzing of the readers that we wrote, by spoiling real documents. FUZZ_RUNS and SEED make it longer or other.
import fs from 'node:fs';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { createMage } from '../../mage/index.ts';
import { CodedError, documentFromBytes, verifyDocument } from '../../shared/index.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { readLog } from '../../swordsman/owner/log.ts';
import { honestDocuments } from '../support/documents.ts';
import { gateOf, keystore, verified } from '../support/keystore.ts';

const numRuns = Number(process.env.FUZZ_RUNS ?? 300);
const options = { timeout: 3_600_000 };

let [a, documents, png, checkpoint] = [];

beforeAll(async () => {
  const samples = await honestDocuments();
  ({ owner: a, png, checkpoint } = samples);
  documents = samples.documents.filter((value) => typeof value === 'object' && verifyDocument({ value }).ok);
});

const AWKWARD = [
  null,
  '',
  -1,
  1e308,
  0.5,
  [],
  {},
  [[]],
  [null],
  true,
  '__proto__',
  'constructor',
  '\ud800',
  '0'.repeat(64),
  { toString: 0 },
];
const anyValue = fc.oneof(fc.constantFrom(...AWKWARD), fc.jsonValue({ maxDepth: 2 }));
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.uint8Array({ maxLength: 4 })), { minLength: 1, maxLength: 3 });

/** Each edit takes out a few bytes, and puts in a few. */
function edited(bytes, changes) {
  return changes.reduce((result, [place, cut, added]) => {
    const at = place % (result.length + 1);
    return Buffer.concat([result.subarray(0, at), added, result.subarray(at + cut)]);
  }, Buffer.from(bytes));
}

/** The value with the member that `route` leads to replaced, or with `undefined` removed. */
function replaced(value, route, replacement) {
  const names = value && typeof value === 'object' ? Object.keys(value) : [];
  if (route.length === 0 || names.length === 0) return replacement;
  const name = names[route[0] % names.length];
  const member = replaced(value[name], route.slice(1), replacement);
  return JSON.parse(
    JSON.stringify(Array.isArray(value) ? value.with(Number(name), member) : { ...value, [name]: member }),
  );
}

const spoiling = fc.tuple(
  fc.array(fc.nat(99), { minLength: 1, maxLength: 5 }),
  fc.option(anyValue, { nil: undefined }),
);
const spoiltDocument = fc.tuple(fc.nat(99), spoiling).map(
  ([n, change]) =>
    () =>
      replaced(documents[n % documents.length], ...change),
);

/** A verdict or a coded error. Anything else is thrown. */
function outcome(bytes) {
  try {
    return verifyDocument(documentFromBytes(bytes, 'It'));
  } catch (error) {
    if (error instanceof CodedError) return { ok: false };
    throw error;
  }
}

test('PNG chunks, with their checksums made good', options, () => {
  const chunks = [];
  for (let at = 8; at < png.length; at += 12 + png.readUInt32BE(at))
    chunks.push(png.subarray(at + 4, at + 8 + png.readUInt32BE(at)));
  const word = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const { kappa } = outcome(png);
  fc.assert(
    fc.property(fc.nat(chunks.length - 1), edits, (index, changes) => {
      const bodies = chunks.with(index, edited(chunks[index], changes));
      const framed = bodies.flatMap((body) => [word(Math.max(0, body.length - 4)), body, word(crc32(body))]);
      const verdict = outcome(Buffer.concat([png.subarray(0, 8), ...framed]));
      if (verdict.ok) expect(verdict.kappa).toBe(kappa);
    }),
    { numRuns },
  );
});

test('checkpoints', options, () => {
  const good = outcome(Buffer.from(checkpoint));
  fc.assert(
    fc.property(edits, (changes) => {
      const verdict = outcome(edited(checkpoint, changes));
      if (verdict.ok) expect(verdict).toEqual(good);
    }),
    { numRuns },
  );
});

test('every kind of document', options, () => {
  fc.assert(
    fc.property(spoiltDocument, (make) => {
      expect(outcome(Buffer.from(JSON.stringify(make()))).ok).toBeTypeOf('boolean');
    }),
    { numRuns: numRuns * 10 },
  );
});

test('no forgery passes by having a real document pasted into it', () => {
  const records = documents.filter(
    (value) => !Array.isArray(value) && !('vta' in value) && verifyDocument({ value }).signer,
  );
  for (const record of records) {
    const forged = { ...record, sig: '00', sigA: '00', signature: '00', checkpoint: '' };
    for (const real of documents) {
      const pasted = { vta: real, receipt: real, networkReceipt: real, record: real, proof: real, verifierKey: '' };
      expect(verifyDocument({ value: { ...forged, ...pasted } }).ok).toBe(false);
    }
  }
});

test("a public store's file does not pass with its entry changed", () => {
  const value = a
    .lines()
    .map((line) => JSON.parse(line))
    .find(({ kind }) => kind === 'receipt');
  expect([value, { ...value, notes: {} }].map((file) => verifyDocument({ value: file }).ok)).toEqual([true, false]);
});

test('ledger lines, through log, verify, signing and repair', options, async () => {
  const lines = a.lines();
  const store = await keystore({}, '01'.repeat(32));
  const spoilers = fc.oneof(
    edits.map((changes) => (line) => edited(line, changes).toString()),
    spoiling.map((change) => (line) => JSON.stringify(replaced(JSON.parse(line), ...change))),
  );
  await fc.assert(
    fc.asyncProperty(fc.nat(lines.length - 1), spoilers, async (index, spoil) => {
      const line = spoil(lines[index]);
      fs.rmSync(store.files.derived, { recursive: true, force: true });
      store.setLines(lines.with(index, line));
      expect(readLog(gateOf(store).keystore, { limit: 99 }).matched).toBeGreaterThanOrEqual(lines.length - 1);
      const gate = gateOf(store);
      const { ok: sound } = await verified(store);
      if (sound) expect(line.trim()).toBe(lines[index]);
      expect(await gate.read(() => 'open').catch(({ code }) => code)).toBe(sound ? 'open' : 'ledger_damaged');
      await gate.repair();
      expect((await verified(store)).ok).toBe(true);
    }),
    { numRuns: Math.ceil(numRuns / 3) },
  );
});

test('the arguments of every tool', options, async () => {
  const env = { ...a.env, LOG_LEVEL: 'error' };
  const argument = fc.oneof(
    spoiltDocument,
    anyValue.map((value) => () => value),
  );
  for (const server of [createMage({ env }), createSwordsman({ env })]) {
    for (const { name, inputSchema } of server.list()) {
      const typed = ({ type, enum: choices }) => {
        if (choices) return fc.constantFrom(...choices).map((choice) => () => choice);
        if (type === 'string')
          return fc.oneof(fc.string(), fc.constantFrom('harbour', a.did, '2026-01-01')).map((text) => () => text);
        return argument;
      };
      const fields = Object.fromEntries(
        Object.entries(inputSchema.properties).map(([field, schema]) => [field, typed(schema)]),
      );
      await fc.assert(
        fc.asyncProperty(fc.record(fields, { requiredKeys: inputSchema.required ?? [] }), async (makers) => {
          const input = Object.fromEntries(Object.entries(makers).map(([field, make]) => [field, make()]));
          const { body } = await server.call(name, input);
          expect(JSON.stringify(body), `${name} ${JSON.stringify(input).slice(0, 600)}`).not.toMatch(
            /internal_error|internal fault/i,
          );
        }),
        { numRuns: Math.ceil(numRuns / 5) },
      );
    }
  }
});
