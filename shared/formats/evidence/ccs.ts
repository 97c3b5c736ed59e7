// The two records that CCS signs over canonical JSON: evidence of a verdict on a call, and of a check against an intent.
import { base64 } from '@scure/base';
import * as z from 'zod';
import { digestOf, signatureHolds } from '../../crypto.ts';
import { canonical, isObject, type JsonObject, objectIn, textIn, without } from '../../json.ts';
import { publicKeyFrom, tryBase64 } from '../../signer.ts';
import { type Fault, type Format, fault, type Reading, type Signable } from '../format.ts';
import { digestField, listField, objectField, shapeFault, shapeOf, timeField } from '../shape.ts';
import {
  CHANNELS,
  contentHash,
  EVIDENCE_PROFILE,
  EVIDENCE_TYPE,
  type EvidenceBody,
  type EvidenceRecord,
  pemOf,
  SALTED_PROFILE,
} from './record.ts';

const INTENT_TYPE = 'ccs.intent_binding';

/** In CCS's words, which its users' programs look for. */
export const TAMPERED = fault(
  'bad_signature',
  'signature verification failed (body was tampered or signed by a different key)',
);

const COMMON = { evidence_version: z.string(), evidence_id: z.string(), issued_at: timeField, tool: z.string() };
const EVIDENCE = shapeOf({
  evidence_type: z.literal(EVIDENCE_TYPE),
  ...COMMON,
  caller: z.string(),
  verdict: z.enum(['allowed', 'denied']),
  mode: z.string(),
  dimensions: objectField,
  params_hash: digestField,
  policy_hash: digestField,
  content_hash: digestField,
  evidence_hash: digestField,
  semantic_analysis: objectField.optional(),
  parent_evidence_hash: digestField.optional(),
});
const OUR_EVIDENCE = shapeOf({
  ...EVIDENCE.schema.shape,
  evidence_profile: z.enum([EVIDENCE_PROFILE, SALTED_PROFILE]),
  channel: z.enum(CHANNELS),
  findings: listField,
  effects: listField,
  approval: z.enum(['required', 'granted']).optional(),
  would_have: z.enum(['asked', 'denied']).optional(),
  context_hash: digestField.optional(),
  intent: objectField.optional(),
});
const INTENT = shapeOf({
  evidence_type: z.literal(INTENT_TYPE),
  ...COMMON,
  allowed: z.boolean(),
  reason: objectField.optional(),
  intent_id: z.string(),
  intent_type: z.string(),
  intent_hash: digestField,
  args_hash: digestField,
});

/** What one record says. */
export interface CallFacts {
  tool?: string;
  verdict?: string;
  channel?: string;
}

const refused = (why: string, code: Fault['code'] = 'malformed'): Reading => ({ fault: fault(code, why), facts: {} });

function read(record: unknown, bodyFault: (body: JsonObject) => Fault | undefined): Reading<CallFacts> {
  if (!isObject(record)) return refused('receipt is not an object');
  const { signer_public_key: pem, signature_alg: algorithm, signature } = record;
  if (!pem || !algorithm || !signature) return refused('missing signature/signature_alg/signer_public_key', 'unsigned');
  if (algorithm !== 'Ed25519') return refused('unsupported signature_alg: only Ed25519 is known');
  // This member is unsigned, so it must hold only the key. Otherwise anyone could add text to a signed record.
  const publicKeyHex = textIn(pem).startsWith('-----BEGIN') ? publicKeyFrom(textIn(pem)) : undefined;
  if (!publicKeyHex) return refused('invalid signer_public_key: it is not an Ed25519 key in PEM');

  const payload = without(record, 'signer_public_key', 'signature_alg', 'signature');
  const bytes = tryBase64(signature);
  const holds = bytes && signatureHolds(publicKeyHex, canonical(payload), bytes);
  const { tool, channel, allowed, verdict = allowed ? 'allowed' : 'denied' } = payload as Record<string, string>;
  return {
    fault: holds ? bodyFault(payload) : TAMPERED,
    signers: [publicKeyHex],
    facts: {},
    goodFacts: { tool, verdict, ...(channel && { channel }) },
    payload,
    record,
  };
}

function evidenceFault(body: JsonObject): Fault | undefined {
  const malformed = shapeFault(body, 'evidence_profile' in body ? OUR_EVIDENCE : EVIDENCE);
  if (malformed) return malformed;
  if (body.content_hash !== contentHash(body)) return fault('changed', 'content_hash is not the hash of its members');
  const holds = body.evidence_hash === digestOf(without(body, 'evidence_hash'));
  return holds ? undefined : fault('changed', 'evidence_hash is not the hash of the record');
}

export const readEvidence = (record: unknown): Reading<CallFacts> => read(record, evidenceFault);

export const looksLikeEvidence = (value: unknown): boolean =>
  isObject(value) && 'evidence_type' in value && value.evidence_type !== INTENT_TYPE;

export const evidenceFormat: Format<CallFacts, object, 'evidence-record'> & Signable<EvidenceBody, EvidenceRecord> = {
  kind: 'evidence-record',
  fits: ({ value }) => looksLikeEvidence(value),
  check: ({ value }) => readEvidence(value),
  signedText: (body) => canonical(body),
  withSignature: (body, signature, publicKeyHex) => ({
    ...body,
    signer_public_key: pemOf(publicKeyHex),
    signature_alg: 'Ed25519',
    signature: base64.encode(signature),
  }),
  shows: 'The signer gave this verdict on the call that this hash stands for.',
  doesNotShow: 'It does not show that the verdict was obeyed.',
  discloses:
    "each call's tool, caller, verdict and rules. If an agent asked for the record itself, a guess at its arguments can be tested",
  summary({ tool, caller, dimensions, would_have, approval }) {
    const reasons = Object.values(objectIn(dimensions)).map((dimension) => textIn(objectIn(dimension).reason));
    return [
      `${tool} for ${caller}`,
      ...reasons,
      would_have && 'only audit mode let it through',
      approval === 'granted' && 'the owner approved it',
    ]
      .filter(Boolean)
      .join('; ');
  },
};

export const intentFormat: Format<CallFacts, object, 'intent-record'> = {
  kind: 'intent-record',
  fits: ({ value }) => isObject(value) && value.evidence_type === INTENT_TYPE,
  check: ({ value }) => read(value, (body) => shapeFault(body, INTENT)),
  shows: 'The signer compared these arguments with this intent.',
  doesNotShow: 'It does not show who wrote the intent.',
  discloses: "the tool, the intent's id and type, and hashes of the intent and the arguments",
  summary: ({ tool, intent_id }) => `${tool} under the intent ${intent_id}`,
};
