// The rules for evidence that need the ledger: what this caller did lately, and whether this intent was used.
// Each channel has its own history, so that what a model claims cannot touch what the hook saw.
import { randomUUID } from 'node:crypto';
import { conclude } from '../../../guard/call/conclude.ts';
import type { Examination } from '../../../guard/call/examine.ts';
import { type Binding, type IntentReason, intentFault } from '../../../guard/intent.ts';
import { guardPolicySchema, policyHash } from '../../../guard/policy.ts';
import { digestOf, sha256Hex } from '../../../shared/crypto.ts';
import { evidenceFormat } from '../../../shared/formats/evidence/ccs.ts';
import {
  type Channel,
  type EvidenceBody,
  type EvidenceRecord,
  evidenceBody,
} from '../../../shared/formats/evidence/record.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { msToIso } from '../../../shared/time.ts';
import type { Operation } from '../../gate/consent.ts';
import { kind, type Transaction, type View } from '../../gate/kind.ts';
import { perMinute, policySection } from '../../keystore/policy.ts';
import { underApproval } from './allow-once.ts';
import { readRecently } from './recent-read.ts';

export const evidencePolicy = policySection({
  maxEvidencePerMinute: perMinute(6000),
  guard: guardPolicySchema.prefault({}),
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
    intent: (channel: Channel, intentId: string) => tagOf('intent', channel, intentId),
  },
});

/** What the entry holds beside the evidence record. */
export interface Beside {
  notes?: JsonObject | undefined;
  tags?: string[];
}

export interface EvidenceRequest {
  channel: Channel;
  /** The call, examined under the policy that is now in force. */
  examined: Examination;
  binding?: Binding | undefined;
  contextHash?: string | undefined;
  /** The calls that share a history of reads with this one: a session or a project. Without it, all the caller's do. */
  scope?: string | undefined;
  /** No person can be asked, so the owner's approval of this very call is looked for. */
  unattended?: boolean | undefined;
  /** Which server a proxy would send it to. An approval holds for that one alone. */
  server?: string | undefined;
  /** Called once the verdict is known, and before it is signed. */
  beside?: ((tx: Transaction, body: EvidenceBody) => Beside) | undefined;
}

function judgeIntent(view: View, binding: Binding, tag: string | undefined): IntentReason | undefined {
  return intentFault(binding, view.now) ?? (tag && view.history.newest(tag) ? { type: 'intent_reused' } : undefined);
}

export function signEvidence(tx: Transaction, request: EvidenceRequest): EvidenceRecord {
  const { channel, examined, binding, contextHash, scope, unattended, server } = request;
  const { guard } = evidencePolicy.of(tx.policy);
  // Tags are in the clear, so a session's id or a project's path is hashed with a key.
  const reader = scope === undefined ? examined.caller : tx.dataKey().hash(JSON.stringify([examined.caller, scope]));
  const readTag = evidenceKind.tags.sensitiveRead(channel, reader);
  const intentId = binding?.intent?.intent_id;
  const intentTag = intentId && evidenceKind.tags.intent(channel, intentId);

  const fault = binding && judgeIntent(tx, binding, intentTag);
  const concluded = conclude(examined, guard, { intentFault: fault, readRecently: () => readRecently(tx, readTag) });
  const call = { channel, params_hash: examined.paramsHash, context_hash: contextHash, server };
  const { conclusion = concluded, tags: spent = [] } = (unattended && underApproval(tx, concluded, call)) || {};
  const parent = tx.history.head(laneOf(channel))?.record.evidence_hash;
  const body = evidenceBody({
    evidence_id: randomUUID(),
    issued_at: msToIso(tx.now),
    channel,
    ...conclusion,
    params_hash: examined.paramsHash,
    policy_hash: policyHash(guard),
    ...(contextHash && { context_hash: contextHash }),
    ...(binding && {
      intent: {
        ...(intentId && { intent_id: intentId }),
        intent_hash: binding.hash,
        allowed: !fault,
        ...(fault && { reason: { type: fault.type } }),
      },
    }),
    ...(typeof parent === 'string' && { parent_evidence_hash: parent }),
  });

  // A person may yet allow a call that needs approval, so that call uses its intent up as well.
  const mayRun = conclusion.verdict === 'allowed' || conclusion.approval !== undefined;
  const tags = [examined.effects.includes('reads_sensitive') && readTag, mayRun && !fault && intentTag];
  const { notes, tags: more = [] } = request.beside?.(tx, body) ?? {};
  const proposal = {
    body,
    subject: body,
    channel,
    notes,
    tags: [...tags, ...spent, ...more].filter((tag) => typeof tag === 'string'),
  };
  return tx.sign(evidenceKind, proposal).record;
}
