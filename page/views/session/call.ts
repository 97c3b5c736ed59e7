// One call of a session: a line that opens to its arguments, its result and what it changed.
import { withoutColours } from '../../../guard/secrets/colours.ts';
import type { FileDiff } from '../../../shared/formats/account/annex.ts';
import { decisionNamed } from '../../../shared/formats/account/decision.ts';
import { testResult } from '../../../shared/formats/account/last-test.ts';
import {
  callAndOutcome,
  gistOfRow,
  outcomeOf,
  partAtFault,
  statusOfRow,
  type TimelineRow,
} from '../../../shared/formats/account/timeline.ts';
import { durationOf, oneLine } from '../../../shared/formats/account/words.ts';
import { listIn, objectIn, textIn } from '../../../shared/json.ts';
import { counted, shortened } from '../../../shared/text.ts';
import { type Child, fact, folded, html, jsonBlock, someOf, textBlock } from '../../dom.ts';
import { findingViews, localTime } from '../call.ts';
import { diffView } from './diff.ts';

export interface Row extends TimelineRow {
  time?: number | undefined;
  /** The diffs that this call had a part in. */
  diffs: FileDiff[];
}

const MAX_GIST = 240;
const ADDRESSED = 'its result addressed the agent';

export const distinct = (texts: unknown[]): string[] => [...new Set(texts.map(textIn))].filter(Boolean);

export const excerptOf = ({ outcome }: Row): string =>
  withoutColours(textIn(objectIn(outcome?.details?.result).excerpt));

export function marksOn(row: Row): string[] {
  const { details = {}, confined, outcome } = row;
  return distinct([
    outcome?.details?.addressesAgent && ADDRESSED,
    outcome?.details && testResult(callAndOutcome(row)) === 'unknown' && 'test result unknown',
    outcome?.details?.unfinished,
    confined && 'sandboxed',
    details.subagent && 'subagent',
    details.approved && 'allowed beforehand by the owner',
    details.unjudged && 'not judged',
    details.unchecked && 'denied without a verdict; unsigned when it happened',
    details.wouldHave && `audit mode: would have been ${textIn(details.wouldHave)}`,
    details.masked && 'secret masked',
    outcome && outcome.state !== 'shown' && `outcome ${outcome.state}`,
  ]);
}

/** Says whether a call ran. Only the client knows that, so if it reported nothing, the sentence says so. */
function whetherItRan({ details, outcome }: Row): string {
  const decision = decisionNamed(details?.decision);
  if (outcome && decision === 'deny') return 'It ran, although it was denied.';
  if (outcome && decision === 'ask') return 'It ran after the question was put to a person.';
  if (outcome) return outcome.details?.outcome === 'ran' ? 'It ran. The client did not say whether it succeeded.' : '';
  if (decision === 'deny') return 'It did not run: it was denied, and the client reported no run.';
  if (decision === 'ask') return 'It did not run, as far as the client reported: the answer was no, or none came.';
  return 'It was allowed, but the client never reported its end. It may have run.';
}

function changedView({ diffs, number }: Row): Child {
  function draw(diff: FileDiff): HTMLElement {
    const others = diff.calls.filter((call) => call !== number).length;
    const shared =
      others > 0 && html('small', {}, `This diff also holds the changes of ${counted(others, 'other call')}.`);
    return html('li', {}, html('code', {}, diff.path), shared, diffView(diff));
  }
  return diffs.length > 0 && someOf(diffs, 3, draw);
}

function callInFull(row: Row): HTMLElement {
  const { details = {}, outcome, confined } = row;
  const given = Object.entries(objectIn(details.arguments)).map(([name, value]) =>
    fact(name, typeof value === 'string' ? textBlock(value) : jsonBlock(value)),
  );
  const { bytes, hash } = objectIn(outcome?.details?.result);
  const size = typeof bytes === 'number' && html('small', {}, `${counted(bytes, 'byte')} in all, ${textIn(hash)}`);
  const cut = listIn(details.cut).map((part) => textIn(objectIn(part).path) || 'the arguments');
  return html(
    'dl',
    {},
    fact('Did it run?', whetherItRan(row)),
    // The diff comes before the arguments, since the excerpt of a long edit may not include what changed.
    fact('Changed', changedView(row)),
    ...given,
    fact('Cut in the middle', cut.join(', ')),
    fact('Result', excerptOf(row) && html('div', {}, textBlock(excerptOf(row)), size)),
    fact('Read from', distinct(listIn(outcome?.details?.sources)).join(', ')),
    fact('Sends to', distinct(listIn(details.sentTo)).join(', ')),
    fact('Folder', textIn(details.workingDir)),
    fact('Sandbox profile', confined && html('code', {}, confined)),
  );
}

export const clock = ({ time }: Row): HTMLElement =>
  html('span', { class: 'time', title: localTime(time) }, localTime(time).slice(-8));

/** Keeps the end of a failed command's output, where totals are usually printed. */
const endOf = (text: string): string => (text.length > MAX_GIST ? `…${text.slice(-MAX_GIST)}` : text);

/** A brief row gives only the first reason. The timeline has the rest. */
export function callView(row: Row, isBrief = false): HTMLElement {
  const [tone, status] = statusOfRow(row);
  const { rule, reason, at } = objectIn(listIn(row.details?.findings)[0]);
  const { durationMs } = row.outcome?.details ?? {};
  const failure = outcomeOf(row) === 'failed' && endOf(oneLine(excerptOf(row)));
  const notRun = tone === 'yellow' && !row.outcome ? ['no run was reported'] : [];
  const marks = [...notRun, ...marksOn(row)].map((mark) =>
    html('span', { class: mark === ADDRESSED ? 'mark warning' : 'mark' }, mark),
  );
  const summary = html(
    'summary',
    { class: 'line' },
    html('span', { class: 'seq' }, `#${row.number}`),
    clock(row),
    html('bdi', { class: `tag ${tone}` }, status),
    html('bdi', { class: 'tool' }, textIn(row.details?.tool)),
    html('bdi', { class: 'gist' }, html('code', {}, shortened(oneLine(gistOfRow(row)), MAX_GIST)), ...marks),
    html('span', { class: 'took' }, typeof durationMs === 'number' && durationOf(durationMs)),
  );
  return html(
    'li',
    { class: `call ${tone}` },
    folded(summary, () => callInFull(row)),
    ...findingViews(isBrief && reason ? [{ rule, reason, at }] : row.details?.findings, (finding) =>
      partAtFault(row, finding),
    ),
    failure && html('bdi', { class: 'failure' }, failure),
  );
}

/** A few calls, away from the timeline. */
export const briefCalls = (calls: Row[], most: number): HTMLElement =>
  someOf(calls, most, (call) => callView(call, true), 'brief');
