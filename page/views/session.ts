// One session: what it came to, and then each call in order.
import {
  changedFiles,
  countsOf,
  outcomeOf,
  type ShownStep,
  type TimelineRow,
  timelineOf,
} from '../../shared/formats/account/timeline.ts';
import { durationOf, gistOf, oneLine, pathFrom, statusOf } from '../../shared/formats/account/words.ts';
import { type JsonObject, listIn, objectIn, textIn, valuesIn } from '../../shared/json.ts';
import { counted, shortened, someLines, withCommas } from '../../shared/text.ts';
import { isoToMs } from '../../shared/time.ts';
import { type Child, card, fill, folded, html, jsonBlock, pagedList, textBlock } from '../dom.ts';
import { choiceFilter, filterBar, searchFilter, timeFilter } from '../filters.ts';
import { findingViews, localTime, localZone } from './call.ts';

interface Row extends TimelineRow {
  time?: number | undefined;
}

const PAGE_ROWS = 200;
const MAX_TICKS = 400;
const MAX_GIST = 240;

const distinct = (texts: unknown[]): string[] => [...new Set(texts.map(textIn))].filter(Boolean);

function statusOfRow(row: Row): [tone: string, words: string] {
  if (row.state !== 'shown') return ['dim', row.state];
  return statusOf({ decision: textIn(row.details?.decision), outcome: outcomeOf(row) || null });
}

function gistOfRow({ details = {} }: Row): string {
  const files = details.files === undefined ? undefined : listIn(details.files).map(textIn);
  const [project, home] = [textIn(details.project), textIn(details.home)];
  return gistOf({ arguments: objectIn(details.arguments), files, project, home });
}

function fact(name: string, value: Child): Child {
  return value && html('div', {}, html('dt', {}, name), html('dd', {}, value));
}

/** A mark for each call, so that the shape of a session shows at a glance. */
function strip(calls: Row[]): Child {
  if (calls.length === 0 || calls.length > MAX_TICKS) return undefined;
  const ticks = calls.map((call) => html('span', { class: call.state === 'shown' ? statusOfRow(call)[0] : 'gap' }));
  return html('div', { class: 'strip', 'aria-hidden': 'true' }, ...ticks);
}

function confinementOf(calls: Row[]): Child {
  const confined = calls.filter((call) => call.confined);
  if (confined.length === 0) return 'No call is marked as made in a sandbox';
  const profiles = someLines(distinct(confined.map((call) => call.confined)));
  const share = `${withCommas(confined.length)} of ${counted(calls.length, 'call')} came from a sandbox with this profile:`;
  return html('div', {}, share, ...profiles.map((profile) => html('code', {}, profile)));
}

function summaryCard({ session, sealedAt }: JsonObject, rows: Row[]): HTMLElement {
  const calls = rows.filter(({ type }) => type === 'call');
  const counts = countsOf(rows);
  const tile = (count: number, label: string, tone = ''): HTMLElement =>
    html('li', { class: count > 0 ? tone : 'dim' }, html('strong', {}, withCommas(count)), ' ', label);
  const all = (name: string): string[] => distinct(rows.map(({ details }) => details?.[name]));
  const [[project], [home]] = [all('project'), all('home')];
  const times = rows.flatMap(({ time }) => time ?? []);
  const [from, to = 0] = [times[0], times.at(-1)];
  const files = someLines(
    changedFiles(rows).map((file) => pathFrom(file, project, home)),
    40,
  );
  const projects = all('project').map((folder) => pathFrom(folder, undefined, home));
  const hidden = counts.withheld + counts.erased > 0;
  return html(
    'section',
    { class: 'card session' },
    html('h2', {}, `Session ${textIn(session).slice(0, 8)}`),
    html('bdi', { class: 'title' }, [all('client').join(', '), projects.join(', ')].filter(Boolean).join(' in ')),
    from !== undefined &&
      html('p', { class: 'hint' }, `${localTime(from)} (${localZone()}), for ${durationOf(to - from)}`),
    html(
      'ul',
      { class: 'tiles' },
      tile(counts.calls, counts.calls === 1 ? 'call' : 'calls'),
      tile(counts.asked, 'asked', 'yellow'),
      tile(counts.denied, 'denied', 'red'),
      tile(counts.failed, 'failed', 'red'),
      tile(counts.files, counts.files === 1 ? 'file changed' : 'files changed'),
      counts.withheld > 0 && tile(counts.withheld, 'withheld', 'gap'),
      counts.erased > 0 && tile(counts.erased, 'erased', 'gap'),
    ),
    strip(calls),
    html(
      'dl',
      {},
      fact(
        'Changed by file tools',
        files.length > 0 && html('div', { class: 'files' }, ...files.map((file) => html('code', {}, file))),
      ),
      fact('Sandbox', confinementOf(calls)),
      fact('Sealed', `${localTime(isoToMs(sealedAt))}. Later calls are not here`),
    ),
    hidden && html('p', { class: 'hint' }, 'Asked, denied, failed and files count only the calls that are shown.'),
  );
}

function marksOn({ details = {}, confined, outcome }: Row): HTMLElement[] {
  const marks = [
    confined && 'sandboxed',
    details.subagent && 'subagent',
    details.approved && 'allowed beforehand by the owner',
    details.unjudged && 'not judged',
    details.wouldHave && `audit mode: would have been ${textIn(details.wouldHave)}`,
    details.masked && 'secret masked',
    outcome && outcome.state !== 'shown' && `outcome ${outcome.state}`,
  ];
  return distinct(marks).map((mark) => html('span', { class: 'mark' }, mark));
}

