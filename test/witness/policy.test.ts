// What a verifier makes of cosignatures, a policy file and a team's trust file.
import fs from 'node:fs';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { CodedError, documentFromBytes, parseWitnessPolicy, verifyDocument } from '../../shared/index.ts';
import { didOfOwner } from '../meeting/support.ts';
import { DID, signedStore } from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';
import { cosigner, verifierKeyOf } from './support.ts';

const [a, b, c] = ['a', 'b', 'c'].map((name) => cosigner(`${name}.example`));
const WITNESSES = `witness A ${a.key} https://a.example\nwitness B ${b.key}\nwitness C ${c.key}\n`;
let [store, checkpoint, verifierKey, proof] = [];

beforeAll(async () => {
  store = await signedStore(3);
  ({ checkpoint, verifierKey } = (await store.owner('checkpoint', '--json')).json);
  const file = `${tempDir()}/2.tlog-proof`;
  await store.owner('prove', '2', '--out', file);
  proof = fs.readFileSync(file, 'utf8');
});

const check = (text, policy, signers = [{ key: DID }]) =>
  verifyDocument(documentFromBytes(Buffer.from(text), 'It'), {
    trust: { signers, witnesses: parseWitnessPolicy(policy) },
  });

test('the time is that by which the quorum was met, and only good cosignatures count', () => {
  const policy = `${WITNESSES}group two 2 A B C\nquorum two\n`;
  const [early, middle, late] = [a.cosign(checkpoint, 100), b.cosign(checkpoint, 200), c.cosign(checkpoint, 300)];
  const verdict = check(proof + late + early + middle, policy);
  expect(verdict).toMatchObject({ standing: 'verified', unsigned: [] });
  expect(verdict.witnessed).toEqual({ by: ['A', 'B', 'C'], noLaterThan: '1970-01-01T00:03:20.000Z' });
  const ofAnother = b.cosign(checkpoint.replace('\n3\n', '\n4\n'), 200);
  const impostor = cosigner('b.example').cosign(checkpoint);
  for (const second of ['', early, a.cosign(checkpoint, 101), ofAnother, impostor]) {
    expect(check(proof + early + second, policy).code).toBe('not_witnessed');
  }
  expect(check(checkpoint + early + impostor, `${WITNESSES}quorum A`).unsigned).toEqual(['signature of b.example']);
});

test("a policy's logs pin the signer and the ledger", async () => {
  const verify = async (policy) =>
    (await cli('mage', ['verify', tempFile(proof), '--witnesses', tempFile(policy), '--json'])).json;
  expect(await verify(`\ufeff# ours\r\n\tlog ${verifierKey}\r\nquorum none\r\n`)).toMatchObject({
    standing: 'verified',
  });
  expect((await verify('quorum none')).standing).toBe('unpinned');
  const otherOrigin = verifierKeyOf(
    'another',
    1,
    Buffer.from(verifierKey.split('+').slice(2).join('+'), 'base64').subarray(1),
  );
  expect((await verify(`log ${otherOrigin.key}\nquorum none`)).code).toBe('not_witnessed');
});

test.each([
  ['no quorum', WITNESSES],
  ['two quorums', `${WITNESSES}quorum A\nquorum B`],
  ['a name before its definition', `quorum A\n${WITNESSES}`],
  ['a key twice', `${WITNESSES}witness D ${a.key}\nquorum D`],
  ['a member twice', `${WITNESSES}group g 2 A A\nquorum g`],
  ['a threshold of none', `${WITNESSES}group g 0 A\nquorum g`],
  ['a threshold past its members', `${WITNESSES}group g 3 A B\nquorum g`],
  ["a witness's key as a log", `log ${a.key}\nquorum none`],
])('a policy with %s is refused', (_, text) =>
  expect(() => parseWitnessPolicy(text)).toThrow(/^Line \d+ of the witness policy/),
);

test('no edit of a proof or a policy crashes, or proves another entry', () => {
  const policy = `${WITNESSES}group g any A B\nquorum g\n`;
  const cosigned = proof + a.cosign(checkpoint);
  const { payload } = check(cosigned, policy);
  const edit = fc.tuple(fc.nat(), fc.nat(3), fc.string({ maxLength: 2 }));
  const edited = (text, [at, cut, added]) =>
    text.slice(0, at % text.length) + added + text.slice((at % text.length) + cut);
  fc.assert(
    fc.property(edit, fc.boolean(), (change, ofPolicy) => {
      try {
        const verdict = ofPolicy ? check(cosigned, edited(policy, change)) : check(edited(cosigned, change), policy);
        if (verdict.ok) expect(verdict.payload).toEqual(payload);
      } catch (error) {
        if (!(error instanceof CodedError)) throw error;
      }
    }),
    { numRuns: 400 },
  );
});

test("a team's trust file names who signed", async () => {
  const verify = async (signers) => {
    const trust = tempFile({ format: 'sovereign-suite.trust/1', signers });
    return (await cli('mage', ['verify', tempFile(store.records[0]), '--trust', trust, '--json'])).json;
  };
  const builder = { name: 'build server', key: didOfOwner(2) };
  expect(await verify([builder, { name: 'laptop', key: DID }])).toMatchObject({
    standing: 'verified',
    signerName: 'laptop',
  });
  expect((await verify([builder])).code).toBe('wrong_signer');
  expect((await verify([{ name: 'laptop', did: DID }])).code).toBe('bad_trust');
});

const trustText = (signers) => `{"format": "sovereign-suite.trust/1", "signers": [${signers}]}`;
const LAPTOP = `{"name": "laptop", "key": "${DID}"}`;
const asUtf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

test.each([
  ['two signers run together', '--trust', trustText(`{"name": "a", "key": "b", ${LAPTOP.slice(1)}`), /member twice/],
  ['a key cut short', '--trust', trustText(`${LAPTOP}, {"name": "b", "key": "did:key:z6Mk"}`), /signer 2, key/],
  ['a comment', '--trust', `// Ours\n${trustText(LAPTOP)}`, /not valid JSON/],
  ['UTF-16', '--trust', asUtf16(trustText(LAPTOP)), /UTF-8/],
  ['UTF-16', '--witnesses', asUtf16('quorum none\n'), /UTF-8/],
  ['UTF-16', '--keys', asUtf16(`{"kind": "sovereign-suite.key-history/1", "did": "${DID}", "log": []}`), /UTF-8/],
])('a file with %s, given to %s, is refused for that', async (_, flag, content, cause) => {
  const { json } = await cli('mage', ['verify', tempFile(store.records[0]), flag, tempFile(content), '--json']);
  expect(json.error).toMatch(cause);
});
