import { isObject, type JsonObject } from '../../json.ts';
import { quoted } from '../../text.ts';
import { clamp, invalid, isFiniteNumber, isText, round2, unworkable } from './primitives.ts';

interface Standing {
  claimId: string;
  vScore: number;
  status: string;
}

export interface Comparison {
  winner: JsonObject;
  loser: JsonObject;
  delta: number;
  summary: string;
  details: { receiptA: Standing; receiptB: Standing };
}

interface Candidate {
  receipt: JsonObject;
  standing: Standing;
}

function candidateOf(given: unknown, index: number, normalize: boolean): Candidate {
  const receipt = isObject(given) ? given : {};
  const claimId = [receipt.claimId, receipt.claim_id].find(isText);
  const score = [receipt.vScore, receipt.v_score].find((value) => typeof value === 'number');
  if (claimId === undefined || !isFiniteNumber(score)) {
    throw invalid(
      `receipts[${index}] needs a claimId (or claim_id) and a finite vScore (or v_score). ` +
        "The engine's receipt has neither: take them from delta_score_claim.",
    );
  }
  const statuses = [receipt, receipt.final_snapshot, receipt.drift].map((part) => isObject(part) && part.status);
  const vScore = clamp(normalize && score >= 0 && score <= 1 ? score * 100 : score, 0, 100);
  return { receipt, standing: { claimId, vScore, status: statuses.find(isText) ?? 'unknown' } };
}

/** Which of two claims scores higher. The smaller id wins a tie, so the order given never decides. */
export function compareReceipts(receipts: unknown, normalize: boolean): Comparison {
  if (!Array.isArray(receipts) || receipts.length !== 2) throw invalid('receipts must be an array of exactly 2.');
  const [first, second] = [candidateOf(receipts[0], 0, normalize), candidateOf(receipts[1], 1, normalize)];
  if (first.standing.claimId === second.standing.claimId) {
    throw unworkable('Both receipts are for the same claim. Give receipts for two claims.');
  }
  const [a, b] = first.standing.claimId < second.standing.claimId ? [first, second] : [second, first];
  const [winner, loser] = a.standing.vScore >= b.standing.vScore ? [a, b] : [b, a];
  const delta = winner.standing.vScore - loser.standing.vScore;
  const named = ({ standing }: Candidate): string => `${quoted(standing.claimId)} (${round2(standing.vScore)})`;
  return {
    winner: winner.receipt,
    loser: loser.receipt,
    delta,
    summary: `${named(winner)} ${delta === 0 ? 'ties with' : 'scores higher than'} ${named(loser)}.`,
    details: { receiptA: a.standing, receiptB: b.standing },
  };
}
