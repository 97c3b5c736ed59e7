// Canon: a claim that has scored well on three different sets of sources, and the receipt that says so.
import { sha256Hex } from '../../crypto.ts';
import { canonical, type JsonObject, without } from '../../json.ts';
import { counted } from '../../text.ts';

const QUALIFYING_SCORE = 85;
const QUALIFYING_RUNS = 3;

export type CanonReceipt = JsonObject & {
  canon_id: string;
  receipt_id: string;
  claim_id: string;
  canon_seq: number;
  public_key: string;
  content_hash: string;
  signature: string;
};

/** Members that the format lets anyone add to a signed receipt. */
export const UNHASHED = ['storage_proofs', 'reviewer_attestation'];

/** Blanks the id, and leaves out the members that are added after hashing. */
export function canonHash(receipt: JsonObject): string {
  return sha256Hex(canonical({ ...without(receipt, 'content_hash', 'signature', ...UNHASHED), canon_id: '' }));
}

export const canonIdOf = (contentHash: string): string => `canon_${contentHash.slice(0, 16)}`;

/**
 * A streak is the distinct `inputs` hashes of a claim's unbroken good runs. It keeps only as many as qualify, so each
 * run can carry it whole and none need look further back than the run before.
 */
export function streakAfter(streak: string[], vScore: number, inputs: string): string[] {
  return vScore < QUALIFYING_SCORE ? [] : [...new Set([...streak, inputs])].slice(-QUALIFYING_RUNS);
}

export function qualification(vScore: number, streak: string[]): { qualifies: boolean; reason: string } {
  if (vScore < QUALIFYING_SCORE) {
    return { qualifies: false, reason: `The score is ${vScore}, and canon needs ${QUALIFYING_SCORE}.` };
  }
  const rule = `${QUALIFYING_RUNS} signed runs in a row of ${QUALIFYING_SCORE} or more, with one text and different sources`;
  return streak.length < QUALIFYING_RUNS
    ? { qualifies: false, reason: `The claim has ${counted(streak.length, 'stable run')}. Canon needs ${rule}.` }
    : { qualifies: true, reason: `The claim has ${rule}.` };
}
