// Every call and event of a session in order, with a search.
import { outcomeOf, statusOfRow } from '../../../shared/formats/account/timeline.ts';
import { listIn, objectIn, textIn, valuesIn } from '../../../shared/json.ts';
import { counted, withCommas } from '../../../shared/text.ts';
import { card, fill, html, pagedList } from '../../dom.ts';
import { choiceFilter, filterBar, searchFilter, timeFilter } from '../../filters.ts';
import { localTime, localZone } from '../call.ts';
import { callView, clock, distinct, excerptOf, marksOn, type Row } from './call.ts';

const PAGE_ROWS = 200;

const NOUNS: Record<string, string> = {
  call: 'A call',
  prompt: 'A prompt or message',
  end: "The session's end",
  forget: 'An erasure',
};

function eventWords({ type, state, details = {}, confined }: Row): string {
  if (state !== 'shown') {
    return `${NOUNS[type]}, ${state === 'erased' ? 'erased' : 'withheld'}${confined ? ' (sandboxed)' : ''}`;
  }
  if (type === 'gap') return 'Recording was off here, so calls may be missing';
  if (type === 'forget') return 'Details were erased';
  return type === 'end'
    ? `The session ended${textIn(details.reason) && `: ${details.reason}`}`
    : textIn(details.prompt);
}

function rowView(row: Row): HTMLElement {
  const { type, state, number, details } = row;
  if (state === 'shown' && type === 'call') return callView(row);
  const speaker = details?.by === 'agent' ? 'agent' : 'prompt';
  const tag = state === 'shown' ? type === 'prompt' && speaker : state;
  return html(
    'li',
    { class: `call ${state === 'shown' ? type : 'gap'}` },
    html(
      'div',
      { class: 'line' },
      html('span', { class: 'place' }, number > 0 && `#${number}`),
      clock(row),
      html('span', { class: tag ? 'tag dim' : '' }, tag),
      html('bdi', { class: 'words' }, eventWords(row)),
    ),
  );
}

/** The text that a search matches: everything that the row shows when it is open, except its diffs. */
function searchedText(row: Row): string {
  if (row.type !== 'call' || row.state !== 'shown') return eventWords(row);
  const { tool, arguments: given, findings, files, sentTo } = row.details ?? {};
  const { sources, changes } = row.outcome?.details ?? {};
  const paths = listIn(objectIn(changes).files).map((file) => objectIn(file).path);
  const words = [`#${row.number}`, statusOfRow(row)[1], marksOn(row), excerptOf(row)];
  const values = [...valuesIn([tool, given, findings, files, sentTo, sources, paths, words])];
  return values.filter((value) => typeof value === 'string').join('\n');
}

export function timelineCard(steps: Row[]): HTMLElement {
  // A page that leaves out the whole conversation says so once, in its banner.
  const hasConversation = steps.some(({ type, state }) => type === 'prompt' && state === 'shown');
  const rows = steps.filter(({ type }) => hasConversation || type !== 'prompt');
  const [count, list] = [html('p', { class: 'hint', 'aria-live': 'polite' }), html('div')];
  const callsIn = (some: Row[]): Row[] => some.filter(({ type }) => type === 'call');
  const hidden = callsIn(rows).filter(({ state }) => state !== 'shown').length;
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
    const share = `${withCommas(callsIn(matching).length)} of ${counted(callsIn(rows).length, 'call')}`;
    fill(count, `${share}, oldest first, in ${localZone()} time. Open one for its arguments and result.`);
    const days = matching.map(({ time }) => localTime(time).slice(0, -9));
    const isLong = distinct(days).length > 1;
    function draw(row: Row, i: number): HTMLElement {
      const item = rowView(row);
      if (isLong && days[i] && (i % PAGE_ROWS === 0 || days[i] !== days[i - 1])) item.prepend(html('h3', {}, days[i]));
      return item;
    }
    const unsearched = `Not searched: ${counted(hidden, 'call')} whose details are not on this page.`;
    const note = hidden > 0 && matching.length < rows.length && html('p', { class: 'notice' }, unsearched);
    fill(list, note, pagedList(matching, 'calls', draw, PAGE_ROWS));
  });
  return card('Timeline', html('div', { class: 'timeline' }, bar, count, list));
}
