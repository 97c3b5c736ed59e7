// The evidence record: CCS's format, with members of our own inside the signature. docs/reference/formats.md describes it.
import { base64, hex } from '@scure/base';
import { digestOf } from '../../crypto.ts';
import type { JsonObject } from '../../json.ts';
import { SPKI_PREFIX } from '../../signer.ts';
import { CLIENT_NAMES } from './client-names.ts';
import type { Conclusion } from './conclusion.ts';

export const EVIDENCE_TYPE = 'ccs.tool_call.verification';
const EVIDENCE_VERSION = '1.2.13';
/** The version of what we add to CCS's members. In this one, `params_hash` is the plain hash of the arguments. */
export const EVIDENCE_PROFILE = 'sovereign-suite.evidence/1';
/** The version for the hook and the proxy, whose hashes are salted so that they cannot confirm a guess at a call. */
export const SALTED_PROFILE = 'sovereign-suite.evidence/2';

export const CHANNELS = ['agent', 'hook', 'proxy'] as const;
export type Channel = (typeof CHANNELS)[number];

export { CLIENT_NAMES };

/** The name that a client gives when it connects fixes its channel. */
export const channelOf = (client: string | undefined): Channel =>
  (['hook', 'proxy'] as const).find((channel) => CLIENT_NAMES[channel] === client) ?? 'agent';

export interface EvidenceFacts extends Conclusion {
  evidence_id: string;
  issued_at: string;
  channel: Channel;
  params_hash: string;
  policy_hash: string;
  /** The hash of what the call was judged with besides its arguments, such as `working_dir`, if an agent gave any. */
  context_hash?: string;
  intent?: { intent_id?: string; intent_hash: string; allowed: boolean; reason?: { type: string } };
  parent_evidence_hash?: string;
}

export interface EvidenceBody extends EvidenceFacts {
  evidence_type: typeof EVIDENCE_TYPE;
  evidence_version: typeof EVIDENCE_VERSION;
  evidence_profile: typeof EVIDENCE_PROFILE | typeof SALTED_PROFILE;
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
    evidence_profile: facts.channel === 'agent' ? EVIDENCE_PROFILE : SALTED_PROFILE,
    ...facts,
    content_hash: contentHash(facts),
  } as const;
  return { ...hashed, evidence_hash: digestOf(hashed) };
}

export function pemOf(publicKeyHex: string): string {
  return `-----BEGIN PUBLIC KEY-----\n${base64.encode(hex.decode(SPKI_PREFIX + publicKeyHex))}\n-----END PUBLIC KEY-----\n`;
}
