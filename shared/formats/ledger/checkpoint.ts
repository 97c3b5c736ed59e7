// Checkpoints: https://c2sp.org/tlog-checkpoint, signed as https://c2sp.org/signed-note describes.
import { concatBytes } from '@noble/hashes/utils.js';
import { base64, hex } from '@scure/base';
import { sha256, signatureHolds } from '../../crypto.ts';
import { isObject } from '../../json.ts';
import { didOf, pinnedKey, publicKeyFrom, tryBase64 } from '../../signer.ts';
import { textToBytes } from '../../text.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';
import { sameHash, type TreeHead } from './merkle.ts';

const ORIGIN_PREFIX = 'sovereign-suite/ledger/1/';
const NOTE = /^(sovereign-suite\/ledger\/1\/([\w:]+)(?:\/[0-9a-f]{16})?)\n(0|[1-9]\d{0,14})\n(\S{44})\n\n(.+)$/s;
const ED25519 = Uint8Array.of(1);
const MAX_SIGNATURES = 100;

export interface Checkpoint extends TreeHead {
  origin: string;
}

/**
 * The ledger's name, which is also its key's. A repair starts another history, and one log must never sign two that
 * disagree, so the name then gains the repair's id.
 */
export function originOf(publicKeyHex: string, repairId?: string): string {
  return ORIGIN_PREFIX + didOf(publicKeyHex) + (repairId ? `/${repairId}` : '');
}

const typedKey = (publicKeyHex: string): Uint8Array => concatBytes(ED25519, hex.decode(publicKeyHex));

function keyId(origin: string, publicKeyHex: string): Uint8Array {
  return sha256(concatBytes(textToBytes(`${origin}\n`), typedKey(publicKeyHex))).subarray(0, 4);
}

/** The key as other signed-note tools take it. */
export function verifierKey(origin: string, publicKeyHex: string): string {
  return `${origin}+${hex.encode(keyId(origin, publicKeyHex))}+${base64.encode(typedKey(publicKeyHex))}`;
}

const signedText = ({ origin, size, root }: Checkpoint): string => `${origin}\n${size}\n${base64.encode(root)}\n`;

export function writeCheckpoint(
  checkpoint: Checkpoint,
  publicKeyHex: string,
  sign: (text: string) => Uint8Array,
): string {
  const text = signedText(checkpoint);
  const signature = concatBytes(keyId(checkpoint.origin, publicKeyHex), sign(text));
  return `${text}\n— ${checkpoint.origin} ${base64.encode(signature)}\n`;
}

export function looksLikeCheckpoint(value: unknown): value is string {
  return typeof value === 'string' && value.trimStart().startsWith(ORIGIN_PREFIX);
}

/** A checkpoint's text, given as it is or inside a saved result or proof. */
export function noteIn(value: unknown): unknown {
  return isObject(value) ? value.checkpoint : value;
}

export type OpenedCheckpoint =
  | { checkpoint: Checkpoint; publicKeyHex: string; fault?: undefined }
  | { checkpoint?: undefined; publicKeyHex?: string; fault: string };

/** Reads a checkpoint and checks that the key named in its origin signed it. Witnesses' signatures are passed over. */
export function openCheckpoint(note: unknown): OpenedCheckpoint {
  // A note holds no carriage return, so one can only be a line ending that mail or an editor changed.
  const text = typeof note === 'string' ? note.trim().replaceAll('\r\n', '\n') : '';
  const [, origin = '', did = '', size, rootText, signatures = ''] = NOTE.exec(text) ?? [];
  const [publicKeyHex, root] = [publicKeyFrom(did), tryBase64(rootText)];
  if (!publicKeyHex || didOf(publicKeyHex) !== did || root?.length !== 32) {
    return { fault: 'It is not a checkpoint as "swordsman checkpoint" prints one.' };
  }
  const checkpoint = { origin, size: Number(size), root };
  const lines = signatures.split('\n', MAX_SIGNATURES + 1).map((line) => /^— ([^\s+]+) (\S+)$/.exec(line));
  if (lines.length > MAX_SIGNATURES || lines.includes(null)) {
    return { publicKeyHex, fault: "The checkpoint's signature lines are malformed." };
  }
  const own = lines
    .map((line) => (line?.[1] === origin ? tryBase64(line[2]) : undefined))
    .filter((bytes) => bytes !== undefined)
    .filter((bytes) => sameHash(bytes.subarray(0, 4), keyId(origin, publicKeyHex)));
  const holds = (bytes: Uint8Array): boolean => signatureHolds(publicKeyHex, signedText(checkpoint), bytes.subarray(4));
  if (own.length > 0 && own.every(holds)) return { checkpoint, publicKeyHex };
  return { publicKeyHex, fault: "The checkpoint's signature does not hold." };
}

export interface CheckpointVerdict extends Verdict {
  origin?: string;
  size?: number;
  root?: string;
}

export function verifyCheckpoint(note: unknown, options: VerifyOptions = {}): CheckpointVerdict {
  const { checkpoint, publicKeyHex, fault } = openCheckpoint(note);
  return {
    ...verdict(fault, publicKeyHex, pinnedKey(options.signer)),
    ...(checkpoint && { origin: checkpoint.origin, size: checkpoint.size, root: base64.encode(checkpoint.root) }),
  };
}
