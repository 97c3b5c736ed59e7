// A session is a chain of steps. The ledger holds each step's salted commitment, and never its details, so that one
// session can be shown without the others, and any step can be withheld or erased. docs/reference/formats.md gives the format.
import { base64urlnopad } from '@scure/base';
import { sha256 } from '../../crypto.ts';
import { canonical, isObject, type JsonObject } from '../../json.ts';
import { hasKind } from '../format.ts';
import type { Entry } from '../ledger/entry.ts';
import { entryRecordFormat } from '../ledger/owner-records.ts';

export const STEP_RECORD = 'sovereign-suite.session-step/1';
export const STEP_DETAILS = 'sovereign-suite.step-details/1';

/** A `seal` says that the session had no other step when it was made. A `gap` says that recording was off. These two have no details. */
export type StepType = 'call' | 'outcome' | 'prompt' | 'end' | 'forget' | 'gap' | 'seal';

/** The public part of a step, which is shown even if its details are withheld. None of it helps to guess them. */
export type Step = {
  /** A keyed hash of the client's id for the session. */
  session: string;
  /** Its number in the session, from 1. */
  n: number;
  type: StepType;
  /** For an outcome, the number of its call. */
  of?: number | undefined;
  /** For a call that came from a confined client, the hash of its profile. The Swordsman adds this, and no caller. */
  confined?: string | undefined;
  commitment?: string | undefined;
};

export type EnteredStep = Step & {
  /** A hash that covers this step and all the steps before it. */
  link: string;
  /** Only in a seal: the hash of the annex of the report that it was made for. */
  annex?: string | undefined;
  /**
   * Where its details are in the session's file. The link does not cover this, so reports can omit the length, which
   * would help a guess.
   */
  place?: [start: number, length: number] | undefined;
};

const hashOf = (context: string, text: string): string => base64urlnopad.encode(sha256(`${context}\n${text}`));

/** `details` is JSON text with a random `salt` member, and is hashed as it was written. */
export const commitmentTo = (details: string): string => hashOf(STEP_DETAILS, details);

/** The members that a link covers. */
export function publicStep({ session, n, type, of, confined, commitment }: Step): Step {
  return { session, n, type, of, confined, commitment };
}

export function linkAfter(previous: string | undefined, step: Step): string {
  return hashOf(STEP_RECORD, canonical([previous ?? null, publicStep(step)]));
}

/** The last link of a session with exactly these steps. Compare it with that of a signed seal. */
export const linkOf = (steps: Step[]): string | undefined => steps.reduce<string | undefined>(linkAfter, undefined);

function isStep(value: unknown): value is EnteredStep {
  if (!isObject(value)) return false;
  const { session, n, place = [0, 0] } = value;
  const isPlace =
    Array.isArray(place) && place.length === 2 && place.every((at) => Number.isSafeInteger(at) && at >= 0);
  return typeof session === 'string' && /^[0-9a-f]{24}$/.test(session) && Number.isSafeInteger(n) && isPlace;
}

/**
 * The step in an entry. A judged call's step is in the notes, beside its evidence record. Any other step is the record
 * itself.
 */
export function stepIn({ record, notes }: Pick<Entry, 'record' | 'notes'>): EnteredStep | undefined {
  const step = hasKind(record, STEP_RECORD) ? record : notes?.step;
  return isStep(step) ? step : undefined;
}

/** What people call a session. */
export const shortName = (session: string): string => session.slice(0, 8);

const WORDS: JsonObject = {
  call: 'a call that was not judged',
  outcome: 'the outcome of a call',
  prompt: 'a prompt',
  end: 'its end',
  forget: 'details were erased',
  gap: 'recording was off',
  seal: 'sealed, to be shown to others',
};

export const stepFormat = entryRecordFormat({
  kind: 'session-step',
  id: STEP_RECORD,
  discloses: "which entries belong to one session, when and how each call ended, and the size of each one's details",
  summary: ({ session, type }) =>
    `session ${shortName(String(session))}: ${Object.hasOwn(WORDS, String(type)) ? WORDS[String(type)] : type}`,
});
