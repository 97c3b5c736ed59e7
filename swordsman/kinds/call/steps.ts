// Adds a step to a session: its details first, then the entry that commits to them. So every entry has its details.

import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import type { ToolCall } from '../../../shared/call.ts';
import type { Origin } from '../../../shared/clients/client.ts';
import { digestOf } from '../../../shared/crypto.ts';
import type { DetailsOf } from '../../../shared/formats/account/details.ts';
import {
  commitmentTo,
  type EnteredStep,
  linkAfter,
  STEP_RECORD,
  type Step,
  stepIn,
} from '../../../shared/formats/account/step.ts';
import type { Entry } from '../../../shared/formats/ledger/entry.ts';
import { type JsonObject, objectIn } from '../../../shared/json.ts';
import { msToIso } from '../../../shared/time.ts';
import { kind, type Transaction, type View } from '../../gate/kind.ts';
import type { DataKey } from '../../keystore/data-key.ts';
import { policySection } from '../../keystore/policy.ts';
import { evidencePolicy } from '../evidence/rules.ts';
import { saltOf } from './erasable.ts';
import { writeDetails } from './store.ts';

export const accountPolicy = policySection(
  {
    recordCalls: z.boolean().default(false),
    recordPrompts: z.boolean().default(false),
  },
  { recordPrompts: true },
);

export const sessionKind = kind({
  name: 'session',
  lane: 'session',
  policy: accountPolicy,
  // Each call has an outcome, and few have anything more.
  perMinute: (policy) => 2 * evidencePolicy.of(policy).maxEvidencePerMinute,
  tags: {
    session: (session: string) => `session/${session}`,
    start: (session: string) => `start/${session}`,
    /** A call and its outcome share this. */
    call: (key: DataKey, session: string, name: string) => `call/${key.hash(`call\n${session}\n${name}`).slice(0, 16)}`,
  },
});

/** The first step has a tag of its own, so that it is found without reading the rest. */
export const sessionTags = ({ session, n }: Step): string[] => [
  sessionKind.tags.session(session),
  ...(n === 1 ? [sessionKind.tags.start(session)] : []),
];

/** What a call and its outcome have in common. It is slow for a large call, so make it before the lock is taken. */
export const callName = ({ tool, arguments: given }: ToolCall, { callId }: Origin): string =>
  callId ?? digestOf([tool, objectIn(given)]);

/** The tag of a call and its outcome. A name that comes from the arguments is hashed with a salt that can be erased. */
export const callTag = (view: View, session: string, { callId }: Origin, name: string): string =>
  sessionKind.tags.call(view.dataKey(), session, callId === undefined ? saltOf(view.files, session) + name : name);

/** The ledger's name for the session that a client calls `id`. */
export const sessionName = (key: DataKey, id: string): string => key.hash(`session\n${id}`).slice(0, 24);

/** A session's steps, newest first, each from an entry whose signature holds. */
export function* stepsOf({ history }: View, session: string): Generator<{ entry: Entry; step: EnteredStep }> {
  for (const entry of history.tagged(sessionKind.tags.session(session))) {
    const step = stepIn(entry);
    if (step) yield { entry, step };
  }
}

/** A session's last step, and the end of its last details. */
function tipOf(view: View, session: string): { last: EnteredStep | undefined; end: number } {
  let last: EnteredStep | undefined;
  for (const { step } of stepsOf(view, session)) {
    last ??= step;
    if (step.place) return { last, end: step.place[0] + step.place[1] };
  }
  return { last, end: 0 };
}

export type NewStep<Type extends keyof DetailsOf> = Pick<Step, 'session' | 'of' | 'confined'> & {
  type: Type;
  details: Omit<DetailsOf[Type], 'at'>;
};

/** Stores the details, and returns the step. The caller enters it, with its `sessionTags`, in the same transaction. */
export function storeStep<Type extends keyof DetailsOf>(tx: Transaction, given: NewStep<Type>): EnteredStep {
  const { session, type, of, confined, details } = given;
  const { last, end } = tipOf(tx, session);
  const text = JSON.stringify({ salt: randomBytes(16).toString('base64url'), at: msToIso(tx.now), ...details });
  const step: Step = { session, n: (last?.n ?? 0) + 1, type, of, confined, commitment: commitmentTo(text) };
  return { ...step, link: linkAfter(last?.link, step), place: writeDetails(tx.files, tx.dataKey(), step, text, end) };
}

interface Extras {
  channel?: string;
  notes?: JsonObject;
  tags?: string[];
}

function enter(tx: Transaction, step: EnteredStep, { tags = [], ...extras }: Extras): Entry {
  const record = { kind: STEP_RECORD, ...step };
  return tx.append(sessionKind, { ...extras, record, tags: [...sessionTags(step), ...tags] });
}

/** A gap has no details, so it can be neither withheld nor erased. */
export function appendGap(tx: Transaction, session: string, tags: string[]): void {
  const { last } = tipOf(tx, session);
  const step: Step = { session, n: (last?.n ?? 0) + 1, type: 'gap' };
  enter(tx, { ...step, link: linkAfter(last?.link, step) }, { tags });
}

/** Stores a step, and gives it an entry of its own. */
export function appendStep<Type extends keyof DetailsOf>(
  tx: Transaction,
  given: NewStep<Type>,
  extras: Extras = {},
): EnteredStep {
  // A refused step must leave no details behind.
  tx.admit(sessionKind, undefined);
  const step = storeStep(tx, given);
  enter(tx, step, extras);
  return step;
}

/** An entry that covers all of a session so far, and tells nothing of it but the number of steps and the hash of its report's annex. */
export function sealSession(tx: Transaction, session: string, annex: string): Entry {
  const { last } = tipOf(tx, session);
  const step: Step = { session, n: (last?.n ?? 0) + 1, type: 'seal' };
  return enter(tx, { ...step, link: linkAfter(last?.link, step), annex }, {});
}
