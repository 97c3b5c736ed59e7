// A verdict says no more than a signature covers. No forgery here uses a private key.
import { isDeepStrictEqual } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { createMage } from '../../mage/index.ts';
import { DOCUMENT_KINDS, FORMATS } from '../../shared/formats/registry.ts';
import * as library from '../../shared/index.ts';
import { honestDocuments } from '../support/documents.ts';
import { bareRecord, DID, stamped } from '../support/keystore.ts';
import { cli, tempFile } from '../support/world.ts';

const { documentFromBytes, verifyDocument } = library;

let [samples, honest] = [];
const check = (value, options = {}) => verifyDocument({ value }, { trust: samples.trust, ...options });
const ofKind = (kind, n = 0) => honest.filter(({ verdict }) => verdict.kind === kind)[n].value;
const isObject = (value) => value !== null && typeof value === 'object' && !Array.isArray(value);
const verify = (value, ...flags) => cli('mage', ['verify', tempFile(value), '--signer', samples.owner.did, ...flags]);

beforeAll(async () => {
  samples = await honestDocuments();
  honest = samples.documents.map((value) => ({ value, verdict: check(value) }));
});

describe('for every format in the registry', () => {
  test('an honest document fits that format alone, and has the standing that its signature earns', () => {
    expect(new Set(honest.map(({ verdict }) => verdict.kind))).toEqual(new Set(DOCUMENT_KINDS));
    const lesser = honest.filter(({ verdict }) => verdict.standing !== 'verified');
    expect(Object.fromEntries(lesser.map(({ verdict }) => [verdict.kind, verdict.code ?? verdict.standing]))).toEqual({
      'evidence-chain': 'partial',
      carrier: 'encrypted',
      ...Object.fromEntries(
        [
          'city-key',
          'master-receipt',
          'delta-receipt',
          'consent',
          'policy-change',
          'repair',
          'session-step',
          'commit-commitment',
          'undo',
        ].map((kind) => [kind, 'unsigned']),
      ),
    });
    for (const { value, verdict } of honest.filter(({ verdict }) => verdict.ok)) {
      expect(verdict, verdict.kind).toMatchObject({ payload: expect.any(Object), summary: expect.stringMatching(/./) });
      expect(verifyDocument({ value }).standing).toBe('unpinned');
      expect(verifyDocument({ value }, { trust: { signers: [] } })).toMatchObject({ code: 'wrong_signer' });
    }
  });

  test('no document passes when another kind is demanded', () => {
    for (const { value, verdict } of honest) {
      for (const { kind } of FORMATS) expect(check(value, { kind }).ok).toBe(verdict.ok && kind === verdict.kind);
    }
    expect(() => check({}, { kind: 'evidense' })).toThrow(/evidence-record/);
  });

  test('merging any two gives a failure, or one of them with all of the other named as unsigned', () => {
    const objects = honest.filter(({ value }) => isObject(value));
    for (const first of objects) {
      for (const second of objects) {
        const merged = { ...first.value, ...second.value };
        const verdict = check(merged);
        if (!verdict.ok) continue;
        const label = `${first.verdict.kind} + ${second.verdict.kind}`;
        const sources = [first, second].filter((one) => isDeepStrictEqual(one.verdict.payload, verdict.payload));
        expect(sources.length, label).toBeGreaterThan(0);
        const added = Object.keys(merged).filter((name) => sources.every(({ value }) => !(name in value)));
        expect(verdict.unsigned, label).toEqual(expect.arrayContaining(added));
      }
    }
  });

  /** Each way to change, add or drop one member, at any depth. */
  function* editsOf(value, route = []) {
    if (value === null || typeof value !== 'object') return;
    const rebuilt = (entries) => (Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries));
    const entries = Object.entries(value);
    if (isObject(value)) {
      for (const name of ['added', '__proto__', 'reviewer_attestation', 'topic'].filter(
        (name) => !Object.hasOwn(value, name),
      )) {
        for (const member of ['yes', null])
          yield { value: rebuilt([...entries, [name, member]]), added: [...route, name] };
      }
    }
    // The items of a long list are all alike.
    for (const [i, [name, member]] of entries.slice(0, Array.isArray(value) ? 2 : undefined).entries()) {
      const put = (other) => rebuilt(entries.with(i, [name, other]));
      yield { value: rebuilt(entries.toSpliced(i, 1)) };
      const near =
        typeof member === 'string' ? member.replace(/.$/s, (last) => (last === '0' ? '1' : '0')) : member + 1;
      for (const other of [near, null, { toString: 0 }]) yield { value: put(other) };
      for (const edit of editsOf(member, [...route, name])) yield { ...edit, value: put(edit.value) };
    }
  }

  test('changing, adding or dropping any member never gives another payload, or hides the addition', () => {
    for (const { value, verdict: before } of honest) {
      for (const edit of editsOf(value)) {
        const verdict = check(edit.value, { kind: before.kind });
        if (verdict.standing !== 'verified') continue;
        expect(verdict.payload, before.kind).toEqual(before.payload);
        if (!edit.added) continue;
        const path = edit.added.join('.');
        const isNamed = verdict.unsigned.some((name) => path === name || path.startsWith(`${name}.`));
        expect(isNamed, `${before.kind}: ${path}`).toBe(true);
      }
    }
  });
});

