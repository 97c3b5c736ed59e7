// Arranges a session's verified steps for display. A signer can sign any text, so each detail's type is checked.
import { type JsonObject, listIn, objectIn, textIn } from '../../json.ts';
import { shortened } from '../../text.ts';
import { decisionNamed } from './decision.ts';
import type { CallAndOutcome } from './last-test.ts';
import type { Step } from './step.ts';
import { gistOf, statusOf } from './words.ts';

export interface ShownStep extends Pick<Step, 'n' | 'type' | 'of' | 'confined'> {
  state: 'shown' | 'withheld' | 'erased';
  /** A call's number in the ledger. Pages of earlier releases have none. */
  seq?: number | undefined;
  details?: JsonObject;
}

export interface TimelineRow extends ShownStep {
  /** A call's number in the ledger, or on an older page its place from 1. Other rows have 0. */
  number: number;
  outcome?: ShownStep | undefined;
}

/** One row for each step, except that an outcome is attached to its call's row. */
export function timelineOf(steps: ShownStep[]): TimelineRow[] {
  const outcomes = new Map(steps.filter(({ type }) => type === 'outcome').map((step) => [step.of, step]));
  let calls = 0;
  return steps
    .filter(({ type }) => type !== 'outcome')
    .map((step) => ({
      ...step,
      number: step.type === 'call' ? (step.seq ?? ++calls) : 0,
      outcome: outcomes.get(step.n),
    }));
}

export const outcomeOf = ({ outcome }: TimelineRow): string => textIn(outcome?.details?.outcome);

export const callAndOutcome = ({ details, outcome }: TimelineRow): CallAndOutcome => ({
  details,
  ended: outcome?.details,
});

export function statusOfRow(row: TimelineRow): [tone: string, words: string] {
  if (row.state !== 'shown') return ['dim', row.state];
  return statusOf({
    decision: decisionNamed(row.details?.decision),
    outcome: outcomeOf(row) || null,
    ...callAndOutcome(row),
  });
}

export function gistOfRow({ details = {} }: Pick<ShownStep, 'details'>): string {
  const files = details.files === undefined ? undefined : listIn(details.files).map(textIn);
  const [project, home] = [textIn(details.project), textIn(details.home)];
  return gistOf({ arguments: objectIn(details.arguments), files, project, home });
}

/** Whether the guard denied a call, or put it to a person. */
export const wasStopped = ({ details }: TimelineRow): boolean =>
  (decisionNamed(details?.decision) ?? 'allow') !== 'allow';

const PLACE = /^([^,]+), line (\d+), column (\d+)$/;
const PART = 240;

/** The part of a long command at which a finding points. Undefined if the call's own line shows it. */
export function partAtFault({ details }: TimelineRow, { at }: JsonObject): string | undefined {
  const [, name = '', line, column] = PLACE.exec(textIn(at)) ?? [];
  const given = objectIn(details?.arguments)[name];
  const script = Array.isArray(given) ? textIn(given.at(-1)) : textIn(given);
  if (script.length <= PART / 2) return undefined;
  // The position was counted before secrets were masked, so in a masked line it is approximate.
  const [text, slack] = [script.split('\n')[Number(line) - 1] ?? '', details?.masked ? PART : 0];
  const start = Math.max(0, Math.min(Number(column) - 1, text.length) - slack);
  return (start > 0 ? '…' : '') + shortened(text.slice(start), PART + slack) || undefined;
}
