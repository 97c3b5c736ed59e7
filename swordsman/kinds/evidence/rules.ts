// The rules for evidence that need the ledger: what this caller did lately, and whether this intent was used.
// Each channel has its own history, so that what a model claims cannot touch what the hook saw.
import { randomUUID } from 'node:crypto';
import { CHAIN_WINDOW_MS, conclude } from '../../../guard/call/conclude.ts';
import type { Examination } from '../../../guard/call/examine.ts';
import { type Binding, type IntentReason, intentFault } from '../../../guard/intent.ts';
import { policyHash } from '../../../guard/policy.ts';
import { digestOf, sha256Hex } from '../../../shared/crypto.ts';
import { type Channel, type EvidenceRecord, evidenceBody, pemOf } from '../../../shared/formats/evidence/record.ts';
import { canonical } from '../../../shared/json.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { Proposal, View } from '../../gate/gate.ts';

/** The kind of an evidence entry. Its lane is this and the channel. */
export const EVIDENCE = 'evidence';

export interface EvidenceRequest {
  channel: Channel;
  /** The call, examined under the policy that is now in force. */
  examined: Examination;
  binding?: Binding | undefined;
  contextHash?: string | undefined;
}

const tagOf = (what: 'read' | 'intent', channel: Channel, name: string): string =>
  `${what}/${channel}/${sha256Hex(JSON.stringify(name)).slice(0, 32)}`;

function judgeIntent(view: View, binding: Binding, tag: string | undefined): IntentReason | undefined {
  return intentFault(binding, view.now) ?? (tag && view.history.newest(tag) ? { type: 'intent_reused' } : undefined);
}

export function proposeEvidence(view: View, request: EvidenceRequest): Proposal<EvidenceRecord> {
  const { channel, examined, binding, contextHash } = request;
  const { guard, maxEvidencePerMinute } = view.policy;
  const lane = `${EVIDENCE}/${channel}`;
  const readTag = tagOf('read', channel, examined.caller);
  const intentId = binding?.intent?.intent_id;
  const intentTag = intentId && tagOf('intent', channel, intentId);

  const fault = binding && judgeIntent(view, binding, intentTag);
  const conclusion = conclude(examined, guard, {
    intentFault: fault,
    readRecently() {
      const at = isoToMs(view.history.newest(readTag)?.at);
      return at !== undefined && view.now - at <= CHAIN_WINDOW_MS;
    },
  });
  const parent = view.history.head(lane)?.record.evidence_hash;
  const body = evidenceBody({
    evidence_id: randomUUID(),
    issued_at: msToIso(view.now),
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
  return {
    kind: EVIDENCE,
    lane,
    by: channel,
    perMinute: maxEvidencePerMinute,
    operation: () => ({
      action: 'Sign a verdict on a tool call',
      facts: {
        tool: body.tool,
        caller: body.caller,
        channel,
        verdict: body.verdict,
        'intent id': intentId,
        'hash of the rest': digestOf([body.params_hash, body.policy_hash, contextHash, binding?.hash]),
      },
    }),
    tags: tags.filter((tag) => typeof tag === 'string'),
    text: canonical(body),
    record: (signature) => ({
      ...body,
      signer_public_key: pemOf(view.bearer.publicKeyHex),
      signature_alg: 'Ed25519',
      signature: signature.toString('base64'),
    }),
  };
}
