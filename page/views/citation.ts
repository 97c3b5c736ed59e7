// An answer beside its quotes. Addresses are shown as text: a signer can sign any link.
import { placeOf } from '../../shared/formats/citation.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../shared/json.ts';
import { counted } from '../../shared/text.ts';
import { type Child, html } from '../dom.ts';

/** Line breaks and tabs are kept, and a long line comes in pieces, so that none of it is clipped. */
function lines(value: unknown): Child[] {
  const pieces = textIn(value).match(/\r?\n|[^\r\n\t]{1,900}|[\r\t]/gu) ?? [];
  return pieces.map((piece) => (/[\n\t]$/.test(piece) ? document.createTextNode(piece.slice(-1)) : piece));
}

function quoteView(quote: JsonObject): HTMLElement {
  const words = [...lines(quote.before), html('mark', {}, ...lines(quote.quote)), ...lines(quote.after)];
  return html(
    'figure',
    { class: 'quote' },
    html('blockquote', { dir: 'auto' }, ...words),
    html('figcaption', {}, html('bdi', {}, placeOf(quote))),
  );
}

export function citationView({ question, answer, quotes }: JsonObject): HTMLElement {
  const listed = listIn(quotes).map(objectIn);
  const answered = html(
    'div',
    {},
    html('h2', {}, 'The answer'),
    html('span', { class: 'tag denial' }, "The agent's own words: not checked"),
    question !== undefined && html('p', { class: 'question', dir: 'auto' }, ...lines(question)),
    html('p', { class: 'answer', dir: 'auto' }, ...lines(answer)),
  );
  const cited = html(
    'div',
    {},
    html('h2', {}, `It cites ${counted(listed.length, 'quote')}`),
    html('span', { class: 'tag' }, 'Found in the pages by the signer'),
    ...listed.map(quoteView),
  );
  return html('section', { class: 'card pair citation' }, answered, cited);
}