test('the command, the tool and the library give the same verdict', async () => {
  const [signer, mage] = [samples.owner.did, createMage({ env: {} })];
  for (const kind of ['evidence-record', 'evidence-chain', 'key-record', 'master-receipt', 'ledger-report']) {
    const expected = JSON.parse(JSON.stringify(verifyDocument({ value: ofKind(kind) }, { signer, kind })));
    expect((await verify(ofKind(kind), '--json', '--kind', kind)).json).toEqual(expected);
    expect((await mage.call('record_verify', { record: ofKind(kind), signer, kind })).body).toEqual(expected);
  }
});

test('a document that fits two formats fails in every verifier', async () => {
  const both = { ...ofKind('evidence-record'), verdict: 'allowed', ...ofKind('key-record') };
  expect(check(both)).toMatchObject({ ok: false, standing: 'failed', code: 'ambiguous' });
  expect(library.verifyKeyRecord(both).code).toBe('ambiguous');
  const { body } = await createMage({ env: {} }).call('key_verify', { vta: both });
  expect(body).toMatchObject({ ok: false, code: 'ambiguous' });
  expect(body).not.toHaveProperty('payload');
});

test('a member that is named twice fails, since a person would read the first', () => {
  const text = JSON.stringify(ofKind('evidence-record'));
  const read = (text) => verifyDocument(documentFromBytes(Buffer.from(text), 'It'));
  expect(read(text).ok).toBe(true);
  expect(read(text.replace('{', '{"verdict":"allowed",')).code).toBe('ambiguous');
});

test('a trust names its signers, and a fingerprint pins as a key does', async () => {
  const value = ofKind('evidence-record');
  const trust = { signers: [{ key: DID }, { key: samples.owner.did, name: 'laptop' }] };
  expect(check(value, { trust })).toMatchObject({ standing: 'verified', signerName: 'laptop' });
  const { body } = await createMage({ env: {} }).call('verify_receipt', { receipt: value });
  expect(library.verifyKeyRecord(ofKind('key-record'), { signer: body.signer_fingerprint }).standing).toBe('verified');
  expect(() => check(value, { signer: DID })).toThrow(/not both/);
});

