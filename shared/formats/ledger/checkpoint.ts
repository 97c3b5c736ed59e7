// Checkpoints: https://c2sp.org/tlog-checkpoint, signed as https://c2sp.org/signed-note describes.

import { concatBytes } from '@noble/hashes/utils.js';
import { base64, hex } from '@scure/base';
import { sha256, signatureHolds } from '../../crypto.ts';
import { isObject } from '../../json.ts';
import { didOf, publicKeyFrom, tryBase64 } from '../../signer.ts';
import { countedEntries, textToBytes } from '../../text.ts';
import { isResultWith } from '../document.ts';
import { type FailureCode, type Format, fault, type Reading, withinResult } from '../format.ts';
import { type Keys, soleKey } from '../keys/keys.ts';
import { sameHash, type TreeHead } from './merkle.ts';

const ORIGIN_PREFIX = 'sovereign-suite/ledger/1/';
const NOTE = /^(sovereign-suite\/ledger\/1\/([\w:]+)(?:\/[0-9a-f]{16})?)\n(0|[1-9]\d{0,14})\n(\S{44})\n\n(.+)$/s;
const ED25519 = Uint8Array.of(1);
const MAX_SIGNATURES = 100;
export const UNKNOWN_KEY =
  "The checkpoint's signature does not hold under any key known here. If its signer has changed keys, give their key history.";

export interface Checkpoint extends TreeHead {
  origin: string;
}

/**
 * The ledger's name, made from its first key. Each signing key uses this name too. A repair starts a different history,
 * and one log must never sign two that disagree, so after a repair the name also has the repair's id.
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

export interface GoodCheckpoint {
  checkpoint: Checkpoint;
  publicKeyHex: string;
  /** Its other signature lines, by name. Anyone can add one. */
  unchecked: string[];
  note: string;
  fault?: undefined;
}

export type OpenedCheckpoint =
  | GoodCheckpoint
  | { checkpoint?: undefined; publicKeyHex?: string; unchecked?: undefined; code: FailureCode; fault: string };

/**
 * Reads a checkpoint, and checks that a key of the identity named in its origin signed it. `keysOf` gives those keys.
 * Witnesses' signatures are passed over.
 */
export function openCheckpoint(note: unknown, keysOf: (first: string) => Keys = soleKey): OpenedCheckpoint {
  // A note's lines never start or end with white space, so trim any that mail, an editor or a paste has added.
  const text =
    typeof note === 'string'
      ? note
          .trim()
          .split('\n')
          .map((line) => line.trim())
          .join('\n')
      : '';
  const [, origin = '', did = '', size, rootText, signatures = ''] = NOTE.exec(text) ?? [];
  const [first, root] = [publicKeyFrom(did), tryBase64(rootText)];
  if (!first || didOf(first) !== did || root?.length !== 32) {
    return { code: 'malformed', fault: 'It is not a checkpoint as "sovereign ledger checkpoint" prints one.' };
  }
  const checkpoint = { origin, size: Number(size), root };
  const lines = signatures.split('\n', MAX_SIGNATURES + 1).map((line) => /^— ([^\s+]+) (\S+)$/.exec(line));
  if (lines.length > MAX_SIGNATURES || lines.includes(null)) {
    return { publicKeyHex: first, code: 'malformed', fault: "The checkpoint's signature lines are malformed." };
  }
  const signed = lines.map((line) => ({ name: line?.[1], bytes: tryBase64(line?.[2]) ?? new Uint8Array() }));
  const linesOf = (key: string): typeof signed =>
    signed.filter(({ name, bytes }) => name === origin && sameHash(bytes.subarray(0, 4), keyId(origin, key)));
  const publicKeyHex = keysOf(first).findLast((key) => linesOf(key.publicKeyHex).length > 0)?.publicKeyHex;
  if (!publicKeyHex) return { publicKeyHex: first, code: 'bad_signature', fault: UNKNOWN_KEY };
  const own = linesOf(publicKeyHex);
  const holds = own.every(({ bytes }) => signatureHolds(publicKeyHex, signedText(checkpoint), bytes.subarray(4)));
  if (!holds) {
    return { publicKeyHex, code: 'bad_signature', fault: "The checkpoint's signature does not hold." };
  }
  const unchecked = signed.filter((line) => !own.includes(line)).map(({ name }) => `signature of ${name}`);
  return { checkpoint, publicKeyHex, unchecked, note: text };
}

export interface CheckpointFacts {
  origin?: string;
  size?: number;
  root?: string;
}

export function checkpointPayload({ origin, size, root }: Checkpoint): Required<CheckpointFacts> {
  return { origin, size, root: base64.encode(root) };
}

/** A saved `ledger_checkpoint` result stands for its proof, or else for its checkpoint. */
export function ledgerDocumentIn(value: unknown): unknown {
  return isResultWith('verifierKey', value) ? (value.proof ?? value.checkpoint) : value;
}

/**
 * If the document is a saved `ledger_checkpoint` result, checks that the values which it repeats match the checkpoint.
 */
export function withinCheckpointResult<Facts extends object>(
  given: unknown,
  { checkpoint, publicKeyHex }: GoodCheckpoint,
  reading: Reading<Facts>,
): Reading<Facts> {
  if (!isResultWith('verifierKey', given)) return reading;
  const copies = { ...checkpointPayload(checkpoint), verifierKey: verifierKey(checkpoint.origin, publicKeyHex) };
  if (!isObject(given.proof)) return withinResult(given, 'checkpoint', reading, copies);
  return withinResult(given, 'proof', reading, { ...copies, checkpoint: given.proof.checkpoint });
}

export const checkpointFormat: Format<CheckpointFacts, object, 'checkpoint'> = {
  kind: 'checkpoint',
  fits: ({ value }) => looksLikeCheckpoint(ledgerDocumentIn(value)),
  check({ value }, { pins }) {
    const opened = openCheckpoint(ledgerDocumentIn(value), pins.keysOf);
    const signers = opened.publicKeyHex ? [opened.publicKeyHex] : [];
    if (!opened.checkpoint) return { fault: fault(opened.code, opened.fault), signers, facts: {} };
    const payload = checkpointPayload(opened.checkpoint);
    return withinCheckpointResult(value, opened, {
      signers,
      facts: payload,
      payload,
      unsigned: opened.unchecked,
      checkpoint: opened.note,
      tree: opened.checkpoint,
    });
  },
  shows: "The signer's ledger once had this size and root.",
  doesNotShow: 'It does not show that the signer keeps only one ledger.',
  discloses: 'how many entries the ledger has',
  summary: ({ size }) => `a ledger of ${countedEntries(Number(size))}`,
};
