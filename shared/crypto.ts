// Hashing and signature checks. Nothing here can sign: that code lives in swordsman/ alone.
import { hashes, Point, verify } from '@noble/ed25519';
import { sha256 as nobleSha256, sha512 } from '@noble/hashes/sha2.js';
import { base64urlnopad, hex } from '@scure/base';
import { canonical } from './json.ts';
import { textToBytes } from './text.ts';

type Data = string | Uint8Array;
type Verifier = (message: Uint8Array, signature: Uint8Array) => boolean;

export interface Engine {
  sha256(data: Data): Uint8Array;
  sha256Hex(data: Data): string;
  verifier(publicKey: Uint8Array): Verifier;
}

const toBytes = (data: Data): Uint8Array => (typeof data === 'string' ? textToBytes(data) : data);

function pointOf(bytes: Uint8Array): Point | undefined {
  try {
    return Point.fromBytes(bytes, false);
  } catch {
    return undefined;
  }
}

/** For browsers. */
export const nobleEngine: Engine = {
  sha256: (data) => nobleSha256(toBytes(data)),
  sha256Hex: (data) => hex.encode(nobleSha256(toBytes(data))),
  verifier(publicKey) {
    hashes.sha512 = sha512;
    // noble checks the cofactored equation and OpenSSL the plain one. They agree when R has no torsion part.
    return (message, signature) =>
      verify(signature, message, publicKey, { zip215: false }) &&
      pointOf(signature.subarray(0, 32))?.isTorsionFree() === true;
  },
};

const node = globalThis.process?.getBuiltinModule?.('node:crypto');

/** Used under Node, where it is more than ten times faster than noble. */
export const nodeEngine: Engine | undefined = node && {
  sha256: (data) => node.hash('sha256', data, 'buffer'),
  sha256Hex: (data) => node.hash('sha256', data, 'hex'),
  verifier(publicKey) {
    const jwk = { kty: 'OKP', crv: 'Ed25519', x: base64urlnopad.encode(publicKey) };
    const key = node.createPublicKey({ key: jwk, format: 'jwk' });
    return (message, signature) => node.verify(null, message, key, signature);
  },
};

const engine = nodeEngine ?? nobleEngine;
export const { sha256, sha256Hex } = engine;

/** `sha256:` and the hex SHA-256 of the text. */
export function digest(text: Data): string {
  return `sha256:${sha256Hex(text)}`;
}

/** The digest of a value's canonical JSON. */
export function digestOf(value: unknown): string {
  return digest(canonical(value));
}

export function isDigest(value: unknown): value is string {
  return typeof value === 'string' && /^sha256:[0-9a-f]{64}$/.test(value);
}

/** Exactly `bytes` bytes in lower-case hex. Signed hex is checked as written, never normalised. */
export function isHex(value: unknown, bytes: number): value is string {
  return typeof value === 'string' && value.length === bytes * 2 && /^[0-9a-f]*$/.test(value);
}

const MAX_REMEMBERED_KEYS = 256;
const verifiers = new Map<string, Verifier>();

/** Anyone can sign for a point of small order, so only canonical points of prime order count as keys. */
function verifierFor(publicKeyHex: string): Verifier {
  let verifier = verifiers.get(publicKeyHex);
  if (!verifier) {
    const publicKey = hex.decode(publicKeyHex);
    const point = pointOf(publicKey);
    verifier = point && !point.isSmallOrder() && point.isTorsionFree() ? engine.verifier(publicKey) : () => false;
    if (verifiers.size >= MAX_REMEMBERED_KEYS) verifiers.clear();
    verifiers.set(publicKeyHex, verifier);
  }
  return verifier;
}

let remembered: Map<string, boolean> | undefined;

/** Caches good signatures from now on. Nothing is evicted, so use it only in a worker that checks a single document. */
export function rememberSignatures(): void {
  remembered = new Map();
}

/** Pure Ed25519 (RFC 8032). A malformed key or signature is false, like a wrong one. */
export function signatureHolds(publicKeyHex: string, message: Data, signature: Uint8Array): boolean {
  if (!isHex(publicKeyHex, 32) || signature.length !== 64) return false;
  const name = remembered && publicKeyHex + hex.encode(signature) + sha256Hex(message);
  const holds = (name && remembered?.get(name)) || verifierFor(publicKeyHex)(toBytes(message), signature);
  if (name) remembered?.set(name, holds);
  return holds;
}

/** The same, for formats that write the signature in hex. */
export function hexSignatureHolds(publicKeyHex: string, message: Data, signature: unknown): boolean {
  return isHex(signature, 64) && signatureHolds(publicKeyHex, message, hex.decode(signature));
}