describe('a report', () => {
  test('cannot be made from published key records', () => {
    const first = stamped({ version: 1, palette: {}, descriptions: {} });
    const entries = [first, stamped({ ...first, prior: first.kappa })].map((key) => JSON.stringify(bareRecord(key)));
    const report = { kind: 'sovereign-suite.ledger-report/1', signer: DID, omitted: 0, peaks: [], entries };
    expect(check(report)).toMatchObject({ ok: false, code: 'unsigned' });
  });

  test('is partial without its checkpoint', () => {
    const { checkpoint: _, head, ...report } = ofKind('ledger-report');
    const verdict = check({ ...report, entries: report.entries.slice(0, 1) });
    expect(verdict).toMatchObject({ ok: true, standing: 'partial' });
    expect(verdict.notices[0]).toMatch(/cut entries off/);
  });

  test('is compared with a kept checkpoint, and says so when it cannot be', async () => {
    const { owner, checkpoint } = samples;
    const old = ofKind('ledger-report');
    for (const slug of ['market', 'harbour']) await owner.call('key_sign', { walk: [slug] });
    const report = async (...flags) => (await owner.owner('report', '--json', ...flags)).json;
    const { json } = await verify(await report(), '--proof', tempFile(checkpoint), '--json');
    expect(json).toMatchObject({ standing: 'verified', sinceSize: check(checkpoint).size });

    const short = check(await report('--limit', '1'), { proof: checkpoint });
    expect(short).toMatchObject({ ok: true, standing: 'partial' });
    expect(short.notices[0]).toMatch(/could not be compared.*--limit 2/);
    expect(check(await report('--limit', '2'), { proof: checkpoint }).standing).toBe('verified');

    const newer = await owner.call('ledger_checkpoint');
    expect(check(old, { proof: newer })).toMatchObject({
      code: 'report_older',
      why: expect.stringContaining(`${newer.size}`),
    });
    expect(check(old, { proof: ofKind('key-record') }).code).toBe('wrong_proof');
  });

  test('says what it discloses before it is shared', async () => {
    const { stdout } = await cli('sovereign', ['report', '--out', `${tempFile('')}.html`], samples.owner.env);
    expect(stdout).toMatch(/relationship +the counterpart, the proverb/);
    expect(stdout).toMatch(/attestation +the audience/);
  });
});

test("a public store's file whose members were sorted has the receipt's own verdict", () => {
  const sorted = (value) =>
    isObject(value)
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((name) => [name, sorted(value[name])]),
        )
      : value;
  const file = ofKind('network-receipt', 2);
  expect(check(file).unsigned).toEqual([]);
  const verdict = check(sorted(file));
  expect(verdict).toMatchObject({ standing: 'verified', payload: check(file).payload });
  expect(verdict.unsigned).toContain('notes');
  expect(verdict.notices[0]).toMatch(/not the ledger entry/);
  expect(check({ ...file, by: 'owner' }).code).toBe('changed');
});

test('mage verify says what was signed in plain words, and ticks only what is verified', async () => {
  const receipt = (await verify(ofKind('network-receipt'))).stdout;
  expect(receipt).toMatch(/^The sources support the claim[^✓]*\n {2}Claim: The wall stands\n[^✓]*$/);
  expect(receipt).toContain('"Source 2" https://s2.example.com');
  expect((await verify(ofKind('evidence-record'))).stdout).toMatch(/^Denied[^✓]*$/);
  expect((await verify(samples.png)).stdout).toContain('Walk 1: "harbour" → "market"');
  expect(await verify(ofKind('evidence-chain'))).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^! /) });
  expect((await verify({ ...ofKind('key-record'), 'note\x1b[2J': 1 })).stdout).toMatch(/not signed +"note\\u001b/);
});

test('a tool leaves out a payload that is too long for a reply, and says so', async () => {
  const record = (await samples.owner.owner('report', '--json')).json;
  const { body } = await createMage({ env: {} }).call('record_verify', { record });
  expect(body).toMatchObject({ ok: true, payload: undefined });
  expect(body.notices.at(-1)).toMatch(/too long/);
});

test('files as people hand them over', () => {
  const read = (content) => verifyDocument(documentFromBytes(Buffer.from(content), 'It'));
  const indented = samples.checkpoint.replace(/^/gm, '    ').replaceAll('\n', '\r\n');
  for (const text of [indented, `\`\`\`json\n${JSON.stringify(ofKind('key-record'))}\n\`\`\`\n`]) {
    expect(read(text).ok).toBe(true);
  }
  expect(read('').why).toMatch(/empty/);
  expect(read([0xff, 0xd8, 0xff, 0xe0])).toMatchObject({ code: 'unknown_format', why: expect.stringMatching(/JPEG/) });
});
