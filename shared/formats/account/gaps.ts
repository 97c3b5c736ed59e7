// Describes to a reader what a session's report leaves out. Any gap makes the report partial.
import { counted, someLines, withCommas } from '../../text.ts';
import type { FileDiff } from './annex.ts';
import { type ShownStep, type TimelineRow, timelineOf } from './timeline.ts';

/** Lists call numbers, joining consecutive calls into ranges, as in `#3, #7 to #12`. */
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

/**
 * Leaving out the whole conversation is normal. Showing only part of it is a gap, since the selection could mislead.
 */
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

/** Withheld diffs are a gap. A credential file's diff is not, since those are never shown. */
function withheldDiffs(diffs: FileDiff[]): string[] {
  const kept = diffs.filter(({ noLines }) => noLines === 'withheld' || noLines === 'secret');
  const files = new Set(kept.map(({ root, path }) => `${root}/${path}`)).size;
  return files > 0 ? [`Withheld by the owner: changed lines in ${counted(files, 'file')}.`] : [];
}

/**
 * Anyone who has a page can withhold more from it, so only a page that shows every call is whole. `omittedCalls` is
 * undefined if the report starts at the session's start, and zero if it starts later and the number of missing calls is
 * unknown.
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
