// The ways in which the owner can approve a request, and why one of them may not be on offer.
import type { Permission } from '../../../guard/permissions/schema.ts';
import { digestOf } from '../../../shared/crypto.ts';
import type { View } from '../../gate/kind.ts';
import { evidencePolicy } from '../evidence/rules.ts';
import { CALL, isWaiting, lapsesAt, type Request } from './requests.ts';

export const CHOICES = ['once', 'session', 'always'] as const;
export type Choice = (typeof CHOICES)[number];

/** A request as the owner is shown it. */
export interface Question extends Omit<Request, 'offer'> {
  choices: Choice[];
  /** The reason for each choice that is not offered. */
  whyNot: Partial<Record<Choice, string>>;
  /** What "always" would add. */
  permission?: Permission | undefined;
  lapsedAt?: string | undefined;
}

/**
 * A hash of the guard's policy without its allowances. While it stays the same, a permission that was tried earlier cannot
 * take the place of a rule that the owner has written since. Answering "always" to one request does not change it.
 */
export function restrictionsOf({ policy }: View): string {
  const { permissions = [], ...settings } = evidencePolicy.of(policy).guard;
  return digestOf([settings, permissions.filter(({ action }) => action !== 'allow')]);
}

const ASK_AGAIN = 'Have the agent make the call again.';

function whyOnlyOnce({ kind, details, offer }: Request): string | undefined {
  if (kind !== CALL) return 'Each signature needs an approval of its own.';
  if (details === null) return 'The call cannot be read.';
  return offer ? undefined : `An earlier release made this request. ${ASK_AGAIN}`;
}

export function questionAbout(view: View, request: Request): Question {
  const { offer, ...shown } = request;
  const lapsedAt = isWaiting(request, view.now) ? undefined : lapsesAt(request);
  const lapsed = lapsedAt && `The request has lapsed. ${ASK_AGAIN}`;
  const onlyOnce = whyOnlyOnce(request);
  const noSession = offer?.hasSession ? undefined : 'The client did not say which session made the call.';
  const changed =
    offer?.restrictions === restrictionsOf(view) ? undefined : `Your policy has changed since the call. ${ASK_AGAIN}`;
  const whyNot = {
    once: lapsed ?? (request.details === null ? onlyOnce : undefined),
    session: onlyOnce ?? lapsed ?? noSession,
    always: onlyOnce ?? offer?.whyNot ?? changed,
  };
  const choices = CHOICES.filter((choice) => !whyNot[choice]);
  return { ...shown, choices, whyNot, permission: whyNot.always ? undefined : offer?.permission, lapsedAt };
}
