// Consent, as the gate checks it. An approval is an entry in the ledger, and the entry that uses it bears the same
// tag. So the newest entry with that tag says whether there is one, and signing and spending it are one write.

import { digestOf } from '../../shared/crypto.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Entry } from '../../shared/formats/ledger/entry.ts';
import type { CONSENT_RECORD } from '../../shared/formats/ledger/owner-records.ts';
import type { JsonObject } from '../../shared/json.ts';
import { isoToMs } from '../../shared/time.ts';
import type { History } from '../ledger/history.ts';

/** The kind and lane of the owner's answer. */
export const CONSENT = 'consent';

/** What a request would do, in the Swordsman's own reading. The owner is shown this, and approves its hash. */
export interface Operation {
  action: string;
  facts: JsonObject;
}

const MAX_SHOWN = 40;
const MAX_SHOWN_LENGTH = 300;

/** A list as one fact, short enough to read. The operation must also hold a hash that covers all of it. */
export function someOf(items: string[]): string {
  const shown = items
    .slice(0, MAX_SHOWN)
    .map((item) => JSON.stringify(item.length > MAX_SHOWN_LENGTH ? `${item.slice(0, MAX_SHOWN_LENGTH)}…` : item));
  return shown.join(', ') + (items.length > MAX_SHOWN ? `, and ${items.length - MAX_SHOWN} more` : '');
}

export type Answer = {
  kind: typeof CONSENT_RECORD;
  request: string;
  operation: string;
  verdict: 'approved' | 'denied';
  expiresAt: string;
  /** Left out if the approval is for one use. */
  scope?: 'session' | 'always';
};

export const hashOfOperation = (kind: string, { action, facts }: Operation): string =>
  digestOf({ kind, action, facts });

export function consentTags({ request, operation }: Pick<Answer, 'request' | 'operation'>): string[] {
  return [`consent:${operation}`, `request:${request}`];
}

export type AnswerStatus = 'approved' | 'denied' | 'used' | 'expired';

function statusAfter(entry: Entry, history: History, now: number): AnswerStatus {
  const { kind, at, record } = entry;
  if (kind !== CONSENT) return 'used';
  const { verdict, expiresAt } = record as Answer;
  if (verdict === 'denied') return 'denied';
  // The entry that used or withdrew it may be the very one that was lost.
  if (history.repairedSince(entry)) return 'expired';
  // Before its own date too, so that a clock set back cannot stretch an approval.
  return now >= Number(isoToMs(at)) && now <= Number(isoToMs(expiresAt)) ? 'approved' : 'expired';
}

/** What became of the newest answer for an operation or a request, if there is one. */
export function lastAnswer(
  history: History,
  of: 'consent' | 'request',
  name: string,
  now: number,
): { status: AnswerStatus; answer: Answer } | undefined {
  let status: AnswerStatus | undefined;
  for (const entry of history.tagged(`${of}:${name}`)) {
    status ??= statusAfter(entry, history, now);
    if (entry.kind === CONSENT) return { status, answer: entry.record as Answer };
  }
  return undefined;
}

const WHY_NOT: Record<Exclude<AnswerStatus, 'approved'>, string> = {
  denied: 'The owner denied this.',
  used: "The owner's approval of this was used already.",
  expired: "The owner's approval of this has expired.",
};

/** The tags that spend the owner's approval of this operation. Refuses if there is none. */
export function spendApproval(history: History, kind: string, operation: Operation, now: number): string[] {
  const last = lastAnswer(history, 'consent', hashOfOperation(kind, operation), now);
  if (last?.status === 'approved') return consentTags(last.answer);
  const why = last ? WHY_NOT[last.status] : "This needs the owner's consent.";
  const next = 'Give the same tool and arguments to consent_request, and call again once the owner has approved.';
  throw new Refusal('consent_required', `${why} ${next}`);
}