function callInFull({ details = {}, outcome, confined }: Row): HTMLElement {
  const given = Object.entries(objectIn(details.arguments));
  const { excerpt, bytes, hash } = objectIn(outcome?.details?.result);
  const size = typeof bytes === 'number' && html('small', {}, `${counted(bytes, 'byte')} in all, ${textIn(hash)}`);
  const cut = listIn(details.cut).map((part) => textIn(objectIn(part).path) || 'the arguments');
  return html(
    'dl',
    {},
    ...given.map(([name, value]) => fact(name, typeof value === 'string' ? textBlock(value) : jsonBlock(value))),
    fact('Kept as an excerpt', cut.join(', ')),
    fact('Result', textIn(excerpt) && html('div', {}, textBlock(textIn(excerpt)), size)),
    fact('Outcome', outcome ? undefined : 'None was seen'),
    fact('Folder', textIn(details.workingDir)),
    fact('Sandbox profile', confined && html('code', {}, confined)),
  );
}

const clock = (row: Row): HTMLElement =>
  html('span', { class: 'time', title: localTime(row.time) }, localTime(row.time).slice(-8));

function callView(row: Row): HTMLElement {
  const [tone, status] = statusOfRow(row);
  const { durationMs, result } = row.outcome?.details ?? {};
  const failure = outcomeOf(row) === 'failed' && shortened(oneLine(textIn(objectIn(result).excerpt)), MAX_GIST);
  const summary = html(
    'summary',
    { class: 'line' },
    html('span', { class: 'seq' }, String(row.number)),
    clock(row),
    html('bdi', { class: `tag ${tone}` }, status),
    html('bdi', { class: 'tool' }, textIn(row.details?.tool)),
    html('bdi', { class: 'gist' }, html('code', {}, shortened(oneLine(gistOfRow(row)), MAX_GIST)), ...marksOn(row)),
    html('span', { class: 'took' }, typeof durationMs === 'number' && durationOf(durationMs)),
  );
  const notes = [...findingViews(row.details?.findings), failure && html('bdi', { class: 'failure' }, failure)];
  return html(
    'li',
    { class: `call ${tone}` },
    folded(summary, () => callInFull(row)),
    ...notes,
  );
}

const EVENTS: Record<string, string> = { end: 'The session ended', forget: 'The owner erased details' };
const NOUNS: Record<string, string> = {
  call: 'A call',
  prompt: 'A prompt',
  end: "The session's end",
  forget: 'An erasure',
};

function rowView(row: Row): HTMLElement {
  const { type, state, number, details, confined } = row;
  if (state === 'shown' && type === 'call') return callView(row);
  const what = `${NOUNS[type]}, ${state === 'erased' ? 'erased by the owner' : 'withheld'}${confined ? ' (sandboxed)' : ''}`;
  const words = state === 'shown' ? (EVENTS[type] ?? textIn(details?.prompt)) : what;
  const tag = state === 'shown' ? type === 'prompt' && 'prompt' : state;
  return html(
    'li',
    { class: `call ${state === 'shown' ? type : 'gap'}` },
    html(
      'div',
      { class: 'line' },
      html('span', { class: 'place' }, number > 0 && String(number)),
      clock(row),
      html('span', { class: tag ? 'tag dim' : '' }, tag),
      html('bdi', { class: 'words' }, words),
    ),
  );
}

function searchedText({ details, outcome }: Row): string {
  const { tool, arguments: given, findings, prompt, files } = details ?? {};
  const values = [...valuesIn([tool, given, findings, prompt, files, objectIn(outcome?.details?.result).excerpt])];
  return values.filter((value) => typeof value === 'string').join('\n');
}

function timelineCard(rows: Row[]): HTMLElement {
  const [count, list] = [html('p', { class: 'hint', 'aria-live': 'polite' }), html('div')];
  const callsIn = (some: Row[]): number => some.filter(({ type }) => type === 'call').length;
  const filters = [
    searchFilter('Commands, files, results', searchedText),
    choiceFilter('Show', rows, (row) => [
      row.state === 'shown' ? textIn(row.details?.decision) : row.state,
      outcomeOf(row),
    ]),
    timeFilter('start'),
    timeFilter('end'),
  ];
  const bar = filterBar<Row>(rows, filters, (matching) => {
    const share = `${withCommas(callsIn(matching))} of ${counted(callsIn(rows), 'call')}`;
    fill(count, `${share}, oldest first, in ${localZone()} time. Open one for its arguments and result.`);
    const days = matching.map(({ time }) => localTime(time).slice(0, -9));
    const isLong = distinct(days).length > 1;
    function draw(row: Row, i: number): HTMLElement {
      const item = rowView(row);
      if (isLong && days[i] && (i % PAGE_ROWS === 0 || days[i] !== days[i - 1])) item.prepend(html('h3', {}, days[i]));
      return item;
    }
    fill(list, pagedList(matching, 'calls', draw, PAGE_ROWS));
  });
  return card('Timeline', html('div', { class: 'timeline' }, bar, count, list));
}

export function sessionView(payload: JsonObject): HTMLElement {
  const rows = timelineOf(payload.steps as ShownStep[]).map((row) => ({ ...row, time: isoToMs(row.details?.at) }));
  return html('div', { class: 'stack' }, summaryCard(payload, rows), timelineCard(rows));
}
