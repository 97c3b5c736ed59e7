// What a session's report lacks, in the words that its reader is given. Any gap makes it partial.
import { counted, someLines, withCommas } from '../../text.ts';
import type { FileDiff } from './annex.ts';
import { type ShownStep, type TimelineRow, timelineOf } from './timeline.ts';

/** Such as `#3, #7 to #12`, where a run is of calls that follow one another. */
function runsOf(calls: TimelineRow[], isIn: (call: TimelineRow) => boolean): string {
  const runs: [first: number, last: number][] = [];
  for (const [i, call] of calls.entries()) {
    if (!isIn(call)) continue;
    const [previous, run] = [calls[i - 1], runs.at(-1)];
    if (run && previous && isIn(previous)) run[1] = call.number;
    else runs.push([call.number, call.number]);
  }
  return someLines(runs.map(([first, last]) => (first === last ? `#${first}` : `#${first} to #${last}`))).join(', ');
}

/** What the person and the agent said to each other. The agent's messages are steps of this type too. */
export const isConversation = ({ type }: { type: string }): boolean => type === 'prompt';

/** A page usually leaves out the whole conversation. To show only some of it is a gap, since the choice can mislead. */
const showsConversation = (steps: ShownStep[]): boolean =>
  steps.some((step) => isConversation(step) && step.state === 'shown');

const NOT_RECORDED = 'Recording was off for part of this session, so calls may be missing.';

const HIDDEN = { withheld: 'Withheld, by the owner or by anyone who held this page', erased: 'Erased by the owner' };

function hiddenIn(steps: ShownStep[], state: keyof typeof HIDDEN): string[] {
  const calls = timelineOf(steps).filter(({ type }) => type === 'call');
  const isHidden = (call: TimelineRow): boolean => call.state === state;
  const lacksOutcome = (call: TimelineRow): boolean => !isHidden(call) && call.outcome?.state === state;
  const joined = new Set(calls.flatMap(({ n, outcome }) => [n, outcome?.n]));
  const rest = steps.filter((step) => step.state === state && !joined.has(step.n));
  const [hidden, outcomes, said] = [calls.filter(isHidden), calls.filter(lacksOutcome), rest.filter(isConversation)];
  const parts = [
    hidden.length > 0 &&
      `${withCommas(hidden.length)} of ${counted(calls.length, 'call')} (${runsOf(calls, isHidden)})`,
    outcomes.length > 0 && `the outcome of ${counted(outcomes.length, 'call')} (${runsOf(calls, lacksOutcome)})`,
    said.length > 0 && showsConversation(steps) && counted(said.length, 'prompt or message', 'prompts or messages'),
    rest.length > said.length && counted(rest.length - said.length, 'other event'),
  ].filter(Boolean);
  return parts.length > 0 ? [`${HIDDEN[state]}: ${parts.join(', and ')}.`] : [];
}

/** A reviewer would miss these changes. That a credential's contents are never shown is no gap. */
function withheldDiffs(diffs: FileDiff[]): string[] {
  const kept = diffs.filter(({ noLines }) => noLines === 'withheld' || noLines === 'secret');
  const files = new Set(kept.map(({ root, path }) => `${root}/${path}`)).size;
  return files > 0 ? [`Withheld by the owner: changed lines in ${counted(files, 'file')}.`] : [];
}

/**
 * Whoever holds a page can withhold more, so only one that shows every call is whole. `omittedCalls` is undefined if the
 * report starts where the session does, and zero if it does not and the number is not known.
 */
export function gapsIn(steps: ShownStep[], diffs: FileDiff[], omittedCalls: number | undefined): string[] {
  const start = `The start of the session is left out${omittedCalls ? `, with ${counted(omittedCalls, 'call')}` : ''}.`;
  return [
    ...(omittedCalls === undefined ? [] : [start]),
    ...(steps.some(({ type }) => type === 'gap') ? [NOT_RECORDED] : []),
    ...hiddenIn(steps, 'withheld'),
    ...hiddenIn(steps, 'erased'),
    ...withheldDiffs(diffs),
  ];
}

/** What is left out without making the report partial. */
export function leftOutIn(steps: ShownStep[]): string[] {
  return steps.some(isConversation) && !showsConversation(steps) ? ['Prompts and messages are not on this page.'] : [];
}
