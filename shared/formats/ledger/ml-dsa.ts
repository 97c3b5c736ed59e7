// The ML-DSA-44 form of a cosignature: "ML-DSA-44 signed message" in https://c2sp.org/tlog-cosignature.
import { concatBytes } from '@noble/hashes/utils.js';
import { ml_dsa44 } from '@noble/post-quantum/ml-dsa.js';
import { hex } from '@scure/base';
import { tryBase64 } from '../../signer.ts';
import { textToBytes } from '../../text.ts';

export const ML_DSA_KEY_BYTES = 1312;
const SIGNATURE_BYTES = 2420;

const uint64 = (value: bigint): Uint8Array => hex.decode(value.toString(16).padStart(16, '0'));

/** Undefined unless the text takes 1 to 255 bytes. */
function withLength(text: string): Uint8Array | undefined {
  const bytes = textToBytes(text);
  return bytes.length > 0 && bytes.length < 256 ? concatBytes(Uint8Array.of(bytes.length), bytes) : undefined;
}

/** A checkpoint is signed as the subtree that runs from leaf 0 to its size. `body` is its text. */
function cosignedMessage(witness: string, seconds: bigint, body: string): Uint8Array | undefined {
  const [writtenOrigin = '', size = '', writtenRoot] = body.split('\n');
  const [name, origin, root] = [withLength(witness), withLength(writtenOrigin), tryBase64(writtenRoot)];
  if (!name || !origin || root?.length !== 32 || !/^(0|[1-9]\d{0,14})$/.test(size)) return undefined;
  return concatBytes(
    textToBytes('subtree/v1\n\0'),
    name,
    uint64(seconds),
    origin,
    uint64(0n),
    uint64(BigInt(size)),
    root,
  );
}

export function mlDsaCosignatureHolds(
  { name, publicKeyHex }: { name: string; publicKeyHex: string },
  seconds: bigint,
  body: string,
  signature: Uint8Array,
): boolean {
  const [message, key] = [cosignedMessage(name, seconds, body), hex.decode(publicKeyHex)];
  if (!message || key.length !== ML_DSA_KEY_BYTES || signature.length !== SIGNATURE_BYTES) return false;
  return ml_dsa44.verify(signature, message, key);
}
