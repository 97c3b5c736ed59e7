import { createHash, createPublicKey } from 'node:crypto';
import { Point } from '@noble/ed25519';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nobleEngine, nodeEngine, signatureHolds } from '../../shared/crypto.ts';
import { didOf, pinnedKey } from '../../shared/signer.ts';
import { signingKey } from '../../swordsman/keystore/signing-key.ts';
import { DID, PUBLIC_KEY, SEED } from '../support/keystore.ts';

const bytes = (hex) => Buffer.from(hex, 'hex');
const ORDER_TWO = `ec${'ff'.repeat(30)}7f`;

test('the first vector of RFC 8032', () => {
  const key = signingKey(SEED);
  expect(key.publicKeyHex).toBe(PUBLIC_KEY);
  expect(key.sign('').toString('hex')).toMatch(/^e5564300c360ac72.*655141438e7a100b$/);
});

test('the Node and browser engines hash alike', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.uint8Array()), (data) => {
      expect(nobleEngine.sha256Hex(data)).toBe(nodeEngine.sha256Hex(data));
      expect([...nobleEngine.sha256(data)]).toEqual([...nodeEngine.sha256(data)]);
    }),
  );
});

test('both engines accept a signature, and reject it with any bit changed', () => {
  const seeds = fc.uint8Array({ minLength: 32, maxLength: 32 });
  fc.assert(
    fc.property(seeds, fc.string(), fc.nat(511), (seed, text, bit) => {
      const key = signingKey(Buffer.from(seed).toString('hex'));
      const [good, bad] = [key.sign(text), key.sign(text)];
      bad[bit >> 3] ^= 1 << (bit & 7);
      for (const engine of [nobleEngine, nodeEngine]) {
        const holds = engine.verifier(bytes(key.publicKeyHex));
        expect([holds(Buffer.from(text), good), holds(Buffer.from(text), bad)]).toEqual([true, false]);
      }
    }),
    { numRuns: 25 },
  );
});

test('both engines reject a signature that only the cofactored equation accepts', () => {
  const { n } = Point.CURVE();
  const [secret, nonce] = [7n, 11n];
  const A = Point.BASE.multiply(secret).toBytes();
  const R = Point.BASE.multiply(nonce).add(Point.fromHex(ORDER_TWO)).toBytes();
  const challenge = BigInt(`0x${createHash('sha512').update(R).update(A).digest().reverse().toString('hex')}`) % n;
  const S = bytes(((nonce + challenge * secret) % n).toString(16).padStart(64, '0')).reverse();
  const holds = [nobleEngine, nodeEngine].map((engine) => engine.verifier(A)(Buffer.alloc(0), Buffer.concat([R, S])));
  expect(holds).toEqual([false, false]);
});

test.each([
  ['the identity', `01${'00'.repeat(31)}`],
  ['the identity, not reduced', `ee${'ff'.repeat(30)}7f`],
  ['a point of order two', ORDER_TWO],
  ['a point of order four', '00'.repeat(32)],
])('%s is no key', (_, publicKeyHex) => {
  const anyones = bytes(`01${'00'.repeat(63)}`);
  expect([...'abcdefghijklmnop'].filter((text) => signatureHolds(publicKeyHex, text, anyones))).toEqual([]);
});

test('a pin may be written in any usual way, and one that cannot be read is an error', () => {
  const key = createPublicKey({
    key: { kty: 'OKP', crv: 'Ed25519', x: bytes(PUBLIC_KEY).toString('base64url') },
    format: 'jwk',
  });
  const forms = [
    DID,
    ` ${PUBLIC_KEY.toUpperCase()}\n`,
    bytes(PUBLIC_KEY).toString('base64'),
    key.export({ type: 'spki', format: 'pem' }),
  ];
  expect(didOf(PUBLIC_KEY)).toBe(DID);
  for (const form of forms) expect(pinnedKey(form)).toBe(PUBLIC_KEY);
  for (const form of ['', 'ap-d75a980182b10ab7', DID.slice(0, -1)]) expect(() => pinnedKey(form)).toThrow(/signer/);
});
