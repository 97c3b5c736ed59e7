// Encrypts data that the keystore stores for its own use. There is one encryption key for each signing key that the
// identity has had, and together they are called the ring. Only the newest encrypts, so an old copy of the keystore
// cannot decrypt anything written after a rotation.
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** A data key cannot sign. Using it needs neither the lock nor a writable disk. */
export interface DataKey {
  /**
   * Adds 28 bytes. `associated` should name the data's format and location. It is not stored, so `decrypt` needs it
   * too.
   */
  encrypt(plain: Uint8Array, associated: string): Buffer;
  /** Undefined if the bytes or `associated` differ, or if another keystore encrypted them. */
  decrypt(sealed: Uint8Array, associated: string): Buffer | undefined;
  /** A keyed hash in hex, for names that must not reveal what they refer to. It stays the same after a key rotation. */
  hash(text: string): string;
}

/** Returns the nonce, the ciphertext and the authentication tag, joined in that order. */
export function encrypt(key: Uint8Array, plain: Uint8Array, associated: string): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(associated));
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Tries each key in turn. */
export function decrypt(ring: Uint8Array[], sealed: Uint8Array, associated: string): Buffer | undefined {
  if (sealed.length < NONCE_BYTES + TAG_BYTES) return undefined;
  for (const key of ring) {
    const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(associated)).setAuthTag(sealed.subarray(-TAG_BYTES));
    const plain = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
    try {
      decipher.final();
      return plain;
    } catch {
      // Authentication failed with this key, so try the next one.
    }
  }
  return undefined;
}

/** `ring` is newest first. */
export function dataKey(ring: [Uint8Array, ...Uint8Array[]], hashKey: Uint8Array): DataKey {
  return {
    encrypt: (plain, associated) => encrypt(ring[0], plain, associated),
    decrypt: (sealed, associated) => decrypt(ring, sealed, associated),
    hash: (text) => createHmac('sha256', hashKey).update(text).digest('hex'),
  };
}
