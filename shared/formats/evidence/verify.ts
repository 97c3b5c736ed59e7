// Verifies evidence: one record, an L1 receipt, or a chain of either.
import { isDigest } from '../../crypto.ts';
import { isObject, type JsonObject } from '../../json.ts';
import { pinnedKey } from '../../signer.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';
import { INTENT_TYPE, openEvidence, openIntentRecord } from './ccs.ts';
import { openL1 } from './l1.ts';
import { fingerprintOf } from './record.ts';
import type { Opened } from './shape.ts';

export interface ChainSummary {
  records: number;
  denied: number;
  /** False if the first record here names a parent, so that earlier ones exist. */
  fromStart: boolean;
  /** The last record's `evidence_hash`. */
  head: string;
}

export interface EvidenceVerdict extends Verdict {
  /** Of one record: what it says. */
  tool?: string;
  verdict?: string;
  channel?: string;
  /** Of a chain: its length, and where it first breaks, counting from 1. */
  records?: number;
  firstBad?: number;
  /** Each channel is a chain of its own. Records that name none are under `none`. */
  chains?: Record<string, ChainSummary>;
}

/** A key's fingerprint pins it as well as the key does. One that fits no key stays a pin, which nothing then meets. */
function concluded({ fault, publicKeyHex }: Opened, { signer }: VerifyOptions): Verdict {
  const fingerprint = signer?.trim().toLowerCase();
  if (!isDigest(fingerprint)) return verdict(fault, publicKeyHex, pinnedKey(signer));
  return verdict(fault, publicKeyHex, publicKeyHex && fingerprintOf(publicKeyHex) === fingerprint ? publicKeyHex : '');
}

const isL1 = (value: unknown): boolean => isObject(value) && 'receipt_version' in value && !('evidence_type' in value);
const isRecord = (value: unknown): boolean => isObject(value) && 'evidence_type' in value;

function openWith(open: (receipt: JsonObject) => Opened, value: unknown): Opened {
  return isObject(value) ? open(value) : { fault: 'receipt is not an object' };
}

function verifierOf(open: (receipt: JsonObject) => Opened) {
  return (value: unknown, options: VerifyOptions = {}): EvidenceVerdict => {
    const result = concluded(openWith(open, value), options);
    if (!result.ok) return result;
    const { tool, channel, allowed, verdict = allowed ? 'allowed' : 'denied' } = value as Record<string, string>;
    return { ...result, tool, verdict, ...(channel && { channel }) };
  };
}

export const verifyEvidence = verifierOf(openEvidence);
export const verifyL1Receipt = verifierOf(openL1);

/** Takes each sound receipt in turn, and says what is wrong with its place in the chain. */
type Linker = (receipt: JsonObject, index: number) => string | undefined;

function evidenceLinker(chains: Record<string, ChainSummary>): Linker {
  return ({ channel = 'none', parent_evidence_hash: parent, evidence_hash: hash, verdict }) => {
    const chain = chains[String(channel)];
    if (chain && parent !== chain.head) return 'its parent is not the record before it in its channel';
    chains[String(channel)] = {
      records: (chain?.records ?? 0) + 1,
      denied: (chain?.denied ?? 0) + Number(verdict === 'denied'),
      fromStart: chain?.fromStart ?? parent === undefined,
      head: String(hash),
    };
    return undefined;
  };
}

function l1Linker({ trace_id: trace }: JsonObject): Linker {
  const nonces = new Set<unknown>();
  return ({ trace_id, sequence, nonce }, index) => {
    if (trace_id !== trace) return 'it belongs to another trace';
    if (sequence !== index) return `its sequence is not ${index}`;
    return nonces.size === nonces.add(nonce).size ? 'it repeats a nonce' : undefined;
  };
}

/** Oldest first, by one signer. Records of different channels may be interleaved, as the ledger has them. */
export function verifyEvidenceChain(chain: unknown, options: VerifyOptions = {}): EvidenceVerdict {
  if (!Array.isArray(chain) || chain.length === 0) return concluded({ fault: 'the chain holds no records' }, options);
  const chains: Record<string, ChainSummary> = {};
  const ofL1 = isL1(chain[0]);
  const link = ofL1 ? l1Linker(chain[0]) : evidenceLinker(chains);
  let publicKeyHex: string | undefined;
  for (const [index, receipt] of chain.entries()) {
    const opened = openWith(ofL1 ? openL1 : openEvidence, receipt);
    publicKeyHex ??= opened.publicKeyHex;
    const fault =
      opened.fault ?? (opened.publicKeyHex === publicKeyHex ? link(receipt, index) : 'it has another signer');
    if (fault === undefined) continue;
    const broken = { fault: `The chain breaks at record ${index + 1}: ${fault}.`, publicKeyHex };
    return { ...concluded(broken, options), records: chain.length, firstBad: index + 1 };
  }
  const result = concluded({ publicKeyHex }, options);
  return { ...result, records: chain.length, ...(result.ok && !ofL1 && { chains }) };
}

export interface EvidenceFormat {
  kind: string;
  matches(value: unknown): boolean;
  verify(value: unknown, options: VerifyOptions): EvidenceVerdict;
  proves: string;
}

export const EVIDENCE_FORMATS: EvidenceFormat[] = [
  {
    kind: 'evidence-chain',
    matches: (value) => Array.isArray(value) && value.some((item) => isRecord(item) || isL1(item)),
    verify: verifyEvidenceChain,
    proves:
      'The signer gave these verdicts in this order, with none between them left out. ' +
      'It does not show that there are no later ones, or that every call was checked.',
  },
  {
    kind: 'intent-record',
    matches: (value) => isObject(value) && value.evidence_type === INTENT_TYPE,
    verify: verifierOf(openIntentRecord),
    proves: 'The signer compared these arguments with this intent. It does not show who wrote the intent.',
  },
  {
    kind: 'evidence-record',
    matches: isRecord,
    verify: verifyEvidence,
    proves: 'The signer gave this verdict on arguments with this hash. It does not show that the verdict was obeyed.',
  },
  {
    kind: 'l1-receipt',
    matches: isL1,
    verify: verifyL1Receipt,
    proves: 'The signer gave this verdict. Its hashes were not compared with any call, nor its expiry with the clock.',
  },
];
