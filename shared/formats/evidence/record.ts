// The evidence record: CCS's format, with members of our own inside the signature. docs/formats.md describes it.
import { base64, hex } from '@scure/base';
import { digestOf } from '../../crypto.ts';
import type { JsonObject } from '../../json.ts';
import { SPKI_PREFIX } from '../../signer.ts';
import type { Conclusion } from './conclusion.ts';

export const EVIDENCE_TYPE = 'ccs.tool_call.verification';
const EVIDENCE_VERSION = '1.2.13';
/** The version of what we add to CCS's members. */
export const EVIDENCE_PROFILE = 'sovereign-suite.evidence/1';

export const CHANNELS = ['agent', 'hook', 'proxy'] as const;
export type Channel = (typeof CHANNELS)[number];

export { CLIENT_NAMES } from './client-names.ts';

export interface EvidenceFacts extends Conclusion {
  evidence_id: string;
  issued_at: string;
  channel: Channel;
  params_hash: string;
  policy_hash: string;
  /** The hash of `working_dir`, `home`, `agentprivacy_home` and `schema`, if any was given. */
  context_hash?: string;
  intent?: { intent_id?: string; intent_hash: string; allowed: boolean; reason?: { type: string } };
  parent_evidence_hash?: string;
}

export interface EvidenceBody extends EvidenceFacts {
  evidence_type: typeof EVIDENCE_TYPE;
  evidence_version: typeof EVIDENCE_VERSION;
  evidence_profile: typeof EVIDENCE_PROFILE;
  content_hash: string;
  evidence_hash: string;
}

export interface EvidenceRecord extends EvidenceBody {
  signer_public_key: string;
  signature_alg: 'Ed25519';
  signature: string;
}

export function contentHash(record: JsonObject | EvidenceFacts): string {
  const { tool, caller, verdict, mode, params_hash, policy_hash, dimensions } = record;
  return digestOf({ tool, caller, verdict, mode, params_hash, policy_hash, dimensions });
}

/** What is signed, in its canonical form. */
export function evidenceBody(facts: EvidenceFacts): EvidenceBody {
  const hashed = {
    evidence_type: EVIDENCE_TYPE,
    evidence_version: EVIDENCE_VERSION,
    evidence_profile: EVIDENCE_PROFILE,
    ...facts,
    content_hash: contentHash(facts),
  } as const;
  return { ...hashed, evidence_hash: digestOf(hashed) };
}

export function pemOf(publicKeyHex: string): string {
  return `-----BEGIN PUBLIC KEY-----\n${base64.encode(hex.decode(SPKI_PREFIX + publicKeyHex))}\n-----END PUBLIC KEY-----\n`;
}
