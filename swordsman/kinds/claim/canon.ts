// Decides from the Swordsman's own ledger whether a claim becomes canon. The public store and imported receipts are not
// used.

import { Refusal } from '../../../shared/errors.ts';
import { qualification } from '../../../shared/formats/delta/canon.ts';
import { statusOf, withDrift } from '../../../shared/formats/delta/drift.ts';
import { findingIn, findingSentence } from '../../../shared/formats/delta/finding.ts';
import type { CanonEntry, RunEntry } from '../../../shared/formats/delta/layout.ts';
import { taggedScore } from '../../../shared/formats/delta/network.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { SPKI_PREFIX } from '../../../shared/signer.ts';
import { msToIso } from '../../../shared/time.ts';
import { operationNeedingConsent, type Transaction, type View } from '../../gate/kind.ts';
import { canonKind, PUBLIC } from './kind.ts';
import { latestRun } from './receipt.ts';

function canonBody(
  { identity, now }: View,
  run: RunEntry,
  vScore: number,
  canonSeq: number,
  confirmedBy: 'agent' | 'owner',
): JsonObject {
  const { receiptHash: receiptId, occurredAt: scoredAt, claim, tags } = run.record;
  const { components } = run.notes;
  const ids = { receipt_id: receiptId, claim_id: claim.id };
  // UVRN's format allows any members in the drift receipt, so the claim's text and finding go there.
  const words = { claim_text: claim.text, finding: findingIn(run.record.payload) };
  const scored = { ...ids, ...words, issuer: identity.did, timestamp: scoredAt, v_score: vScore, components, tags };
  const driftReceipt = withDrift(scored, 'default', now);
  return {
    ...ids,
    canon_seq: canonSeq,
    drift_receipt: driftReceipt,
    final_snapshot: { receiptId, claimId: claim.id, scoredAt, components, vScore, status: statusOf(vScore) },
    triggered_by: { type: 'manual', confirmed_by: confirmedBy },
    canonized_at: msToIso(now),
    canonized_by: identity.did,
    public_key: Buffer.from(SPKI_PREFIX + identity.publicKeyHex, 'hex').toString('base64'),
    certificate: 'DRVC3 v1.01',
    block_state: 'canonized',
    tags: ['uvrn', 'drvc3', 'canonized', `vscore-${Math.round(vScore)}`, driftReceipt.drift.curve.toLowerCase()].map(
      (tag) => `#${tag}`,
    ),
    replay_id: `replay_${claim.id}_${canonSeq}`,
  };
}

/** Canonizes the claim's latest receipt, or finds the entry that already did. */
export function signCanon(tx: Transaction, claimId: string): CanonEntry {
  const run = latestRun(tx, claimId);
  if (!run) throw new Refusal('not_qualified', 'No receipt has been signed for this claimId. Call receipt_sign first.');
  const tag = canonKind.tags.claim(claimId);
  const last = tx.history.newest(tag);
  if (last?.record.receipt_id === run.record.receiptHash) return last;

  const vScore = taggedScore(run.record) as number;
  const finding = findingIn(run.record.payload);
  const { qualifies, reason } = qualification(vScore, run.notes.streak, finding);
  if (!qualifies) throw new Refusal('not_qualified', `${reason} Sign further runs with receipt_sign.`);
  const { claim, receiptHash } = run.record;
  const subject = {
    finding: finding && findingSentence(finding),
    claim: claim.text,
    score: vScore,
    receipt: receiptHash,
  };
  const confirmedBy = operationNeedingConsent(canonKind, subject, tx) ? 'owner' : 'agent';
  const body = canonBody(tx, run, vScore, (last?.record.canon_seq ?? 0) + 1, confirmedBy);
  return tx.sign(canonKind, { body, subject, tags: [PUBLIC, tag] }) as CanonEntry;
}
