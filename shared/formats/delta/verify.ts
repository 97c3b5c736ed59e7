// Verifies the four kinds of receipt. Two are signed; of the other two, only the hashes can be checked.
import { signatureHolds } from '../../crypto.ts';
import { CodedError } from '../../errors.ts';
import { isObject, type JsonObject, sameJson } from '../../json.ts';
import { pinnedKey, publicKeyFrom, tryBase64 } from '../../signer.ts';
import { isResultWith } from '../document.ts';
import { ENTRY_FORMAT, entrySigned, parseEntry } from '../ledger/entry.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';
import { canonHash, canonIdOf } from './canon.ts';
import { deltaHash } from './engine.ts';
import { masterHash } from './master.ts';
import {
  badNetworkMember,
  type NetworkReceipt,
  type NetworkSignature,
  networkHash,
  signedText,
  taggedScore,
} from './network.ts';
import { isFiniteNumber, isText } from './primitives.ts';

export interface ReceiptVerdict extends Verdict {
  hashesOk: boolean;
  /** The outermost hash. */
  recomputedHash?: string;
  /** Whether a network or canon receipt has a signature at all. */
  signed?: boolean;
  signatureOk?: boolean;
  /** What a good signature covers. */
  claimId?: string;
  vScore?: number;
}

/** The first marker that is present gives the kind. Other formats use some of these names, but not with the witness. */
const MARKERS = {
  network: { marker: 'receiptHash', witness: 'schemaVersion' },
  canon: { marker: 'content_hash', witness: 'canon_id' },
  master: { marker: 'masterHash', witness: 'base' },
  delta: { marker: 'hash', witness: 'bundleId' },
};

export type ReceiptKind = keyof typeof MARKERS;
export const RECEIPT_KINDS = Object.keys(MARKERS) as ReceiptKind[];

export function receiptKind(value: unknown): ReceiptKind | undefined {
  return isObject(value) ? RECEIPT_KINDS.find((kind) => value[MARKERS[kind].marker] !== undefined) : undefined;
}

/** The receipt in a saved tool result or a file of the public store. Anything else is returned as it is. */
export function receiptIn(value: unknown): unknown {
  if (!isObject(value) || receiptKind(value)) return value;
  const member = ['networkReceipt', 'receipt'].find((name) => isResultWith(name, value));
  const inner = value.format === ENTRY_FORMAT ? value.record : member && value[member];
  return receiptKind(inner) ? inner : value;
}

/** Tells a receipt of this kind from the documents of other formats. */
export function looksLikeReceipt(value: unknown, kind: ReceiptKind): boolean {
  const receipt = receiptIn(value);
  return isObject(receipt) && receiptKind(receipt) === kind && MARKERS[kind].witness in receipt;
}

interface Hashes {
  hash?: string;
  fault?: string;
}

/** `shape` says of each member whether it is well formed. */
function judged(kind: ReceiptKind, shape: Record<string, boolean>, hash: string, stated: unknown): Hashes {
  const bad = Object.keys(shape).find((name) => !shape[name]);
  if (bad) return { hash, fault: `The ${kind} receipt's ${bad} is missing or malformed.` };
  return { hash, fault: hash === stated ? undefined : `The ${kind} receipt was changed: it does not give its hash.` };
}

function deltaHashes(receipt: JsonObject): Hashes {
  const shape = {
    bundleId: isText(receipt.bundleId),
    deltaFinal: isFiniteNumber(receipt.deltaFinal),
    sources: Array.isArray(receipt.sources),
    rounds: Array.isArray(receipt.rounds),
    outcome: isText(receipt.outcome),
  };
  return judged('delta', shape, deltaHash(receipt), receipt.hash);
}

function masterHashes(receipt: JsonObject): Hashes {
  const shape = {
    envelopeVersion: receipt.envelopeVersion === 1,
    claim: typeof receipt.claim === 'string',
    base: isObject(receipt.base),
    measurements: Array.isArray(receipt.measurements),
    nodes: Array.isArray(receipt.nodes),
  };
  const { hash, fault } = judged('master', shape, masterHash(receipt), receipt.masterHash);
  return { hash, fault: fault ?? deltaHashes(receipt.base as JsonObject).fault };
}

function canonHashes(receipt: JsonObject): Hashes {
  const shape = {
    receipt_id: isText(receipt.receipt_id),
    claim_id: isText(receipt.claim_id),
    drift_receipt: isObject(receipt.drift_receipt),
    final_snapshot: isObject(receipt.final_snapshot),
    block_state: receipt.block_state === 'canonized',
    canon_id: receipt.canon_id === canonIdOf(String(receipt.content_hash)),
  };
  return judged('canon', shape, canonHash(receipt), receipt.content_hash);
}

function networkHashes(receipt: JsonObject): Hashes {
  const bad = badNetworkMember(receipt);
  const outer = judged('network', bad ? { [bad]: false } : {}, networkHash(receipt), receipt.receiptHash);
  if (outer.fault || (receipt.kind !== 'master' && receipt.kind !== 'delta')) return outer;
  return { ...outer, fault: HASHES[receipt.kind](receipt.payload as JsonObject).fault };
}

const HASHES = { network: networkHashes, canon: canonHashes, master: masterHashes, delta: deltaHashes };

function hashesOf(kind: ReceiptKind, receipt: JsonObject): Hashes {
  try {
    return HASHES[kind](receipt);
  } catch (error) {
    if (error instanceof CodedError) return { fault: error.message };
    throw error;
  }
}

