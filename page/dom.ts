// All text enters the page through these functions, as text nodes, with any character that could hide or reorder it
// made visible.
import { printable, withCommas } from '../shared/text.ts';

export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number>;

/** Laying out megabytes of text would freeze the page. */
const MAX_TEXT = 2000;
const MAX_BLOCK = 20_000;
const PAGE_ROWS = 25;

/** Zero-width characters, and the tags in which text can be smuggled. Joiners stay, as scripts and emoji need them. */
const INVISIBLE = /[\u00ad\u200b\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]/gu;

export const visible = (text: string): string =>
  printable(text).replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

const clipped = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most)}… (${withCommas(text.length - most)} more characters)` : text;

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren();
  for (const child of children)
    if (child) element.append(typeof child === 'string' ? visible(clipped(child, MAX_TEXT)) : child);
  return element;
}

function made<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return fill(element, ...children);
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return made(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return made(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export const byId = <E extends HTMLElement>(id: string): E => document.getElementById(id) as E;

export function button(label: Child, onClick: () => void, attributes: Attributes = {}): HTMLElement {
  const element = html('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', onClick);
  return element;
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return html('section', { class: 'card' }, html('h2', {}, title), ...children);
}

/** Text that keeps its lines and tabs. */
export function textBlock(text: string): HTMLElement {
  const block = html('pre');
  block.textContent = clipped(text, MAX_BLOCK).replace(/[^\n\t]+/g, visible);
  return block;
}

export const jsonBlock = (value: unknown): HTMLElement => textBlock(JSON.stringify(value, null, 2));

/** A `<details>` element whose content is built only when it is first opened. */
export function folded(summary: HTMLElement, inside: () => HTMLElement): HTMLElement {
  const details = html('details', {}, summary);
  details.addEventListener('toggle', () => details.append(inside()), { once: true });
  return details;
}

export const foldedJson = (summary: HTMLElement, value: unknown): HTMLElement =>
  folded(summary, () => jsonBlock(value));

/**
 * Tells each paged list to show all of its rows for printing. Lists do not listen on the window themselves, since that
 * would keep removed ones in memory.
 */
export function printWholeLists(): void {
  for (const name of ['beforeprint', 'afterprint']) {
    addEventListener(name, () => {
      for (const list of document.querySelectorAll('.rows, .some, .changes')) list.dispatchEvent(new Event(name));
    });
  }
}

/** The first few items of a list, and a button for the rest. Printing shows them all. */
export function someOf<Item>(items: Item[], most: number, draw: (item: Item) => HTMLElement, style = ''): HTMLElement {
  const list = html('ul', { class: `some ${style}` }, ...items.slice(0, most).map(draw));
  if (items.length <= most) return list;
  function showAll(): void {
    if (!more.isConnected) return;
    more.remove();
    for (const item of items.slice(most)) list.append(draw(item));
  }
  const more = html('li', {}, button(`Show ${withCommas(items.length - most)} more`, showAll, { class: 'link-like' }));
  list.addEventListener('beforeprint', showAll);
  list.append(more);
  return list;
}

/** A row of a description list, or nothing if there is no value. */
export function fact(name: string, value: Child): Child {
  return value && html('div', {}, html('dt', {}, name), html('dd', {}, value));
}

/** A list that draws one page of its items at a time. */
export function pagedList<Item>(
  items: Item[],
  label: string,
  draw: (item: Item, index: number) => HTMLElement,
  perPage = PAGE_ROWS,
): HTMLElement {
  const list = html('ul', { class: 'rows', 'aria-label': label });
  const place = html('span', { 'aria-live': 'polite' });
  const back = html('button', { type: 'button' }, 'Previous');
  const on = html('button', { type: 'button' }, 'Next');
  let start = 0;
  function turnTo(first: number): void {
    if (first < 0 || first >= items.length) return;
    start = first;
    const end = Math.min(start + perPage, items.length);
    fill(list, ...items.slice(start, end).map((item, i) => draw(item, start + i)));
    fill(place, `${withCommas(start + 1)} to ${withCommas(end)} of ${withCommas(items.length)}`);
    // `aria-disabled` is used because a button that is really disabled would lose the keyboard's focus.
    back.setAttribute('aria-disabled', String(start === 0));
    on.setAttribute('aria-disabled', String(end === items.length));
  }
  back.addEventListener('click', () => turnTo(start - perPage));
  on.addEventListener('click', () => turnTo(start + perPage));
  turnTo(0);
  if (items.length > perPage) {
    list.addEventListener('beforeprint', () => {
      list.replaceChildren();
      for (const [i, item] of items.entries()) list.append(draw(item, i));
    });
    list.addEventListener('afterprint', () => turnTo(start));
  }
  const pager = html('div', { class: 'pager', role: 'group', 'aria-label': `Pages of ${label}` }, back, place, on);
  return html('div', {}, items.length > perPage && pager, list);
}
