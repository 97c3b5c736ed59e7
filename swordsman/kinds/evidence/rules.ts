// Evidence is a signed verdict on a tool call. Each channel (the agent, the hook or the proxy) has its own history, so
// that calls which a model only describes cannot affect the verdicts on calls that the hook saw.

import { randomBytes, randomUUID } from 'node:crypto';
import { guardPolicySchema, policyHash } from '../../../guard/policy.ts';
import type { ToolCall } from '../../../shared/call.ts';
import { digestOf, sha256Hex } from '../../../shared/crypto.ts';
import { evidenceFormat } from '../../../shared/formats/evidence/ccs.ts';
import { conclusionOf } from '../../../shared/formats/evidence/conclusion.ts';
import {
  type Channel,
  type EvidenceBody,
  type EvidenceFacts,
  evidenceBody,
} from '../../../shared/formats/evidence/record.ts';
import { msToIso } from '../../../shared/time.ts';
import type { Examined } from '../../examiner/jobs.ts';
import type { Operation } from '../../gate/consent.ts';
import { kind, type View } from '../../gate/kind.ts';
import { perMinute, policySection } from '../../keystore/policy.ts';
import { PROJECTS, saltOf } from '../call/erasable.ts';

export const evidencePolicy = policySection({
  maxEvidencePerMinute: perMinute(6000),
  guard: guardPolicySchema
    .refine(({ organisation }) => !organisation, {
      path: ['organisation'],
      error: "Only an organisation's own file can set this",
    })
    .prefault({}),
});

const laneOf = (channel: Channel): string => `evidence/${channel}`;

const tagOf = (what: 'read' | 'intent', channel: Channel, name: string): string =>
  `${what}/${channel}/${sha256Hex(JSON.stringify(name)).slice(0, 32)}`;

function wording(body: EvidenceBody): Operation {
  const { tool, caller, channel, verdict, intent } = body;
  const rest = digestOf([body.params_hash, body.policy_hash, body.context_hash, intent?.intent_hash]);
  const facts = { tool, caller, channel, verdict, 'intent id': intent?.intent_id, 'hash of the rest': rest };
  return { action: 'Sign a verdict on a tool call', facts };
}

export const evidenceKind = kind({
  name: 'evidence',
  format: evidenceFormat,
  lane: ({ channel }: EvidenceBody) => laneOf(channel),
  policy: evidencePolicy,
  perMinute: (policy) => evidencePolicy.of(policy).maxEvidencePerMinute,
  consent: { wording },
  tags: {
    sensitiveRead: (channel: Channel, reader: string) => tagOf('read', channel, reader),
    /** The first call of a session has this tag, which shows that a memory was started for the session. */
    memory: (name: string) => `memory/${name}`,
    intent: (channel: Channel, intentId: string) => tagOf('intent', channel, intentId),
  },
});

/** Whose call is judged. */
export interface Asker extends Pick<ToolCall, 'tool' | 'caller'> {
  channel: Channel;
  /**
   * The session or project whose earlier reads of secrets count for this call. Without it, all of the caller's count.
   */
  scope?: string | undefined;
}

/** The tag of each entry in which this asker was shown a secret. */
export function readTagOf(view: View, { channel, caller, scope }: Asker): string {
  const name = caller?.agent_id || 'unknown';
  // Tags are not encrypted, so a session's id or a project's path is hashed with a key. The proxy's scope can be a
  // path, which is easy to guess, so it also gets a salt that `forget` erases.
  const salt = channel === 'proxy' && scope !== undefined ? [saltOf(view.files, PROJECTS)] : [];
  const reader = scope === undefined ? name : view.dataKey().hash(JSON.stringify([name, scope, ...salt]));
  return evidenceKind.tags.sensitiveRead(channel, reader);
}

export interface Draft {
  body: EvidenceBody;
  subject: EvidenceBody;
  channel: Channel;
  tags: string[];
}

type Hashes = Pick<EvidenceFacts, 'params_hash' | 'context_hash' | 'intent'>;

/**
 * The hashes for a record of the hook or the proxy. Those see every call, and a plain hash would let anyone test a
 * guess at one. So the record holds the salted commitment to the call's details, or a random value if there are no
 * details. An agent that asks for evidence gets plain hashes, because it chose what to send.
 */
function withoutGuesses({ intent }: Hashes, commitment: string | undefined): Hashes {
  const asHash = (bytes: Buffer): string => `sha256:${bytes.toString('hex')}`;
  return {
    params_hash: asHash(commitment ? Buffer.from(commitment, 'base64url') : randomBytes(32)),
    ...(intent && { intent: { ...intent, intent_hash: asHash(randomBytes(32)) } }),
  };
}

/** The evidence for a judged call, to be signed in the same transaction. `commitment` comes from the call's step. */
export function draftEvidence(
  view: View,
  asker: Asker,
  examined: Examined,
  { context_hash, intent, commitment }: Partial<Hashes> & { commitment?: string | undefined } = {},
): Draft {
  const { channel } = asker;
  const { guard } = evidencePolicy.of(view.policy);
  const parent = view.history.head(laneOf(channel))?.record.evidence_hash;
  const hashes = { params_hash: examined.paramsHash, ...(context_hash && { context_hash }), ...(intent && { intent }) };
  const body = evidenceBody({
    evidence_id: randomUUID(),
    issued_at: msToIso(view.now),
    channel,
    ...conclusionOf(asker, examined, guard),
    ...(channel === 'agent' ? hashes : withoutGuesses(hashes, commitment)),
    policy_hash: policyHash(guard),
    ...(typeof parent === 'string' && { parent_evidence_hash: parent }),
  });
  return { body, subject: body, channel, tags: examined.readsSecret ? [readTagOf(view, asker)] : [] };
}
