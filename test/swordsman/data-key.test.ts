import { expect, test } from 'vitest';
import { signingKey } from '../../swordsman/keystore/signing-key.ts';

const keyOf = (byte) => signingKey(byte.repeat(32)).dataKey;
const plain = Buffer.from('git status');

test('data opens only whole, in its place, and with its own keystore', () => {
  const sealed = keyOf('01').encrypt(plain, 'call 7');
  expect(sealed.includes(plain)).toBe(false);
  expect(keyOf('01').decrypt(sealed, 'call 7')).toEqual(plain);
  expect(keyOf('01').decrypt(sealed, 'call 8')).toBeUndefined();
  expect(keyOf('02').decrypt(sealed, 'call 7')).toBeUndefined();
  for (let at = 0; at < sealed.length; at++) {
    const changed = sealed.map((byte, i) => (i === at ? byte ^ 1 : byte));
    expect(keyOf('01').decrypt(changed, 'call 7')).toBeUndefined();
    expect(keyOf('01').decrypt(sealed.subarray(0, at), 'call 7')).toBeUndefined();
  }
});

test('a hashed name is the same each time, and differs between keystores', () => {
  expect(keyOf('01').hash('session')).toBe(keyOf('01').hash('session'));
  expect(keyOf('01').hash('session')).not.toBe(keyOf('02').hash('session'));
});
