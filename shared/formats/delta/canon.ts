// Canon: a claim that has scored well on three different sets of sources, and the receipt that says so.
import { sha256Hex } from '../../crypto.ts';
import { canonical, type JsonObject, objectIn, textIn, without } from '../../json.ts';
import { counted } from '../../text.ts';
import { type Finding, findingSentence } from './finding.ts';
import { DAY_MS, datedMs } from './primitives.ts';
import type { Source } from './sources.ts';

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

/** The claim's own words. Empty in a receipt of another tool or an earlier release. */
export const canonText = ({ drift_receipt }: JsonObject): string => textIn(objectIn(drift_receipt).claim_text);

export const canonIdOf = (contentHash: string): string => `canon_${contentHash.slice(0, 16)}`;

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+|\p{DI}/gu, '');

/**
 * A hash of what a run's sources say. It ignores spacing, case, punctuation, order and repetition, so those cannot make
 * a run new.
 */
function substanceOf(sources: Source[]): string {
  const each = sources.map(({ url, title, snippet, evidenceScore, publishedAt }) => {
    const day = Math.floor((datedMs(publishedAt) ?? 0) / DAY_MS);
    return canonical([lettersOf(url.split('#', 1)[0] ?? ''), lettersOf(title + snippet), evidenceScore ?? null, day]);
  });
  return sha256Hex([...new Set(each)].sort().join('\n'));
}

/**
 * A streak has one hash for each distinct set of sources in a claim's consecutive good runs. It is cut to the length
 * that qualifies, so each run can store all of it and only the previous run need be read.
 */
export function streakAfter(streak: string[], vScore: number, finding: Finding, sources: Source[]): string[] {
  if (vScore < QUALIFYING_SCORE || finding.contradicts > 0) return [];
  return [...new Set([...streak, substanceOf(sources)])].slice(-QUALIFYING_RUNS);
}

export function qualification(
  vScore: number,
  streak: string[],
  finding?: Finding,
): { qualifies: boolean; reason: string } {
  if (finding && finding.contradicts > 0) {
    return { qualifies: false, reason: `${findingSentence(finding)} A claim that a source contradicts is not canon.` };
  }
  if (vScore < QUALIFYING_SCORE) {
    return { qualifies: false, reason: `The score is ${vScore}, and canon needs ${QUALIFYING_SCORE}.` };
  }
  const rule = `${QUALIFYING_RUNS} signed runs in a row of ${QUALIFYING_SCORE} or more, with one text and different sources`;
  return streak.length < QUALIFYING_RUNS
    ? { qualifies: false, reason: `The claim has ${counted(streak.length, 'stable run')}. Canon needs ${rule}.` }
    : { qualifies: true, reason: `The claim has ${rule}.` };
}
