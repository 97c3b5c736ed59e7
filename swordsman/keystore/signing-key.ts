// Derives the signing and encryption keys from the seed. Only the gate keeps the resulting `SigningKey`.
import { createPrivateKey, createPublicKey, hkdfSync, sign } from 'node:crypto';
import { bech32 } from '@scure/base';
import { CodedError } from '../../shared/errors.ts';
import { type DataKey, dataKey, decrypt, encrypt } from './data-key.ts';

/** The DER that precedes an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8_PREFIX = '302e020100300506032b657004220420';
const WRAP_CONTEXT = 'sovereign-suite.key-ring/1';

/** The HKDF `info` of each key that is derived from a seed. A derived key reveals nothing about the seed. */
const CONTEXTS = {
  seal: 'sovereign-suite.ledger-seal/1',
  carrier: 'sovereign-suite.carrier-key/1',
  data: 'sovereign-suite.data-key/1',
  names: 'sovereign-suite.name-key/1',
};

/** The derived keys, in hex. They are kept after a rotation, so that older data can still be decrypted. */
type Secrets = Record<keyof typeof CONTEXTS, string>;

export interface SigningKey {
  publicKeyHex: string;
  sign(message: string | Uint8Array): Buffer;
  /** Encrypts a value for this keystore's own later reading. */
  seal(value: unknown): string;
  unseal(sealed: string): unknown;
  /** X25519 keys in age's spelling, newest first. */
  decryptionKeys(): [string, ...string[]];
  dataKey: DataKey;
  /**
   * Encrypts the current and earlier derived keys for the next seed, so that old data stays readable after a rotation.
   */
  ringFor(nextSeedHex: string): string;
}

const derive = (seedHex: string, context: string): Buffer =>
  Buffer.from(hkdfSync('sha256', Buffer.from(seedHex, 'hex'), '', context, 32));

const sealWith = (key: Uint8Array, value: unknown): string =>
  encrypt(key, Buffer.from(JSON.stringify(value)), '').toString('base64');

function unsealWith<T>(keys: Uint8Array[], sealed: string, what: string): T {
  const text = decrypt(keys, Buffer.from(sealed, 'base64'), '');
  if (text) return JSON.parse(text.toString());
  throw new CodedError('bad_identity', `${what} does not open with this seed. Put identity.json back from a backup.`);
}

/** After a rotation, `wrapped` is the result of the previous key's `ringFor`. */
export function signingKey(seedHex: string, wrapped?: string): SigningKey {
  const privateKey = createPrivateKey({
    key: Buffer.from(PKCS8_PREFIX + seedHex, 'hex'),
    format: 'der',
    type: 'pkcs8',
  });
  const own = Object.entries(CONTEXTS).map(([use, context]) => [use, derive(seedHex, context).toString('hex')]);
  const earlier = wrapped ? unsealWith<Secrets[]>([derive(seedHex, WRAP_CONTEXT)], wrapped, 'The key ring') : [];
  const ring: Secrets[] = [Object.fromEntries(own), ...earlier];
  const keysTo = (use: keyof Secrets): [Buffer, ...Buffer[]] =>
    ring.map((secrets) => Buffer.from(secrets[use], 'hex')) as [Buffer, ...Buffer[]];
  const sealKeys = keysTo('seal');
  return {
    publicKeyHex: createPublicKey(privateKey).export({ format: 'der', type: 'spki' }).subarray(-32).toString('hex'),
    sign: (message) => sign(null, Buffer.from(message), privateKey),
    seal: (value) => sealWith(sealKeys[0], value),
    unseal: (sealed) => unsealWith(sealKeys, sealed, "An entry's sealed part"),
    decryptionKeys: () =>
      keysTo('carrier').map((key) => bech32.encodeFromBytes('AGE-SECRET-KEY-', key).toUpperCase()) as [string],
    dataKey: dataKey(keysTo('data'), keysTo('names').at(-1) as Buffer),
    ringFor: (nextSeedHex) => sealWith(derive(nextSeedHex, WRAP_CONTEXT), ring),
  };
}
