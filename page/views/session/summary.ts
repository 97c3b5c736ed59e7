// What a reviewer needs first: the task, the files changed, the last test, what was stopped, and what came from outside.
import { lastTestWords } from '../../../shared/formats/account/last-test.ts';
import {
  countsOf,
  doubtsAboutFiles,
  lastTestIn,
  movedRefs,
  outsideOf,
} from '../../../shared/formats/account/overview.ts';
import { shortName } from '../../../shared/formats/account/step.ts';
import { statusOfRow, type TimelineRow, wasStopped } from '../../../shared/formats/account/timeline.ts';
import { durationOf, oneLine, pathFrom } from '../../../shared/formats/account/words.ts';
import { type JsonObject, textIn } from '../../../shared/json.ts';
import { counted, shortened, someLines, withCommas } from '../../../shared/text.ts';
import { isoToMs } from '../../../shared/time.ts';
import { type Child, fact, html, someOf, textBlock } from '../../dom.ts';
import { localTime, localZone } from '../call.ts';
import { briefCalls, distinct, type Row } from './call.ts';

const MAX_TICKS = 400;
const MAX_SAID = 600;

/** The client and the project that it worked in. */
export function settingOf(rows: TimelineRow[]): string {
  const all = (name: string): string[] => distinct(rows.map(({ details }) => details?.[name]));
  const [home] = all('home');
  const projects = all('project').map((folder) => pathFrom(folder, undefined, home));
  return [all('client').join(', '), projects.join(', ')].filter(Boolean).join(' in ');
}

const isAgents = ({ details }: Row): boolean => details?.by === 'agent';

/** The session's first prompt. If that is withheld, nothing is shown, since a later prompt is not the task. */
function taskView(rows: Row[], omitted: unknown): Child {
  const task = textIn(rows.find((row) => row.type === 'prompt' && !isAgents(row))?.details?.prompt);
  const label = html('span', { class: 'label' }, omitted ? 'The first prompt on this page' : 'The task');
  return task && html('div', { class: 'task', dir: 'auto' }, label, textBlock(shortened(task, MAX_SAID)));
}

function tiles(rows: Row[], isWhole: boolean): HTMLElement {
  const counts = countsOf(rows);
  function tile(count: number, label: string, tone = ''): HTMLElement {
    const atLeast = !isWhole && tone !== 'gap' && html('small', {}, 'at least ');
    return html('li', { class: count > 0 ? tone : 'dim' }, atLeast, html('strong', {}, withCommas(count)), ' ', label);
  }
  return html(
    'ul',
    { class: 'tiles' },
    tile(counts.calls, counts.calls === 1 ? 'call' : 'calls'),
    tile(counts.asked, 'asked', 'yellow'),
    tile(counts.denied, 'denied', 'red'),
    tile(counts.failed, 'failed', 'red'),
    tile(counts.files, counts.files === 1 ? 'file changed' : 'files changed'),
    counts.withheld > 0 && tile(counts.withheld, 'withheld', 'gap'),
    counts.erased > 0 && tile(counts.erased, 'erased', 'gap'),
  );
}

/** A mark for each call, so that the shape of a session shows at a glance. */
function strip(calls: Row[]): Child {
  if (calls.length === 0 || calls.length > MAX_TICKS) return undefined;
  const ticks = calls.map((call) => html('span', { class: call.state === 'shown' ? statusOfRow(call)[0] : 'gap' }));
  return html('div', { class: 'strip', 'aria-hidden': 'true' }, ...ticks);
}

const TEST_TONES = { passed: 'green', failed: 'red', unknown: 'yellow' };

