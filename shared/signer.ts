// Converts between the ways of writing a public key.
import { base58, base64, hex } from '@scure/base';
import { CodedError } from './errors.ts';

const DID_PREFIX = 'did:key:z';
const ED25519_MULTICODEC = 'ed01';

/** The DER that precedes a raw Ed25519 key in a SubjectPublicKeyInfo (RFC 8410). */
export const SPKI_PREFIX = '302a300506032b6570032100';

export interface PublicIdentity {
  publicKeyHex: string;
  participantId: string;
  did: string;
}

export function didOf(publicKeyHex: string): string {
  return DID_PREFIX + base58.encode(hex.decode(ED25519_MULTICODEC + publicKeyHex));
}

export function publicIdentity(publicKeyHex: string): PublicIdentity {
  return { publicKeyHex, participantId: `ap-${publicKeyHex.slice(0, 16)}`, did: didOf(publicKeyHex) };
}

/** Strict, padded base64 as bytes, or undefined. */
export function tryBase64(text: unknown): Uint8Array | undefined {
  try {
    return typeof text === 'string' ? base64.decode(text) : undefined;
  } catch {
    return undefined;
  }
}

function after(prefix: string, bytes: Uint8Array | undefined): string | undefined {
  const digits = bytes && hex.encode(bytes);
  return digits?.length === prefix.length + 64 && digits.startsWith(prefix) ? digits.slice(prefix.length) : undefined;
}

/** The hex of an Ed25519 key written as a did:key, hex, base64 (raw or SPKI) or PEM, or undefined. */
export function publicKeyFrom(written: string): string | undefined {
  const text = written.trim();
  if (/^[0-9a-f]{64}$/i.test(text)) return text.toLowerCase();
  if (/^did:key:z[1-9A-HJ-NP-Za-km-z]{47}$/.test(text)) {
    return after(ED25519_MULTICODEC, base58.decode(text.slice(DID_PREFIX.length)));
  }
  const bytes = tryBase64(text.replace(/-----(BEGIN|END) PUBLIC KEY-----|\s/g, ''));
  return after('', bytes) ?? after(SPKI_PREFIX, bytes);
}

/** The did:key of a key in any of those forms, or undefined. */
export function didFrom(written: string): string | undefined {
  const publicKeyHex = publicKeyFrom(written);
  return publicKeyHex && didOf(publicKeyHex);
}

/**
 * Parses the key that a caller pinned. An unreadable pin throws, because treating it as no pin would accept any signer.
 */
export function pinnedKey(signer: string): string {
  const publicKeyHex = publicKeyFrom(signer);
  if (publicKeyHex) return publicKeyHex;
  throw new CodedError(
    'bad_signer',
    'signer is not an Ed25519 public key. Give a did:key, 64 hex digits, base64 or PEM.',
  );
}
