// Controls that filter a list. Their values are remembered, since the list is drawn again whenever the verdict changes.
import { TIME_EXAMPLES, typedTime } from '../shared/typed-time.ts';
import { fill, html } from './dom.ts';

export interface Filter<Row> {
  field: HTMLElement;
  /** The test that the control stands for now. */
  test(): (row: Row) => boolean;
}

const chosen = new Map<string, string>();

/** Call this for a new document, whose rows an old filter would hide. */
export const forgetFilters = (): void => chosen.clear();

function field(label: string, control: HTMLInputElement | HTMLSelectElement, ...more: HTMLElement[]): HTMLElement {
  control.id = `filter-${label}`;
  const earlier = chosen.get(label);
  if (earlier !== undefined) control.value = earlier;
  control.addEventListener('input', () => chosen.set(label, control.value));
  return html('div', {}, html('label', { class: 'label', for: control.id }, label), control, ...more);
}

const MAX_CHOICES = 50;

export function choiceFilter<Row>(label: string, rows: Row[], valuesOf: (row: Row) => string[]): Filter<Row> {
  const values = [...new Set(rows.flatMap(valuesOf))].filter(Boolean).sort().slice(0, MAX_CHOICES);
  const select = html('select', {}, ...['All', ...values].map((value) => html('option', {}, value)));
  function test(): (row: Row) => boolean {
    const value = values[select.selectedIndex - 1];
    return (row) => value === undefined || valuesOf(row).includes(value);
  }
  return { field: field(label, select), test };
}

const folded = (text: string): string => text.normalize().toLowerCase();

export function searchFilter<Row>(placeholder: string, textOf: (row: Row) => string): Filter<Row> {
  const input = html('input', { type: 'search', placeholder, autocomplete: 'off', spellcheck: 'false' });
  function test(): (row: Row) => boolean {
    const wanted = folded(input.value.trim());
    return (row) => !wanted || folded(textOf(row)).includes(wanted);
  }
  return { field: field('Search', input), test };
}

export function timeFilter(edge: 'start' | 'end'): Filter<{ time?: number | undefined }> {
  const [label, placeholder] = edge === 'start' ? ['From', 'e.g. 2pm'] : ['Until', 'e.g. today'];
  const input = html('input', { type: 'search', placeholder, autocomplete: 'off' });
  const hint = html('p', { class: 'hint', 'aria-live': 'polite' });
  function test(): (row: { time?: number | undefined }) => boolean {
    const typed = input.value.trim();
    const bound = typedTime(typed, Date.now(), edge);
    const unread = typed !== '' && bound === undefined;
    input.setAttribute('aria-invalid', String(unread));
    fill(hint, unread && `Not applied. Try ${TIME_EXAMPLES}.`);
    if (bound === undefined) return () => true;
    return ({ time = Number.NaN }) => (edge === 'start' ? time >= bound : time <= bound);
  }
  return { field: field(label, input, hint), test };
}

/** Calls `show` with the rows that pass, now and after each change. */
export function filterBar<Row>(rows: Row[], filters: Filter<Row>[], show: (matching: Row[]) => void): HTMLElement {
  const attributes = { class: 'filters', role: 'group', 'aria-label': 'Filters' };
  const bar = html('div', attributes, ...filters.map(({ field }) => field));
  function refresh(): void {
    const tests = filters.map(({ test }) => test());
    show(rows.filter((row) => tests.every((passes) => passes(row))));
  }
  bar.addEventListener('input', refresh);
  refresh();
  return bar;
}