interface Signing {
  signed: boolean;
  /** The key that the receipt names, or else the pinned one. */
  key?: string;
  /** Undefined if there was nothing to check, or no key to check it with. */
  holds?: boolean;
}

const holds = (key: string, text: string, signature: unknown): boolean =>
  signatureHolds(key, text, tryBase64(signature) ?? new Uint8Array());

function isSignature(value: unknown): value is NetworkSignature {
  if (!isObject(value)) return false;
  return (
    value.alg === 'ed25519' && isText(value.publicKeyRef) && (value.signedAt === undefined || isText(value.signedAt))
  );
}

function networkSigning(receipt: JsonObject, pin: string | undefined): Signing {
  const { signature } = receipt;
  if (signature == null) return { signed: false };
  if (!isSignature(signature)) return { signed: true, holds: false };
  // Other tools put any label here.
  const key = (signature.publicKeyRef.startsWith('did:key:') && publicKeyFrom(signature.publicKeyRef)) || pin;
  if (!key) return { signed: true };
  return { signed: true, key, holds: holds(key, signedText(receipt as NetworkReceipt, signature), signature.sig) };
}

function canonSigning({ public_key, content_hash, signature }: JsonObject): Signing {
  if (!signature) return { signed: false };
  const key = isText(public_key) ? publicKeyFrom(public_key) : undefined;
  return { signed: true, key, holds: key !== undefined && holds(key, String(content_hash), signature) };
}

function signingFault({ signed, holds }: Signing): string | undefined {
  if (!signed) return 'Its hashes hold, but it is unsigned, so anyone could have made it.';
  if (holds === undefined) return "Its signature does not name a key. Give the signer's.";
  return holds ? undefined : 'Its signature does not hold.';
}

function signedFacts(kind: ReceiptKind, receipt: JsonObject): Pick<ReceiptVerdict, 'claimId' | 'vScore'> {
  if (kind === 'network') {
    const network = receipt as NetworkReceipt;
    return { claimId: network.claim.id, vScore: taggedScore(network) };
  }
  const { vScore } = receipt.final_snapshot as JsonObject;
  return { claimId: String(receipt.claim_id), vScore: isFiniteNumber(vScore) ? vScore : undefined };
}

/** A file of the public store is an entry of the receipt's signer. An import's entry is another's, and is not judged. */
function entryFault(file: unknown, publicKeyHex = ''): string | undefined {
  if (!isObject(file) || file.format !== ENTRY_FORMAT) return undefined;
  const line = JSON.stringify(file);
  const entry = parseEntry(line, 0);
  const isImport = entry?.kind === 'import' && sameJson(entry.notes, { signer: publicKeyHex });
  return isImport || (entry && entrySigned(line, entry, publicKeyHex))
    ? undefined
    : 'The entry around the receipt was changed.';
}

/** A saved result repeats some of its receipt. A reader would believe those copies, so they must be true ones. */
function wrapperFault(saved: unknown, receipt: JsonObject, facts: ReturnType<typeof signedFacts>): string | undefined {
  if (!isObject(saved) || saved === receipt) return undefined;
  const signed = {
    v_score: facts.vScore,
    claimId: facts.claimId,
    asOf: receipt.occurredAt,
    masterReceipt: receipt.payload,
  };
  const differing = Object.entries(signed).find(
    ([name, value]) => value !== undefined && saved[name] !== undefined && !sameJson(saved[name], value),
  );
  return differing && `The result's ${differing[0]} is not the one in its receipt.`;
}

/** Checks a receipt of any of the four kinds, or a saved tool result that holds one. */
export function verifyReceipt(given: unknown, options: VerifyOptions = {}): ReceiptVerdict {
  const pin = pinnedKey(options.signer);
  const receipt = receiptIn(given);
  const kind = receiptKind(receipt);
  if (!kind || !isObject(receipt)) {
    const why = 'It is not a receipt: it has no receiptHash, content_hash, masterHash or hash.';
    return { ...verdict(why, undefined, pin), hashesOk: false };
  }
  const { hash, fault } = hashesOf(kind, receipt);
  const hashes = { hashesOk: fault === undefined, recomputedHash: hash };
  if (kind === 'master' || kind === 'delta')
    return { ...verdict(fault ?? entryFault(given), undefined, pin), ...hashes };

  const signing = kind === 'network' ? networkSigning(receipt, pin) : canonSigning(receipt);
  const facts = fault === undefined ? signedFacts(kind, receipt) : {};
  const why = fault ?? signingFault(signing) ?? wrapperFault(given, receipt, facts) ?? entryFault(given, signing.key);
  const result = verdict(why, signing.key, pin);
  const signatureOk = signing.holds && (pin ?? signing.key) === signing.key;
  return { ...result, ...hashes, signed: signing.signed, signatureOk, ...(result.ok && facts) };
}

const ONLY_HASHES = 'Only its hashes were checked. It is unsigned, so anyone could have made it.';

/** What a good verdict shows, and what it does not. */
export const PROVES: Record<ReceiptKind, string> = {
  network:
    'The signer signed this claim, payload and tags, and nothing beside them. It does not show that the sources are true.',
  canon: 'The signer declared this claim canon. That rests on its own word, and does not show that the claim is true.',
  master: ONLY_HASHES,
  delta: ONLY_HASHES,
};
