// The owner's answers to requests, which enter the ledger. No tool leads here.
import * as z from 'zod';
import { digestOf } from '../../../shared/crypto.ts';
import { CodedError } from '../../../shared/errors.ts';
import { CONSENT_RECORD } from '../../../shared/formats/ledger/owner-records.ts';
import { msToIso } from '../../../shared/time.ts';
import { type Answer, CONSENT, consentTags, hashOfOperation, lastAnswer } from '../../gate/consent.ts';
import { kind, sealedPart, type Transaction, type View } from '../../gate/kind.ts';
import { policySection } from '../../keystore/policy.ts';
import { keepStopped } from '../call/erasable.ts';
import { type Choice, type Question, questionAbout } from './choices.ts';
import { openRequest, type PublicRequest, removeRequest } from './requests.ts';

/** A session can be resumed months later, so an approval for one has an end of its own. */
const SESSION_MS = 24 * 3_600_000;

export const consentPolicy = policySection({ notifyWhenBlocked: z.boolean().optional() });

/** An answer keeps the request that the owner read, without the call's own text. */
export const consentKind = kind({
  name: CONSENT,
  lane: CONSENT,
  policy: consentPolicy,
  sealed: sealedPart<PublicRequest | undefined>(),
});

/** A wider approval has a hash of its own, so that it can never be spent as an approval for one call. */
export const hashWithScope = (operation: string, scope: Choice, session = ''): string =>
  scope === 'once' ? operation : digestOf({ operation, scope, session });

function record(tx: Transaction, given: Omit<Answer, 'kind'>, shown?: PublicRequest): Answer {
  const answer: Answer = { kind: CONSENT_RECORD, ...given };
  // The members are named one by one, because what enters the ledger can never be erased.
  const secret = shown && {
    format: shown.format,
    id: shown.id,
    at: shown.at,
    tool: shown.tool,
    kind: shown.kind,
    action: shown.action,
    facts: shown.facts,
    session: shown.session,
  };
  tx.append(consentKind, { record: answer, tags: consentTags(answer), secret });
  removeRequest(tx, answer.request);
  return answer;
}

function endOf({ now, policy }: View, choice: Choice): string {
  // After "always" it is the permission that lets calls pass, so the answer itself is over at once.
  return msToIso(now + { once: policy.approvalMinutes * 60_000, session: SESSION_MS, always: 0 }[choice]);
}

/** Throws unless this choice was on offer when the request was shown, and still is. */
export function checkOffered(view: View, shown: Question, choice: Choice): void {
  const present = questionAbout(view, openRequest(view, shown.id));
  const whyNot = shown.whyNot[choice] ?? present.whyNot[choice];
  if (!whyNot) return;
  if (choice === 'once') throw new CodedError('unknown_request', whyNot);
  throw new CodedError('bad_input', `"${choice}" is not offered for this request. ${whyNot}`);
}

/** The hash is that of `shown`, the very text that the owner read. Call `checkOffered` first. */
export function approve(tx: Transaction, shown: Question, choice: Choice): Answer {
  const { id: request, session = '', facts } = shown;
  const operation = hashWithScope(hashOfOperation(shown.kind, shown), choice, session);
  const expiresAt = endOf(tx, choice);
  if (choice === 'session') keepStopped(tx, String(facts.call), session, expiresAt);
  const scope = choice === 'once' ? {} : { scope: choice };
  return record(tx, { request, operation, verdict: 'approved', expiresAt, ...scope }, shown);
}

/** Also takes back an approval that is unused, or is for a session. */
export function deny(tx: Transaction, id: string): Answer {
  const denial = { request: id, verdict: 'denied', expiresAt: endOf(tx, 'once') } as const;
  const last = lastAnswer(tx.history, 'request', id, tx.now);
  if (!last) {
    const request = openRequest(tx, id);
    return record(tx, { ...denial, operation: hashOfOperation(request.kind, request) }, request);
  }
  if (last.answer.scope === 'always') {
    throw new CodedError(
      'unknown_request',
      'That answer added a permission. Find its number with "sovereign policy", and run "sovereign policy remove NUMBER".',
    );
  }
  if (last.status === 'approved') return record(tx, { ...denial, operation: last.answer.operation });
  throw new CodedError('unknown_request', `That request is ${last.status} already, so there is nothing to deny.`);
}
