// A chain of evidence or a ledger: its links up to the first broken one, and a list that can be filtered.
import { DECIDED, type Decision } from '../../shared/call.ts';
import { entryDecision, recordDecision } from '../../shared/formats/account/decision.ts';
import { stepIn } from '../../shared/formats/account/step.ts';
import { statusOf } from '../../shared/formats/account/words.ts';
import { summarise } from '../../shared/formats/registry.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../shared/json.ts';
import { counted, withCommas } from '../../shared/text.ts';
import { isoToMs } from '../../shared/time.ts';
import { type Child, card, fill, folded, foldedJson, html, jsonBlock, pagedList } from '../dom.ts';
import { choiceFilter, filterBar, timeFilter } from '../filters.ts';
import type { Finding } from '../inspect.ts';
import { findingViews, localTime, localZone } from './call.ts';

interface Row {
  number: number;
  /** In milliseconds, by the signer's clock. */
  time?: number;
  kind: string;
  /** Only a judged call has one. */
  decision: Decision | undefined;
  /** The word for its decision, or else the record's own verdict. */
  verdict: string;
  byOwner?: boolean;
  probe?: boolean;
  /** How its call ended, if a later entry says. */
  outcome?: string | undefined;
  record: JsonObject;
}

interface ChainPicture {
  of: 'entry' | 'record';
  /** The rows that were verified. The first bad one and those after it are not shown. */
  rows: Row[];
  last: number;
  firstBad?: number;
}

const [GOOD_LINKS, UNCHECKED_LINKS] = [12, 3];

const NOUNS = { entry: ['entry', 'entries'], record: ['record', 'records'] } as const;

/** The owner's answer to a request can say `denied` too, and an L1 receipt says `block`. */
const isDenial = ({ decision, verdict }: Row): boolean =>
  decision ? decision !== 'allow' : ['denied', 'block'].includes(verdict);

const verdictOf = (decision: Decision | undefined, record: JsonObject): string =>
  decision ? DECIDED[decision] : textIn(record.verdict);

function links({ of, rows, last, firstBad }: ChainPicture): HTMLElement {
  const link = (kind: string, number: number): HTMLElement => html('span', { class: `link ${kind}` }, String(number));
  const more = (): HTMLElement => html('span', { class: 'more' }, '…');
  const shown = rows.slice(-GOOD_LINKS);
  const drawn: Child[] = [(shown[0]?.number ?? firstBad ?? 1) > 1 && more()];
  for (const row of shown) drawn.push(link(isDenial(row) ? 'denial' : 'good', row.number));
  const [one, many] = NOUNS[of];
  let caption = `${counted(rows.length, one, many)} checked, and every link holds.`;
  if (firstBad !== undefined) {
    const after = Math.max(0, last - firstBad);
    drawn.push(link('broken', firstBad));
    for (let i = 1; i <= Math.min(after, UNCHECKED_LINKS); i++) drawn.push(link('unchecked', firstBad + i));
    drawn.push(after > UNCHECKED_LINKS && more());
    caption = `The first broken link is ${one} ${withCommas(firstBad)}. Nothing from there on is shown.`;
  }
  return html(
    'figure',
    {},
    html('div', { class: 'links', 'aria-hidden': 'true' }, ...drawn),
    html('figcaption', {}, caption),
  );
}

/**
 * The signed record is folded away and labelled, because CCS's format says `denied` for a call that was only asked
 * about.
 */
function signedView({ decision, record }: Row): HTMLElement {
  if (!decision) return jsonBlock(record);
  return foldedJson(html('summary', {}, "Show the signed record, which is in CCS's format and words"), record);
}

