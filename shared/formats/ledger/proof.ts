// Proofs that stand alone: each carries the signed checkpoints that it is about.
import { base64 } from '@scure/base';
import { isObject, type JsonObject, sameJson } from '../../json.ts';
import { pinnedKey, tryBase64 } from '../../signer.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';
import { openCheckpoint } from './checkpoint.ts';
import { entrySigned, parseEntry } from './entry.ts';
import { consistencyHolds, type Hash, inclusionHolds, leafHash } from './merkle.ts';

export const INCLUSION_PROOF = 'sovereign-suite.inclusion-proof/1';
export const CONSISTENCY_PROOF = 'sovereign-suite.consistency-proof/1';

/** No tree that a checkpoint can describe is this deep. */
const MAX_PATH = 64;

export interface InclusionProof {
  kind: typeof INCLUSION_PROOF;
  checkpoint: string;
  /** The entry's number. Its leaf index is one less. */
  seq: number;
  /** The ledger's line, which is the leaf. */
  entry: string;
  hashes: string[];
}

export interface ConsistencyProof {
  kind: typeof CONSISTENCY_PROOF;
  since: string;
  checkpoint: string;
  hashes: string[];
}

function pathIn({ hashes }: JsonObject): Hash[] | undefined {
  if (!Array.isArray(hashes) || hashes.length > MAX_PATH) return undefined;
  const path = hashes.map(tryBase64);
  return path.every((hash): hash is Hash => hash?.length === 32) ? path : undefined;
}

export interface InclusionOptions extends VerifyOptions {
  /** The record that the proof must be about. A good proof of some other entry says nothing of this one. */
  record?: unknown;
}

export interface InclusionVerdict extends Verdict {
  size?: number;
  entry?: { seq: number; at: string; kind: string; by: string; record: JsonObject };
}

export function verifyInclusion(proof: unknown, options: InclusionOptions = {}): InclusionVerdict {
  const pin = pinnedKey(options.signer);
  if (!isObject(proof) || proof.kind !== INCLUSION_PROOF)
    return verdict('It is not an inclusion proof.', undefined, pin);
  const { checkpoint, publicKeyHex, fault } = openCheckpoint(proof.checkpoint);
  const fail = (why: string): Verdict => verdict(why, publicKeyHex, pin);
  if (!checkpoint) return fail(fault);

  const { seq, entry: line } = proof;
  const path = pathIn(proof);
  if (!path || typeof line !== 'string' || typeof seq !== 'number' || !Number.isSafeInteger(seq)) {
    return fail('Its seq, entry or hashes are malformed.');
  }
  if (!inclusionHolds(leafHash(line), seq - 1, checkpoint, path))
    return fail("The entry is not in the checkpoint's tree.");
  const entry = parseEntry(line, seq);
  if (entry?.seq !== seq || !entrySigned(line, entry, publicKeyHex)) {
    return fail("The entry is not signed by the checkpoint's signer.");
  }
  const { at, kind, by, record } = entry;
  if ('record' in options && !sameJson(options.record, record)) return fail('The proof is of another record.');
  return { ...verdict(undefined, publicKeyHex, pin), size: checkpoint.size, entry: { seq, at, kind, by, record } };
}

export interface ConsistencyVerdict extends Verdict {
  sinceSize?: number;
  /** Compare this with the checkpoint that you kept: the proof is about the one that it carries. */
  sinceRoot?: string;
  size?: number;
}

export function verifyConsistency(proof: unknown, options: VerifyOptions = {}): ConsistencyVerdict {
  const pin = pinnedKey(options.signer);
  if (!isObject(proof) || proof.kind !== CONSISTENCY_PROOF) {
    return verdict('It is not a consistency proof.', undefined, pin);
  }
  const { checkpoint, publicKeyHex, fault } = openCheckpoint(proof.checkpoint);
  const fail = (why: string): Verdict => verdict(why, publicKeyHex, pin);
  if (!checkpoint) return fail(fault);

  const since = openCheckpoint(proof.since);
  if (!since.checkpoint) return fail(`since: ${since.fault}`);
  if (since.publicKeyHex !== publicKeyHex) return fail('Its two checkpoints have different signers.');
  const path = pathIn(proof);
  if (!path || !consistencyHolds(since.checkpoint, checkpoint, path)) {
    return fail('The later tree does not extend the earlier one.');
  }
  return {
    ...verdict(undefined, publicKeyHex, pin),
    sinceSize: since.checkpoint.size,
    sinceRoot: base64.encode(since.checkpoint.root),
    size: checkpoint.size,
  };
}
