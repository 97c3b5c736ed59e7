// Seeded fuzzing of the readers that we wrote, by spoiling real documents. FUZZ_RUNS and SEED make it longer or other.
import fs from 'node:fs';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseTeamPolicy } from '../../guard/permissions/team.ts';
import { createMage } from '../../mage/index.ts';
import { SESSION_REPORT } from '../../shared/formats/account/report.ts';
import { writeTlogProof } from '../../shared/formats/ledger/tlog-proof.ts';
import { trustFrom } from '../../shared/formats/trust-file.ts';
import { CodedError, documentFromBytes, verifyDocument } from '../../shared/index.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { parseRecovery } from '../../swordsman/keystore/recovery-file.ts';
import { appendStep, sealSession } from '../../swordsman/kinds/call/steps.ts';
import { detailsFolder, readDetails } from '../../swordsman/kinds/call/store.ts';
import { proveEntry } from '../../swordsman/kinds/checkpoint.ts';
import { readLog } from '../../swordsman/owner/log.ts';
import { evidence, giveRecovery, rotate } from '../rotation/support.ts';
import { honestDocuments } from '../support/documents.ts';
import { DID, gateOf, keystore, signedStore, swordsmanOf, verified } from '../support/keystore.ts';
import { cosigner } from '../witness/support.ts';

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

/** What `read` gives, or a failure for a coded error. Anything else is thrown. */
function orFailure(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof CodedError) return { ok: false };
    throw error;
  }
}

const outcome = (bytes) => orFailure(() => verifyDocument(documentFromBytes(bytes, 'It')));
const valueIn = (bytes) => documentFromBytes(bytes, 'It').value;

/** A file's bytes, with some of them or, if it is JSON, one of its members spoilt. */
function spoiltFile(content) {
  if (typeof content === 'string') return edits.map((changes) => edited(content, changes));
  const ofMember = spoiling.map((change) => Buffer.from(JSON.stringify(replaced(content, ...change) ?? null)));
  return fc.oneof(ofMember, spoiltFile(JSON.stringify(content)));
}

const forSpoilt = (content, check) => fc.assert(fc.property(spoiltFile(content), check), { numRuns });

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

test.each(['citation', 'session-report', 'key-history'])(
  'a spoilt %s passes only with its own payload',
  options,
  (kind) => {
    const document = documents.find((value) => verifyDocument({ value }).kind === kind);
    const { payload, signer } = verifyDocument({ value: document });
    forSpoilt(document, (bytes) => {
      const verdict = orFailure(() => verifyDocument(documentFromBytes(bytes, 'It'), { signer }));
      if (verdict.standing === 'verified' && verdict.kind === kind) expect(verdict.payload).toEqual(payload);
    });
  },
);

describe('after a theft', () => {
  const witness = cosigner('w.example');
  const policy = `witness w ${witness.key}\ngroup g any w\nquorum g\n`;
  let [history, stolen, proof] = [];

  beforeAll(async () => {
    const store = await signedStore(1);
    const call = swordsmanOf(store);
    stolen = await evidence(call);
    ({ history } = await rotate(store, await giveRecovery(store), true));
    const made = (await call('ledger_checkpoint', { seq: 2 })).proof;
    proof = writeTlogProof(made) + witness.cosign(made.checkpoint);
  });

  const withProof = (given, witnesses) =>
    verifyDocument(
      { value: stolen },
      { signer: DID, keyHistory: history, proof: given, trust: trustFrom({ witnesses }) },
    );

  test('a key history is taken whole, or as it once was', options, () => {
    forSpoilt(history, (bytes) => {
      const { ok } = orFailure(() => verifyDocument({ value: stolen }, { signer: DID, keyHistory: valueIn(bytes) }));
      if (ok) expect(valueIn(bytes).log).toEqual(history.log.slice(0, Math.min(1, valueIn(bytes).log.length)));
    });
  });

  test('a trust file', options, () => {
    const file = { format: 'sovereign-suite.trust/1', signers: [{ name: 'laptop', key: DID, keys: history }] };
    const check = (team) => verifyDocument({ value: stolen }, { trust: trustFrom({ team }) });
    expect(check(file).code).toBe('stolen_key');
    forSpoilt(file, (bytes) => {
      expect(orFailure(() => check(valueIn(bytes))).standing).not.toBe('unpinned');
    });
  });

  test('a .tlog-proof, and a witness policy', options, () => {
    const { standing, witnessed } = withProof(proof, policy);
    expect([standing, witnessed.by]).toEqual(['verified', ['w']]);
    function expectSameTime(check) {
      const verdict = orFailure(check);
      if (verdict.ok) expect(verdict.witnessed.noLaterThan).toBe(witnessed.noLaterThan);
    }
    forSpoilt(proof, (bytes) => expectSameTime(() => withProof(valueIn(bytes), policy)));
    forSpoilt(policy, (bytes) => expectSameTime(() => withProof(proof, valueIn(bytes))));
  });

  test('a recovery file', options, () => {
    const file = { format: 'sovereign-suite.recovery/1', encryptedSeed: 'armoured', keys: history };
    expect(parseRecovery(file, 'It').history).toEqual(history);
    forSpoilt(file, (bytes) => {
      const read = orFailure(() => parseRecovery(valueIn(bytes), 'It')).history;
      if (read) expect(read.log).toEqual(history.log.slice(0, read.log.length));
    });
  });
});