function rowView(row: Row): HTMLElement {
  const { record, decision, verdict, outcome } = row;
  const notes = [row.probe && "doctor's probe, not an agent's call", row.byOwner && 'by the owner'];
  const what = [summarise(record), ...notes].filter(Boolean).join('; ');
  const status = outcome && isDenial(row) ? statusOf({ decision, outcome })[1] : verdict;
  const summary = html(
    'summary',
    {},
    html('span', { class: 'seq' }, `#${row.number}`),
    html('span', { class: 'time' }, localTime(row.time)),
    html('bdi', { class: 'kind' }, row.kind),
    html('bdi', { class: isDenial(row) ? 'tag denial' : 'tag' }, status),
    html('bdi', { class: 'what' }, outcome && !isDenial(row) ? `${what}; ${outcome}` : what),
  );
  const inside = (): HTMLElement => html('div', {}, ...findingViews(record.findings), signedView(row));
  return html('li', { class: 'entry' }, folded(summary, inside));
}

function filteredList({ of, rows }: ChainPicture): HTMLElement {
  const filters = [
    choiceFilter(of === 'entry' ? 'Kind' : 'Channel', rows, ({ kind }) => [kind]),
    choiceFilter('Verdict', rows, ({ verdict }) => [verdict]),
    timeFilter('start'),
    timeFilter('end'),
  ];
  const [one, many] = NOUNS[of];
  const [count, list] = [html('p', { class: 'hint', 'aria-live': 'polite' }), html('div')];
  const bar = filterBar<Row>(rows, filters, (matching) => {
    const share = `${withCommas(matching.length)} of ${counted(rows.length, one, many)}`;
    fill(count, `${share}, newest first, in ${localZone()} time. Open one to see what was signed.`);
    fill(list, pagedList(matching.reverse(), many, rowView));
  });
  return html('div', {}, bar, count, list);
}

function chainView(picture: ChainPicture): HTMLElement {
  const { of, rows, firstBad } = picture;
  const title = of === 'entry' ? 'The ledger' : 'The chain';
  if (firstBad === undefined && rows.length === 0) return card(title, html('p', {}, 'There are no entries to show.'));
  return card(title, links(picture), rows.length > 0 && filteredList(picture));
}

/** The name that a call's entry and its outcome's have in common. */
function callNameIn({ record, notes }: JsonObject): string | undefined {
  const step = stepIn({ record: objectIn(record), notes: objectIn(notes) });
  return step && JSON.stringify([step.session, step.of ?? step.n]);
}

function entryRows(entries: JsonObject[]): Row[] {
  const outcomes = new Map(entries.map((entry) => [callNameIn(entry), textIn(objectIn(entry.notes).outcome)]));
  outcomes.delete(undefined);
  return entries.map((entry) => {
    const [record, notes] = [objectIn(entry.record), objectIn(entry.notes)];
    const { probe, step } = notes;
    const decision = entryDecision({ record, notes });
    return {
      number: Number(entry.seq),
      time: isoToMs(entry.at),
      kind: probe ? 'probe' : textIn(entry.kind),
      decision,
      verdict: verdictOf(decision, record) || 'signed',
      byOwner: entry.by === 'owner',
      probe: Boolean(probe),
      outcome: step ? outcomes.get(callNameIn(entry)) : undefined,
      record,
    };
  });
}

function evidenceRow(value: unknown, index: number): Row {
  const record = objectIn(value);
  const { issued_at: issued, channel } = record;
  const decision = recordDecision(record);
  const time = typeof issued === 'number' ? issued * 1000 : isoToMs(issued);
  return {
    number: index + 1,
    time,
    kind: textIn(channel) || 'evidence',
    decision,
    verdict: verdictOf(decision, record),
    record,
  };
}

export function ledgerView({ entries }: JsonObject, { verdict, goodStart }: Finding): HTMLElement {
  const rows = entryRows(goodStart ?? listIn(entries).map(objectIn));
  const last = Number(verdict.omitted) + Number(verdict.entries);
  return chainView({ of: 'entry', rows, last, firstBad: verdict.firstBad as number | undefined });
}

export function evidenceChainView({ records }: JsonObject, { verdict, goodStart }: Finding): HTMLElement {
  const rows = (goodStart ?? listIn(records)).map(evidenceRow);
  const last = Number(verdict.records);
  return chainView({ of: 'record', rows, last, firstBad: verdict.firstBad as number | undefined });
}

export function recordView(record: JsonObject): HTMLElement {
  return card('The record', pagedList([evidenceRow(record, 0)], 'record', rowView));
}
