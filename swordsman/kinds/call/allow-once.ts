// A call that needed a person who could not be asked waits as a consent request. Once approved it passes one time,
// because the entry that allows it also spends the approval.

import type { Finding } from '../../../shared/call.ts';
import type { Shown } from '../../examiner/keep.ts';
import { consentTags, hashOfOperation, lastAnswer, type Operation } from '../../gate/consent.ts';
import type { View } from '../../gate/kind.ts';
import { addRequest, CALL } from '../consent/requests.ts';
import { nameOfStopped, noteStopped } from './erasable.ts';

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

/** If the owner has approved this call, the tags that spend that approval. */
export function approvalOf(view: View, stopped: Stopped): string[] | undefined {
  const name = nameOfStopped(view, stopped.hash);
  if (!name) return undefined;
  const last = lastAnswer(view.history, 'consent', hashOfOperation(CALL, operationOf(stopped, name)), view.now);
  return last?.status === 'approved' ? consentTags(last.answer) : undefined;
}

export function awaitApproval(view: View, stopped: Stopped, shown: Shown, session: string): void {
  // The reasons come last, where no long argument can push them off the screen.
  const reasons = stopped.findings.map(({ reason, at, private: more }): Shown[number] => [
    'stopped because',
    [reason, more, at && `(${at})`].filter(Boolean).join(' '),
  ]);
  const operation = operationOf(stopped, noteStopped(view, stopped.hash, session));
  addRequest(view, stopped.tool, CALL, operation, [...shown, ...reasons]);
}