test("a team's policy", options, () => {
  const file = {
    permissions: [
      { action: 'deny', command: 'npm publish', reason: 'No.' },
      { action: 'ask', host: '*.corp' },
      { action: 'allow', path: 'docs' },
    ],
    run: { read: ['~/.cache'] },
  };
  expect(parseTeamPolicy(JSON.stringify(file)).permissions).toHaveLength(3);
  forSpoilt(file, (bytes) => {
    const { ok, permissions } = orFailure(() => parseTeamPolicy(bytes.toString()));
    expect(ok === false || Array.isArray(permissions)).toBe(true);
  });
});

test("a call's details, whatever a signer commits to and whatever a disk does to them", options, async () => {
  const gate = gateOf(await keystore());
  const kinds = {
    call: { tool: 'Edit', arguments: { file_path: 'a' }, decision: 'asked', files: ['a'], findings: [{ rule: 'r' }] },
    outcome: { outcome: 'failed', result: { excerpt: 'e' } },
    forget: { erased: [[1, 2]] },
  };
  let sessions = 0;
  function check(tx, change, changes) {
    const session = String(++sessions).padStart(24, '0');
    const steps = Object.entries(replaced(kinds, [change[0][0], ...change[0]], change[1])).map(([type, details]) =>
      appendStep(tx, { session, type, of: type === 'outcome' ? 1 : undefined, details }),
    );
    const textOf = (step) => readDetails(tx.files, tx.dataKey(), step).text;
    const carried = steps.map((step) => ({
      type: step.type,
      of: step.of,
      commitment: step.commitment,
      details: textOf(step),
    }));
    const report = { kind: SESSION_REPORT, seal: proveEntry(tx, sealSession(tx, session).seq), steps: carried };
    expect(outcome(Buffer.from(JSON.stringify(report)))).toMatchObject({ ok: true, calls: 1 });

    const file = `${detailsFolder(tx.files)}/${session}`;
    fs.writeFileSync(file, edited(fs.readFileSync(file), changes));
    for (const [i, step] of steps.entries()) expect([undefined, carried[i].details]).toContain(textOf(step));
  }
  await fc.assert(
    fc.asyncProperty(spoiling, edits, (change, changes) => gate.transactAsOwner((tx) => check(tx, change, changes))),
    { numRuns: Math.ceil(numRuns / 10) },
  );
});

test('no forgery passes by having a real document pasted into it', () => {
  const records = documents.filter(
    (value) => !Array.isArray(value) && !('vta' in value) && verifyDocument({ value }).signer,
  );
  for (const record of records) {
    const forged = { ...record, sig: '00', sigA: '00', signature: '00', checkpoint: '' };
    if (record.seal) forged.seal = { ...record.seal, checkpoint: '' };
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
