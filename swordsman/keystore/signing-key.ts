// The only code that uses the seed. Only the gate holds what this returns.
import {
  createCipheriv,
  createDecipheriv,
  createPrivateKey,
  createPublicKey,
  hkdfSync,
  randomBytes,
  sign,
} from 'node:crypto';
import { bech32 } from '@scure/base';

/** The DER that precedes an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8_PREFIX = '302e020100300506032b657004220420';
const SEAL_CONTEXT = 'sovereign-suite.ledger-seal/1';
const CARRIER_CONTEXT = 'sovereign-suite.carrier-key/1';
const SEAL_CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface SigningKey {
  publicKeyHex: string;
  sign(text: string): Buffer;
  /** Encrypts a value for this keystore's own later reading. */
  seal(value: unknown): string;
  unseal(sealed: string): unknown;
  /** An X25519 key in age's spelling. It is derived one way, so it tells nothing of the seed. */
  decryptionKey(): string;
}

export function signingKey(seedHex: string): SigningKey {
  const privateKey = createPrivateKey({
    key: Buffer.from(PKCS8_PREFIX + seedHex, 'hex'),
    format: 'der',
    type: 'pkcs8',
  });
  const derive = (context: string): Buffer =>
    Buffer.from(hkdfSync('sha256', Buffer.from(seedHex, 'hex'), '', context, 32));
  const sealKey = derive(SEAL_CONTEXT);
  return {
    publicKeyHex: createPublicKey(privateKey).export({ format: 'der', type: 'spki' }).subarray(-32).toString('hex'),
    sign: (text) => sign(null, Buffer.from(text), privateKey),
    decryptionKey: () => bech32.encodeFromBytes('AGE-SECRET-KEY-', derive(CARRIER_CONTEXT)).toUpperCase(),
    seal(value) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(SEAL_CIPHER, sealKey, nonce);
      const parts = [nonce, cipher.update(JSON.stringify(value)), cipher.final(), cipher.getAuthTag()];
      return Buffer.concat(parts).toString('base64');
    },
    unseal(sealed) {
      const bytes = Buffer.from(sealed, 'base64');
      const decipher = createDecipheriv(SEAL_CIPHER, sealKey, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      const text = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
      return JSON.parse(text.toString());
    },
  };
}
