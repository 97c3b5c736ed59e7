// Signs a verdict on a call that an agent describes, and on the intent that it claims for it.
import type * as z from 'zod';
import { type callArguments, surroundingsOf } from '../../../guard/arguments.ts';
import { judgementOf } from '../../../guard/decide/decide.ts';
import { INTENT_FAULTS, type IntentReason, intentFault } from '../../../guard/intent.ts';
import type { Finding } from '../../../shared/call.ts';
import { digestOf } from '../../../shared/crypto.ts';
import { channelOf, type EvidenceRecord } from '../../../shared/formats/evidence/record.ts';
import type { SwordsmanContext } from '../../context.ts';
import { examine } from '../../examiner/examine.ts';
import type { BoundIntent, Examined } from '../../examiner/jobs.ts';
import type { Transaction } from '../../gate/kind.ts';
import { examineAndSign } from './examine.ts';
import { type Asker, type Draft, draftEvidence, evidenceKind, evidencePolicy } from './rules.ts';

type DescribedCall = z.output<z.ZodObject<typeof callArguments>> & { intent?: unknown };

/** The finding for a call that does not match its intent. It contains none of the values that were compared. */
function intentFinding({ type, field, detail }: IntentReason, at: string | undefined): Finding {
  const reason = detail ? `${INTENT_FAULTS[type]} ${detail}` : INTENT_FAULTS[type];
  return { rule: type, action: 'deny', reason, ...(field && at && { at }) };
}

/** Only the clock and the ledger can say whether an intent has expired or was used, so this is done under the lock. */
function draftWithIntent(
  tx: Transaction,
  asker: Asker,
  examined: Examined,
  binding: BoundIntent,
  context_hash?: string,
): Draft {
  const id = binding.intent?.intent_id;
  const tag = id && evidenceKind.tags.intent(asker.channel, id);
  const fault: IntentReason | undefined =
    intentFault(binding, tx.now) ?? (tag && tx.history.newest(tag) ? { type: 'intent_reused' } : undefined);
  const findings = [...examined.findings, ...(fault ? [intentFinding(fault, binding.at)] : [])];
  const judged = { ...examined, ...judgementOf(findings, evidencePolicy.of(tx.policy).guard) };
  const intent = {
    ...(id && { intent_id: id }),
    intent_hash: binding.hash,
    allowed: !fault,
    ...(fault && { reason: { type: fault.type } }),
  };
  const draft = draftEvidence(tx, asker, judged, { context_hash, intent });
  // A person may still approve a call that the guard asks about, so such a call also uses up its intent.
  return tag && !fault && judged.decision !== 'deny' ? { ...draft, tags: [...draft.tags, tag] } : draft;
}

export function issueEvidenceFor(call: DescribedCall, context: SwordsmanContext): Promise<EvidenceRecord> {
  const { tool, caller, working_dir, home, agentprivacy_home, schema, project_dir, links, annotations, team_policy } =
    call;
  const circumstances = { working_dir, home, agentprivacy_home, schema, project_dir, links, annotations, team_policy };
  const context_hash = Object.values(circumstances).some((value) => value !== undefined)
    ? digestOf(circumstances)
    : undefined;
  const channel = channelOf(context.client);
  const asker = { channel, tool, caller, scope: channel === 'hook' ? undefined : project_dir };
  const around = surroundingsOf(call, context.settings);
  return examineAndSign(context, asker, async (policy, hasReadSecret) => {
    const { binding, ...examined } = await examine('evidence', call, policy, { ...around, hasReadSecret });
    const draft = (tx: Transaction): Draft =>
      binding
        ? draftWithIntent(tx, asker, examined, binding, context_hash)
        : draftEvidence(tx, asker, examined, { context_hash });
    return { sendsOut: examined.sendsOut, sign: (tx) => tx.sign(evidenceKind, draft(tx)).record };
  });
}
