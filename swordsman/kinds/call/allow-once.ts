// A call that needed a person who could not be asked waits as a request. If the owner approves it once, the entry that
// allows the call also spends the approval. An approval for a session is not spent.

import type { Finding } from '../../../shared/call.ts';
import type { Origin } from '../../../shared/clients/client.ts';
import type { ShownCall } from '../../examiner/keep.ts';
import { type Answer, consentTags, hashOfOperation, lastAnswer, type Operation } from '../../gate/consent.ts';
import type { View } from '../../gate/kind.ts';
import { consentPolicy, hashWithScope } from '../consent/answers.ts';
import { restrictionsOf } from '../consent/choices.ts';
import { addRequest, ageOf, CALL, callRequests, type Details } from '../consent/requests.ts';
import { nameOfStopped, noteStopped } from './erasable.ts';

/** A request is announced only if fewer unanswered ones than this were made in the period before it. */
const MOST_ANNOUNCED = 3;
const ANNOUNCE_PERIOD_MS = 10 * 60_000;

export interface Stopped {
  client: string;
  tool: string;
  findings: Finding[];
  /** A hash that tells this call from any other. It leaves out the session, which may have ended. */
  hash: string;
}

/** It names the rules, so an approval does not cover a danger that was found later. */
function operationOf({ client, tool, findings }: Stopped, call: string): Operation {
  const rules = findings.map(({ rule }) => rule).join(', ');
  return { action: 'Let this call pass once', facts: { client, tool, rules, call } };
}

/** If the owner has approved this call, the tags for the entry that allows it. `session` is the ledger's name for it. */
export function approvalOf(view: View, stopped: Stopped, session: string): string[] | undefined {
  const name = nameOfStopped(view, stopped.hash);
  if (!name) return undefined;
  const operation = hashOfOperation(CALL, operationOf(stopped, name));

  function inForce(hash: string): Answer | undefined {
    const last = lastAnswer(view.history, 'consent', hash, view.now);
    return last?.status === 'approved' ? last.answer : undefined;
  }

  const forSession = inForce(hashWithScope(operation, 'session', session));
  if (forSession) return [`approved-by:${forSession.request}`];
  const once = inForce(operation);
  return once && consentTags(once);
}

/** Makes the call wait. Returns the request's id if the person should be notified of it. */
export function awaitApproval(
  view: View,
  stopped: Stopped,
  { lines, always }: ShownCall,
  session: string,
  origin: Origin,
): string | undefined {
  // The reasons come last, where no long argument can push them off the screen.
  const reasons: Details = stopped.findings.map(({ reason, at, private: more }) => [
    'stopped because',
    [reason, more, at && `(${at})`].filter(Boolean).join(' '),
  ]);
  const hasSession = origin.session !== undefined;
  const details: Details = [
    ...(hasSession ? [['session', origin.session] as Details[number]] : []),
    ...lines,
    ...reasons,
  ];
  const earlier = callRequests(view);
  const operation = operationOf(stopped, noteStopped(view, stopped.hash, session));
  const { id } = addRequest(
    view,
    { tool: stopped.tool, kind: CALL, session, ...operation },
    { details, offer: { ...always, hasSession, restrictions: restrictionsOf(view) } },
  );
  const isNew = earlier.every((request) => request.id !== id);
  const recent = earlier.filter((request) => ageOf(request, view.now) < ANNOUNCE_PERIOD_MS);
  const isWanted = consentPolicy.of(view.policy).notifyWhenBlocked ?? true;
  return isWanted && isNew && recent.length < MOST_ANNOUNCED ? id : undefined;
}
