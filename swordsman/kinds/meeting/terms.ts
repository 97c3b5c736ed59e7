// What the rules for dealing with a counterpart have in common.
import { CodedError, Refusal } from '../../../shared/errors.ts';
import {
  openStatement,
  type Statement,
  type StatementBody,
  type StatementKind,
  statementText,
  timeFault,
} from '../../../shared/formats/meeting/statement.ts';
import { didFrom } from '../../../shared/signer.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { Operation } from '../../gate/consent.ts';
import type { Terms, View } from '../../gate/gate.ts';

/** One lane, and so one rate limit, for all of them. */
export const TRUST = 'trust';

/** How long a message to a counterpart is good for. Two people may have to approve in that time. */
export const MESSAGE_LIFE_MS = 24 * 3_600_000;

/** A policy may write a key in any of its usual forms. An audience that is not a key must match exactly. */
const isListed = (list: string[], counterpart: string): boolean =>
  list.some((listed) => listed === counterpart || didFrom(listed) === counterpart);

/** The owner's consent is needed, unless the policy names the counterpart. */
export function termsWith(
  { policy }: View,
  kind: string,
  counterpart: string,
  operation: Operation,
  alsoAllowed: string[] = [],
): Terms {
  const needsConsent = !isListed([...policy.trustedCounterparts, ...alsoAllowed], counterpart);
  return {
    kind,
    lane: TRUST,
    by: 'agent',
    perMinute: policy.maxTrustPerMinute,
    needsConsent,
    operation: () => operation,
  };
}

export function counterpartFrom(written: string, { bearer }: View): string {
  const did = didFrom(written);
  if (did && did !== bearer.did) return did;
  throw new CodedError('bad_input', "counterpart must be someone else's did:key or public key.");
}

/** The part of a proposal that makes a statement. */
export function stating<Kind extends StatementKind>(
  { bearer, now }: View,
  kind: Kind,
  body: StatementBody<Kind>,
): { text: string; record(signature: Buffer): Statement<Kind> } {
  const unsigned = { kind, signer: bearer.did, at: msToIso(now), ...body };
  return {
    text: statementText(unsigned),
    record: (signature) => ({ ...unsigned, sig: signature.toString('hex') }) as unknown as Statement<Kind>,
  };
}

/** A counterpart's statement, with its shape and signature checked. */
export function statementFrom<Kind extends StatementKind>(kind: Kind, value: unknown, field: string): Statement<Kind> {
  const { statement, fault } = openStatement(kind, value);
  if (statement) return statement;
  throw new Refusal(
    'bad_message',
    `${field} does not verify. ${fault} Use the file as it was sent, with the tool that its sender named.`,
  );
}

/** A sender can ask for less time than a message's usual life, and not for more. */
export function checkFresh({ now }: View, at: string, expiresAt?: string): void {
  const until = Math.min(Number(isoToMs(at)) + MESSAGE_LIFE_MS, isoToMs(expiresAt) ?? Number.POSITIVE_INFINITY);
  const late = timeFault({ at, expiresAt: msToIso(until) }, now);
  if (late) throw new Refusal('expired', `${late} Ask the counterpart for a new one.`);
}

export function checkAddressed({ signer, to }: { signer: string; to: string }, { bearer }: View): void {
  if (to === bearer.did && signer !== bearer.did) return;
  throw new Refusal('wrong_recipient', `It is from ${signer} to ${to}. This Swordsman is ${bearer.did}.`);
}
