// A witness's signature on a checkpoint: https://c2sp.org/tlog-cosignature. It says that at a stated time, this was the
// longest ledger of that origin that the witness had seen, and that it extends all those that it saw before.

import { concatBytes } from '@noble/hashes/utils.js';
import { hex } from '@scure/base';
import { sha256, signatureHolds } from '../../crypto.ts';
import { tryBase64 } from '../../signer.ts';
import { textToBytes } from '../../text.ts';
import { ML_DSA_KEY_BYTES, mlDsaCosignatureHolds } from './ml-dsa.ts';

/** The first byte of a verifier key says what it signs, and how. */
export const KEY_TYPES = { log: 0x01, witness: 0x04, postQuantumWitness: 0x06 };

const [ID_BYTES, TIME_BYTES] = [4, 8];

/** A named public key, as https://c2sp.org/signed-note writes it: `NAME+ID+KEY`. */
export interface VerifierKey {
  name: string;
  id: string;
  type: number;
  publicKeyHex: string;
}

/** Undefined unless the id is that of the name and the key, which catches a slip in copying either. */
export function parseVerifierKey(text: string): VerifierKey | undefined {
  const [, name = '', id, encoded] = /^([^\s+]+)\+([0-9a-f]{8})\+(\S+)$/.exec(text.trim()) ?? [];
  const typed = tryBase64(encoded);
  if (!typed || hex.encode(sha256(concatBytes(textToBytes(`${name}\n`), typed)).subarray(0, 4)) !== id)
    return undefined;
  return { name, id, type: typed[0] ?? 0, publicKeyHex: hex.encode(typed.subarray(1)) };
}

/** A signed note's text, with its last newline, and its signature lines. */
export function partsOf(note: string): { body: string; signatures: string[] } {
  const lines = note
    .trim()
    .split('\n')
    .map((line) => line.trim());
  const blank = lines.indexOf('');
  return { body: `${lines.slice(0, blank).join('\n')}\n`, signatures: lines.slice(blank + 1) };
}

/** One note with the signatures of several that have the same text. */
export function joinNotes(first: string, ...others: string[]): string {
  const { body } = partsOf(first);
  const signatures = [first, ...others].map(partsOf).flatMap((note) => (note.body === body ? note.signatures : []));
  return `${body}\n${[...new Set(signatures)].join('\n')}\n`;
}

/** The bytes after the id on each of a note's lines that bear this key's name and id. */
function signaturesBy(note: string, { name, id }: VerifierKey): { line: string; bytes: Uint8Array }[] {
  const start = `— ${name} `;
  return partsOf(note).signatures.flatMap((line) => {
    const bytes = line.startsWith(start) ? tryBase64(line.slice(start.length)) : undefined;
    return bytes && hex.encode(bytes.subarray(0, ID_BYTES)) === id ? [{ line, bytes: bytes.subarray(ID_BYTES) }] : [];
  });
}

/** Whether a note is a checkpoint of the log that this key names, and is signed by it. */
export function isOfLog(note: string, log: VerifierKey): boolean {
  const { body } = partsOf(note);
  const holds = signaturesBy(note, log).some(({ bytes }) => signatureHolds(log.publicKeyHex, body, bytes));
  return holds && body.startsWith(`${log.name}\n`);
}

export interface Cosignature {
  line: string;
  /** By the witness's clock, in milliseconds. */
  at: number;
}

/** The end of the year 9999, past which a time cannot be written as one. */
const LATEST_SECONDS = 253_402_300_799n;

/** Whether it is a witness's key of either type, and of the right length. */
export function isWitnessKey({ type, publicKeyHex }: VerifierKey): boolean {
  const bytes = publicKeyHex.length / 2;
  return type === KEY_TYPES.witness
    ? bytes === 32
    : type === KEY_TYPES.postQuantumWitness && bytes === ML_DSA_KEY_BYTES;
}

function cosignatureHolds(witness: VerifierKey, seconds: bigint, body: string, signature: Uint8Array): boolean {
  if (witness.type === KEY_TYPES.postQuantumWitness) return mlDsaCosignatureHolds(witness, seconds, body, signature);
  return signatureHolds(witness.publicKeyHex, `cosignature/v1\ntime ${seconds}\n${body}`, signature);
}

/** This witness's valid cosignature on a note, if there is one. A cosignature whose time is zero does not count. */
export function cosignatureIn(note: string, witness: VerifierKey): Cosignature | undefined {
  if (!isWitnessKey(witness)) return undefined;
  for (const { line, bytes } of signaturesBy(note, witness)) {
    const seconds = bytes.length > TIME_BYTES ? BigInt(`0x${hex.encode(bytes.subarray(0, TIME_BYTES))}`) : 0n;
    const isTime = seconds > 0n && seconds <= LATEST_SECONDS;
    if (isTime && cosignatureHolds(witness, seconds, partsOf(note).body, bytes.subarray(TIME_BYTES))) {
      return { line, at: Number(seconds) * 1000 };
    }
  }
  return undefined;
}
