// Adds a step to a session. The details are written before the ledger entry that commits to them, so that a crash never
// leaves an entry without its details.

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
  // A call usually adds one step of this kind, its outcome. The rest of the limit is for prompts and ends.
  perMinute: (policy) => 2 * evidencePolicy.of(policy).maxEvidencePerMinute,
  tags: {
    session: (session: string) => `session/${session}`,
    start: (session: string) => `start/${session}`,
    /** A call and its outcome have the same tag, by which the outcome finds its call. */
    call: (key: DataKey, session: string, name: string) => `call/${key.hash(`call\n${session}\n${name}`).slice(0, 16)}`,
  },
});

/** The first step has a tag of its own, so that it is found without reading the rest. */
export const sessionTags = ({ session, n }: Step): string[] => [
  sessionKind.tags.session(session),
  ...(n === 1 ? [sessionKind.tags.start(session)] : []),
];

/**
 * Identifies a call by the client's id for it, or else by a hash of its tool and arguments. Hashing a large call is
 * slow, so do it before taking the lock.
 */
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

/** A session's last step, and the offset in the session's file at which its last details end. */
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

/**
 * Makes the session's next step, but writes nothing until `store` is called. The caller must then add the step to the
 * ledger, with its `sessionTags`, in the same transaction.
 */
export function draftStep<Type extends keyof DetailsOf>(
  tx: Transaction,
  given: NewStep<Type>,
): { commitment: string; store(): EnteredStep } {
  const { session, type, of, confined, details } = given;
  const { last, end } = tipOf(tx, session);
  const text = JSON.stringify({ salt: randomBytes(16).toString('base64url'), at: msToIso(tx.now), ...details });
  const commitment = commitmentTo(text);
  const step: Step = { session, n: (last?.n ?? 0) + 1, type, of, confined, commitment };
  const link = linkAfter(last?.link, step);
  return { commitment, store: () => ({ ...step, link, place: writeDetails(tx.files, tx.dataKey(), step, text, end) }) };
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
  // Check the rate limit before writing the details, so that a refused step leaves none on the disk.
  tx.admit(sessionKind, undefined);
  const step = draftStep(tx, given).store();
  enter(tx, step, extras);
  return step;
}

/**
 * Adds a seal, which is an entry that covers every step of the session so far. It reveals only the number of steps and
 * the hash of the report's annex.
 */
export function sealSession(tx: Transaction, session: string, annex: string): Entry {
  const { last } = tipOf(tx, session);
  const step: Step = { session, n: (last?.n ?? 0) + 1, type: 'seal' };
  return enter(tx, { ...step, link: linkAfter(last?.link, step), annex }, {});
}