function lastTestView(calls: Row[], isWhole: boolean): Child {
  const test = lastTestIn(calls);
  if (!test) return isWhole ? 'No test run was recognised' : 'No test run was recognised among the calls shown';
  const isStale = test.result === 'passed' && (test.changedSince !== false || !isWhole);
  return html(
    'div',
    { class: `last-test ${isStale ? 'yellow' : TEST_TONES[test.result]}` },
    html('code', {}, shortened(oneLine(test.command), 200)),
    ': ',
    html('strong', {}, lastTestWords(test)),
    !isWhole && html('small', {}, 'This page is partial, so there may have been a later run.'),
  );
}

function refsView(calls: Row[]): Child {
  const place = (side: string): string =>
    side.startsWith('refs/') ? side.replace('refs/heads/', '') : side.slice(0, 10);
  const lines = movedRefs(calls).map(({ name, before, after }) => {
    if (!after) return `${place(name)} was deleted, at ${place(before)}`;
    return before
      ? `${place(name)} went from ${place(before)} to ${place(after)}`
      : `${place(name)} was made, at ${place(after)}`;
  });
  return lines.length > 0 && someOf(lines, 5, (line) => html('li', {}, html('bdi', {}, line)));
}

const namesView = (names: string[]): Child =>
  names.length > 0 && someOf(names, 12, (name) => html('li', {}, html('code', {}, name)), 'inline');

function confinementOf(calls: Row[]): Child {
  const confined = calls.filter((call) => call.confined);
  if (confined.length === 0) return 'No call is marked as made in a sandbox';
  const profiles = someLines(distinct(confined.map((call) => call.confined)));
  const share = `${withCommas(confined.length)} of ${counted(calls.length, 'call')} came from a sandbox with this profile: `;
  return html('div', {}, share, html('code', {}, profiles.join(', ')));
}

function lastWordView(rows: Row[]): Child {
  const said = textIn(rows.findLast(({ type }) => type === 'prompt')?.details?.prompt);
  const isMessage = rows.findLast(({ type }) => type === 'prompt')?.details?.by === 'agent';
  const caution = html('small', {}, "These are the agent's own words, which nobody checked.");
  return isMessage && html('div', { dir: 'auto' }, textBlock(shortened(said, MAX_SAID)), caution);
}

export function summaryCard(
  { session, sealedAt, omitted }: JsonObject,
  rows: Row[],
  files: Child,
  isWhole: boolean,
): HTMLElement {
  const calls = rows.filter(({ type }) => type === 'call');
  const times = rows.flatMap(({ time }) => time ?? []);
  const [from, to = 0] = [times[0], times.at(-1)];
  const none = isWhole ? 'None' : 'None among the calls shown';
  const stopped = calls.filter((call) => wasStopped(call) || call.details?.wouldHave);
  const addressing = calls.filter(({ outcome }) => outcome?.details?.addressesAgent);
  const { sources, sentTo } = outsideOf(calls);
  const doubts = doubtsAboutFiles(calls).map((doubt) => html('small', {}, doubt));
  return html(
    'section',
    { class: 'card session' },
    html('h2', {}, `Session ${shortName(textIn(session))}`),
    html('bdi', { class: 'title' }, settingOf(rows)),
    from !== undefined &&
      html('p', { class: 'hint' }, `${localTime(from)} (${localZone()}), for ${durationOf(to - from)}`),
    taskView(rows, omitted),
    tiles(rows, isWhole),
    strip(calls),
    html(
      'dl',
      {},
      fact('Files changed', html('div', {}, files || none, ...doubts)),
      fact('Git', refsView(calls)),
      fact('Last test', lastTestView(calls, isWhole)),
      fact('Denied or asked', stopped.length > 0 ? briefCalls(stopped, 4) : none),
      fact('Read from outside', namesView(sources)),
      fact('Results that addressed the agent', addressing.length > 0 && briefCalls(addressing, 3)),
      fact('Sent to', namesView(sentTo)),
      fact("The agent's last message", lastWordView(rows)),
      fact('Sandbox', confinementOf(calls)),
      fact('Sealed', `${localTime(isoToMs(sealedAt))}. Later calls are not here`),
    ),
  );
}
