// The only code that uses the seed. Only the gate holds what this returns.
import { createPrivateKey, createPublicKey, hkdfSync, sign } from 'node:crypto';
import { bech32 } from '@scure/base';
import { CodedError } from '../../shared/errors.ts';
import { type DataKey, dataKey, decrypt, encrypt } from './data-key.ts';

/** The DER that precedes an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8_PREFIX = '302e020100300506032b657004220420';
const SEAL_CONTEXT = 'sovereign-suite.ledger-seal/1';
const CARRIER_CONTEXT = 'sovereign-suite.carrier-key/1';
const DATA_CONTEXT = 'sovereign-suite.data-key/1';
const HASH_CONTEXT = 'sovereign-suite.name-key/1';

export interface SigningKey {
  publicKeyHex: string;
  sign(text: string): Buffer;
  /** Encrypts a value for this keystore's own later reading. */
  seal(value: unknown): string;
  unseal(sealed: string): unknown;
  /** An X25519 key in age's spelling. It is derived one way, so it tells nothing of the seed. */
  decryptionKey(): string;
  dataKey: DataKey;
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
    seal: (value) => encrypt(sealKey, Buffer.from(JSON.stringify(value)), '').toString('base64'),
    unseal(sealed) {
      const text = decrypt([sealKey], Buffer.from(sealed, 'base64'), '');
      if (!text)
        throw new CodedError('bad_identity', "An entry's sealed part does not open with this keystore's keys.");
      return JSON.parse(text.toString());
    },
    dataKey: dataKey([derive(DATA_CONTEXT)], derive(HASH_CONTEXT)),
  };
}
