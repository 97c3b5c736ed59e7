// A signer's reputation, computed afresh from the receipts that the store holds.
import { didOf } from '../../signer.ts';
import { msToIso } from '../../time.ts';

/** What reputation needs of one network receipt. */
export interface Scoring {
  kind: 'scoring';
  signer: string;
  receiptHash: string;
  claimId: string;
  /** A receipt from another tool may sign no score. */
  vScore?: number;
  time: number;
  /** Breaks a tie in time. */
  order: number;
}

/** What reputation needs of one canon receipt. */
export interface Canonizing {
  kind: 'canonizing';
  signer: string;
  receiptHash: string;
}

export type Activity = Scoring | Canonizing;

export interface Reputation {
  signerAddress: string;
  score: number;
  receipts: number;
  accuracy: number;
  canonRate: number;
  since: string;
  lastSeen: string;
  level: 'trusted' | 'established' | 'new';
  attestedReceipts: number;
}

const ACCURATE_WITHIN = 10;

function median(scores: number[]): number {
  const sorted = scores.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}

/** For each claim, the median over signers of their latest score. `scorings` are oldest first. */
function consensusOf(scorings: Scoring[]): Map<string, number> {
  const latest = new Map<string, Map<string, number>>();
  for (const { claimId, signer, vScore } of scorings) {
    if (vScore !== undefined) latest.set(claimId, (latest.get(claimId) ?? new Map()).set(signer, vScore));
  }
  return new Map([...latest].map(([claimId, bySigner]) => [claimId, median([...bySigner.values()])]));
}

function levelOf(score: number, receipts: number): Reputation['level'] {
  if (score >= 85 && receipts >= 100) return 'trusted';
  return score >= 60 && receipts >= 10 ? 'established' : 'new';
}

/** Null for a signer with no receipt. */
export function reputationOf(signer: string, activities: Activity[]): Reputation | null {
  const scorings = activities
    .filter((activity) => activity.kind === 'scoring')
    .sort((a, b) => a.time - b.time || a.order - b.order);
  const own = scorings.filter((scoring) => scoring.signer === signer);
  const [first, last, receipts] = [own[0], own.at(-1), own.length];
  if (!first || !last) return null;

  const consensus = consensusOf(scorings);
  const isAccurate = ({ claimId, vScore }: Scoring): boolean =>
    vScore !== undefined && Math.abs(vScore - (consensus.get(claimId) as number)) <= ACCURATE_WITHIN;
  const canon = new Set(
    activities
      .filter((activity) => activity.kind === 'canonizing' && activity.signer === signer)
      .map(({ receiptHash }) => receiptHash),
  );
  const accuracy = own.filter(isAccurate).length / receipts;
  const canonRate = own.filter(({ receiptHash }) => canon.has(receiptHash)).length / receipts;
  const score = canonRate * 100 * 0.4 + accuracy * 100 * 0.4 + Math.min(receipts / 100, 1) * 100 * 0.2;
  return {
    signerAddress: didOf(signer),
    score,
    receipts,
    accuracy,
    canonRate,
    since: msToIso(first.time),
    lastSeen: msToIso(last.time),
    level: levelOf(score, receipts),
    attestedReceipts: receipts,
  };
}
