// Checks an evidence record, or one of the intent records that CCS signs.
import { digestOf, isDigest, signatureHolds } from '../../crypto.ts';
import { canonical, isObject, type JsonObject, without } from '../../json.ts';
import { publicKeyFrom, tryBase64 } from '../../signer.ts';
import { isoToMs } from '../../time.ts';
import { CHANNELS, contentHash, EVIDENCE_PROFILE, EVIDENCE_TYPE } from './record.ts';
import { BAD_SIGNATURE, isText, type Opened, oneOf, optional, type Shape, shapeFault } from './shape.ts';

export const INTENT_TYPE = 'ccs.intent_binding';

const COMMON: Shape = {
  evidence_version: isText,
  evidence_id: isText,
  issued_at: (value) => isoToMs(value) !== undefined,
  tool: isText,
};
const EVIDENCE: Shape = {
  evidence_type: oneOf(EVIDENCE_TYPE),
  ...COMMON,
  caller: isText,
  verdict: oneOf('allowed', 'denied'),
  mode: isText,
  dimensions: isObject,
  params_hash: isDigest,
  policy_hash: isDigest,
  content_hash: isDigest,
  evidence_hash: isDigest,
  semantic_analysis: optional(isObject),
  parent_evidence_hash: optional(isDigest),
};
const OUR_EVIDENCE: Shape = {
  ...EVIDENCE,
  evidence_profile: oneOf(EVIDENCE_PROFILE),
  channel: oneOf(...CHANNELS),
  findings: Array.isArray,
  effects: Array.isArray,
  approval: oneOf(undefined, 'required'),
  would_have: oneOf(undefined, 'asked', 'denied'),
  context_hash: optional(isDigest),
  intent: optional(isObject),
};
const INTENT: Shape = {
  evidence_type: oneOf(INTENT_TYPE),
  ...COMMON,
  allowed: oneOf(true, false),
  reason: optional(isObject),
  intent_id: isText,
  intent_type: isText,
  intent_hash: isDigest,
  args_hash: isDigest,
};

function open(record: JsonObject, bodyFault: (body: JsonObject) => string | undefined): Opened {
  const { signer_public_key: pem, signature_alg: algorithm, signature } = record;
  if (!pem || !algorithm || !signature) return { fault: 'missing signature/signature_alg/signer_public_key' };
  if (algorithm !== 'Ed25519') return { fault: 'unsupported signature_alg: only Ed25519 is known' };
  const publicKeyHex = typeof pem === 'string' && pem.startsWith('-----BEGIN') ? publicKeyFrom(pem) : undefined;
  if (!publicKeyHex) return { fault: 'invalid signer_public_key: it is not an Ed25519 key in PEM' };
  const body = without(record, 'signer_public_key', 'signature_alg', 'signature');
  const bytes = tryBase64(signature);
  const holds = bytes && signatureHolds(publicKeyHex, canonical(body), bytes);
  return { publicKeyHex, fault: holds ? bodyFault(body) : BAD_SIGNATURE };
}

function hashFault(body: JsonObject): string | undefined {
  if (body.content_hash !== contentHash(body)) return 'content_hash is not the hash of its members';
  const holds = body.evidence_hash === digestOf(without(body, 'evidence_hash'));
  return holds ? undefined : 'evidence_hash is not the hash of the record';
}

export function openEvidence(record: JsonObject): Opened {
  const shape = 'evidence_profile' in record ? OUR_EVIDENCE : EVIDENCE;
  return open(record, (body) => shapeFault(body, shape) ?? hashFault(body));
}

export function openIntentRecord(record: JsonObject): Opened {
  return open(record, (body) => shapeFault(body, INTENT));
}
