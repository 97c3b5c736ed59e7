// A session's checked steps as a reader meets them. A signer can commit to any text, so no detail is taken for granted.
import { type JsonObject, listIn, textIn } from '../../json.ts';
import type { Step } from './step.ts';

export interface ShownStep extends Pick<Step, 'n' | 'type' | 'of' | 'confined'> {
  state: 'shown' | 'withheld' | 'erased';
  details?: JsonObject;
}

export interface TimelineRow extends ShownStep {
  /** A call's place among the page's calls, from 1. Other rows have 0. */
  number: number;
  outcome?: ShownStep | undefined;
}

/** Each outcome joins its call. */
export function timelineOf(steps: ShownStep[]): TimelineRow[] {
  const outcomes = new Map(steps.filter(({ type }) => type === 'outcome').map((step) => [step.of, step]));
  let calls = 0;
  return steps
    .filter(({ type }) => type !== 'outcome')
    .map((step) => ({ ...step, number: step.type === 'call' ? ++calls : 0, outcome: outcomes.get(step.n) }));
}

export const outcomeOf = ({ outcome }: TimelineRow): string => textIn(outcome?.details?.outcome);

/** What file tools were asked to change, in calls that ran and are not known to have failed. */
export function changedFiles(rows: TimelineRow[]): string[] {
  const ran = rows.filter((row) => outcomeOf(row) && outcomeOf(row) !== 'failed');
  return [...new Set(ran.flatMap(({ details }) => listIn(details?.files).map(textIn)))].sort();
}

/** `asked`, `denied`, `failed` and `files` count only what is shown. */
export type SessionCounts = Record<
  'calls' | 'asked' | 'denied' | 'failed' | 'files' | 'withheld' | 'erased' | 'confined',
  number
>;

export function countsOf(rows: TimelineRow[]): SessionCounts {
  const calls = rows.filter(({ type }) => type === 'call');
  const count = (fits: (call: TimelineRow) => unknown): number => calls.filter(fits).length;
  return {
    calls: calls.length,
    asked: count(({ details }) => details?.decision === 'asked'),
    denied: count(({ details }) => details?.decision === 'denied'),
    failed: count((call) => outcomeOf(call) === 'failed'),
    files: changedFiles(calls).length,
    withheld: count(({ state }) => state === 'withheld'),
    erased: count(({ state }) => state === 'erased'),
    confined: count(({ confined }) => confined),
  };
}
