// Reads a call's decision back from what was stored. An evidence record is in CCS's format, which has no word for `ask`.
import { DECIDED, DECISIONS, type Decision } from '../../call.ts';
import type { JsonObject } from '../../json.ts';
import { looksLikeEvidence } from '../evidence/ccs.ts';
import type { Entry } from '../ledger/entry.ts';

/** The decision that a call's details name with a word such as `asked`. Undefined for any other value. */
export const decisionNamed = (word: unknown): Decision | undefined =>
  DECISIONS.find((decision) => DECIDED[decision] === word);

/** What the guard decided, by the record alone. Undefined if it is no record of a judged call. */
export function recordDecision(record: JsonObject): Decision | undefined {
  if (!looksLikeEvidence(record)) return undefined;
  if (record.verdict !== 'denied') return 'allow';
  return record.approval === 'required' ? 'ask' : 'deny';
}

/**
 * What happened to a ledger entry's call. A call that needed approval counts as denied, unless the notes say that a
 * person was asked.
 */
export function entryDecision({ record, notes }: Pick<Entry, 'record' | 'notes'>): Decision | undefined {
  if (notes?.unchecked === true) return 'deny';
  const decision = recordDecision(record);
  return decision === 'ask' && notes?.asked !== true ? 'deny' : decision;
}
