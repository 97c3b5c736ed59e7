// A chain of evidence or a ledger: its links up to the first broken one, and a list that can be filtered.
import { summarise } from '../../shared/formats/registry.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../shared/json.ts';
import { counted } from '../../shared/text.ts';
import { isoToMs } from '../../shared/time.ts';
import { type Child, card, figure, fill, foldedJson, html, pagedList } from '../dom.ts';
import type { Finding } from '../inspect.ts';

interface Row {
  number: number;
  /** In milliseconds, by the signer's clock. */
  time?: number;
  kind: string;
  verdict: string;
  byOwner?: boolean;
  record: JsonObject;
}

interface ChainPicture {
  of: 'entry' | 'record';
  /** Those that passed. Nothing is shown of the first bad one, or of any after it. */
  rows: Row[];
  last: number;
  firstBad?: number;
}

const [GOOD_LINKS, UNCHECKED_LINKS] = [12, 3];
const MAX_CHOICES = 50;

const NOUNS = { entry: ['entry', 'entries'], record: ['record', 'records'] } as const;

const isDenial = ({ verdict }: Row): boolean => verdict === 'denied' || verdict === 'block';

/** A time beyond the calendar has no JSON form. */
const timeOf = ({ time }: Row): string =>
  new Date(time ?? Number.NaN).toJSON()?.replace('T', ' ').replace(/\..*/, ' UTC') ?? '';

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
    caption = `The first broken link is ${one} ${figure(firstBad)}. Nothing from there on is shown.`;
  }
  return html(
    'figure',
    {},
    html('div', { class: 'links', 'aria-hidden': 'true' }, ...drawn),
    html('figcaption', {}, caption),
  );
}

function rowView(row: Row): HTMLElement {
  const what = [summarise(row.record), row.byOwner && 'by the owner'].filter(Boolean).join('; ');
  const summary = html(
    'summary',
    {},
    html('span', { class: 'seq' }, `#${row.number}`),
    html('span', { class: 'time' }, timeOf(row)),
    html('bdi', { class: 'kind' }, row.kind),
    html('bdi', { class: isDenial(row) ? 'tag denial' : 'tag' }, row.verdict),
    html('bdi', { class: 'what' }, what),
  );
  return html('li', { class: 'entry' }, foldedJson(summary, row.record));
}

interface Filter {
  field: HTMLElement;
  admits(row: Row): boolean;
}

const field = (id: string, label: string, control: HTMLElement): HTMLElement =>
  html('div', {}, html('label', { class: 'label', for: id }, label), Object.assign(control, { id }));

function choice(name: 'kind' | 'verdict', label: string, rows: Row[]): Filter {
  const values = [...new Set(rows.map((row) => row[name]))].sort().slice(0, MAX_CHOICES);
  const select = html('select', {}, ...['All', ...values].map((value) => html('option', {}, value)));
  const admits = (row: Row): boolean => select.selectedIndex === 0 || row[name] === values[select.selectedIndex - 1];
  return { field: field(`filter-${name}`, label, select), admits };
}

/** `within` is given how long after the chosen minute began a row was signed. */
function bound(name: string, within: (ms: number) => boolean): Filter {
  const input = html('input', { type: 'datetime-local', max: '9999-12-31T23:59' });
  const admits = ({ time = Number.NaN }: Row): boolean => !input.value || within(time - Number(isoToMs(input.value)));
  return { field: field(`filter-${name}`, `${name} (UTC)`, input), admits };
}

function filteredList({ of, rows }: ChainPicture): HTMLElement {
  const filters = [
    choice('kind', of === 'entry' ? 'Kind' : 'Channel', rows),
    choice('verdict', 'Verdict', rows),
    bound('From', (ms) => ms >= 0),
    bound('Until', (ms) => ms < 60_000),
  ];
  const [one, many] = NOUNS[of];
  const [count, list] = [html('p', { class: 'hint', 'aria-live': 'polite' }), html('div')];
  function refresh(): void {
    const matching = rows.filter((row) => filters.every(({ admits }) => admits(row))).reverse();
    fill(
      count,
      `${figure(matching.length)} of ${counted(rows.length, one, many)}, newest first. Open one to see what was signed.`,
    );
    fill(list, pagedList(matching, many, rowView));
  }
  const controls = html(
    'div',
    { class: 'filters', role: 'group', 'aria-label': 'Filters' },
    ...filters.map(({ field }) => field),
  );
  controls.addEventListener('input', refresh);
  refresh();
  return html('div', {}, controls, count, list);
}

function chainView(picture: ChainPicture): HTMLElement {
  const { of, rows, firstBad } = picture;
  const title = of === 'entry' ? 'The ledger' : 'The chain';
  if (firstBad === undefined && rows.length === 0) return card(title, html('p', {}, 'There are no entries to show.'));
  return card(title, links(picture), rows.length > 0 && filteredList(picture));
}

function entryRow(entry: unknown): Row {
  const { seq, at, kind, by, record: value } = objectIn(entry);
  const record = objectIn(value);
  const verdict = textIn(record.verdict) || 'signed';
  return { number: Number(seq), time: isoToMs(at), kind: textIn(kind), verdict, byOwner: by === 'owner', record };
}

function evidenceRow(value: unknown, index: number): Row {
  const record = objectIn(value);
  const { issued_at: issued, channel, verdict } = record;
  const time = typeof issued === 'number' ? issued * 1000 : isoToMs(issued);
  return { number: index + 1, time, kind: textIn(channel) || 'evidence', verdict: textIn(verdict), record };
}

export function ledgerView({ entries }: JsonObject, { verdict, goodStart }: Finding): HTMLElement {
  const rows = (goodStart ?? listIn(entries)).map(entryRow);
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
