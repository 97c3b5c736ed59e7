// Canon is decided from the Swordsman's own ledger. The public store and imported receipts have no say.

import { Refusal } from '../../../shared/errors.ts';
import { canonHash, canonIdOf, qualification } from '../../../shared/formats/delta/canon.ts';
import { statusOf, withDrift } from '../../../shared/formats/delta/drift.ts';
import { CANON, type CanonEntry, RECEIPT, type RunEntry } from '../../../shared/formats/delta/layout.ts';
import { taggedScore } from '../../../shared/formats/delta/network.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { SPKI_PREFIX } from '../../../shared/signer.ts';
import { msToIso } from '../../../shared/time.ts';
import { type Desk, needsConsent, type Terms, type View } from '../../gate/gate.ts';
import { PUBLIC } from './publish.ts';
import { latestRun, tagOf } from './receipt.ts';

function canonBody(
  { bearer, now }: View,
  run: RunEntry,
  vScore: number,
  canonSeq: number,
  confirmedBy: 'agent' | 'owner',
): JsonObject {
  const { receiptHash: receiptId, occurredAt: scoredAt, claim, tags } = run.record;
  const { components } = run.notes;
  const ids = { receipt_id: receiptId, claim_id: claim.id };
  const scored = { ...ids, issuer: bearer.did, timestamp: scoredAt, v_score: vScore, components, tags };
  const driftReceipt = withDrift(scored, 'default', now);
  return {
    ...ids,
    canon_seq: canonSeq,
    drift_receipt: driftReceipt,
    final_snapshot: { receiptId, claimId: claim.id, scoredAt, components, vScore, status: statusOf(vScore) },
    triggered_by: { type: 'manual', confirmed_by: confirmedBy },
    canonized_at: msToIso(now),
    canonized_by: bearer.did,
    public_key: Buffer.from(SPKI_PREFIX + bearer.publicKeyHex, 'hex').toString('base64'),
    certificate: 'DRVC3 v1.01',
    block_state: 'canonized',
    tags: ['uvrn', 'drvc3', 'canonized', `vscore-${Math.round(vScore)}`, driftReceipt.drift.curve.toLowerCase()].map(
      (tag) => `#${tag}`,
    ),
    replay_id: `replay_${claim.id}_${canonSeq}`,
  };
}

/** Canonizes the claim's latest receipt, or finds the entry that already did. */
export function enterCanon(desk: Desk, claimId: string): CanonEntry {
  const run = latestRun(desk, claimId);
  if (!run) throw new Refusal('not_qualified', 'No receipt has been signed for this claimId. Call receipt_sign first.');
  const tag = tagOf('canon', claimId);
  const last = desk.history.newest<CanonEntry>(tag);
  if (last?.record.receipt_id === run.record.receiptHash) return last;

  const vScore = taggedScore(run.record) as number;
  const { qualifies, reason } = qualification(vScore, run.notes.streak);
  if (!qualifies) throw new Refusal('not_qualified', `${reason} Sign further runs with receipt_sign.`);
  const { claim, receiptHash } = run.record;
  const terms: Terms = {
    kind: CANON,
    lane: RECEIPT,
    by: 'agent',
    perMinute: desk.policy.maxReceiptsPerMinute,
    operation: () => ({
      action: 'Declare a claim canon',
      facts: { claim: claim.text, score: vScore, receipt: receiptHash },
    }),
  };
  const confirmedBy = needsConsent(terms, desk.policy) ? 'owner' : 'agent';
  const body = canonBody(desk, run, vScore, (last?.record.canon_seq ?? 0) + 1, confirmedBy);
  const contentHash = canonHash(body);
  desk.sign({
    ...terms,
    tags: [PUBLIC, tag],
    text: contentHash,
    record: (signature) => ({
      canon_id: canonIdOf(contentHash),
      ...body,
      content_hash: contentHash,
      signature: signature.toString('base64'),
      storage_proofs: [],
    }),
  });
  return desk.history.head(RECEIPT) as CanonEntry;
}
