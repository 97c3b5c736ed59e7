// The score card. A score's three parts are not in the signed receipt, so they are not here.
import { card, html, pagedList, svg } from '../dom.ts';
import type { ScorePicture } from '../pictures.ts';

const DIAL = 'M-42.4 42.4A60 60 0 1 1 42.4 42.4';

function dial(score: number | undefined): HTMLElement {
  const picture = svg(
    'svg',
    {
      viewBox: '-70 -70 140 124',
      role: 'img',
      'aria-label': score === undefined ? 'No score' : `Score: ${score} of 100`,
    },
    svg('path', { class: 'track', d: DIAL }),
    !!score && svg('path', { class: 'reading', d: DIAL, pathLength: 100, 'stroke-dasharray': `${score} 200` }),
    svg('text', { class: 'number', y: 8 }, score === undefined ? '–' : String(Math.round(score * 100) / 100)),
    svg('text', { y: 28 }, score === undefined ? 'no score' : 'of 100'),
  );
  const meaning = 'It rates the sources. It is not the chance that the claim is true.';
  return html('figure', { class: 'dial' }, picture, html('figcaption', { class: 'hint' }, meaning));
}

export function scoreView({ claim, score, narrative, sources, measurements }: ScorePicture): HTMLElement {
  const measured = pagedList(measurements, 'measurements', ({ name, verdict, explanation }) =>
    html(
      'li',
      { class: 'measurement' },
      html('bdi', {}, name),
      html('bdi', { class: 'tag plain' }, verdict),
      html('small', {}, explanation),
    ),
  );
  const cited = pagedList(sources, 'sources', (source) => html('li', {}, html('bdi', {}, source)));
  const lists = html(
    'div',
    { class: 'pair' },
    measurements.length > 0 && html('div', {}, html('h3', {}, 'Measurements'), measured),
    sources.length > 0 && html('div', {}, html('h3', {}, 'Sources kept'), cited),
  );
  const words = html(
    'div',
    {},
    html('blockquote', { dir: 'auto' }, claim),
    html('p', { class: 'hint' }, narrative),
    lists,
  );
  return card('The score', html('div', { class: 'score' }, dial(score), words));
}
