// The score card. A score's three parts are not in the signed receipt, so they are not here.
import { canonText } from '../../shared/formats/delta/canon.ts';
import { findingCounts, findingIn, findingLabel, numbersDisagree } from '../../shared/formats/delta/finding.ts';
import { sourcesIn } from '../../shared/formats/delta/receipts.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../shared/json.ts';
import { html, pagedList, svg } from '../dom.ts';
import type { Finding } from '../inspect.ts';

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
  const meaning =
    'It rates how complete, alike and recent the sources are. It is not the chance that the claim is true.';
  return html('figure', { class: 'dial' }, picture, html('figcaption', { class: 'hint' }, meaning));
}

const scoreOf = ({ verdict }: Finding): number | undefined =>
  typeof verdict.vScore === 'number' ? verdict.vScore : undefined;

/** What the sources say about the claim. It comes first, because a high score is easily mistaken for support. */
function findingView(signed: unknown): HTMLElement {
  const found = findingIn(signed);
  const disagreement = numbersDisagree(signed) && "The sources' numbers disagree with each other";
  const unknown = 'This receipt does not say whether the sources support the claim.';
  const isGood = found?.verdict === 'supported' && !disagreement;
  return html(
    'div',
    { class: `finding ${found?.verdict === 'contradicted' ? 'against' : isGood ? 'for' : ''}` },
    html('h2', {}, found ? findingLabel(found) : disagreement || 'No finding'),
    html('p', {}, found ? `${findingCounts(found)}.` : unknown, found && disagreement && ` ${disagreement}.`),
  );
}

function scoreCard(finding: Finding, signed: unknown, claim: string, ...more: HTMLElement[]): HTMLElement {
  const words = html('div', {}, html('blockquote', { dir: 'auto' }, claim), ...more);
  return html(
    'section',
    { class: 'card' },
    findingView(signed),
    html('div', { class: 'score' }, words, dial(scoreOf(finding))),
  );
}

export function canonView(receipt: JsonObject, finding: Finding): HTMLElement {
  return scoreCard(finding, receipt.drift_receipt, canonText(receipt) || textIn(receipt.claim_id));
}

export function networkView({ claim, narrative, payload }: JsonObject, finding: Finding): HTMLElement {
  const sources = sourcesIn(payload);
  const measurements = listIn(objectIn(payload).measurements).map(objectIn);
  const measured = pagedList(measurements, 'measurements', ({ type, verdict, explanation }) =>
    html(
      'li',
      { class: 'measurement' },
      html('bdi', {}, textIn(type)),
      html('bdi', { class: 'tag plain' }, textIn(verdict)),
      html('small', {}, textIn(explanation)),
    ),
  );
  const cited = pagedList(sources, 'sources', ({ title, address }) =>
    html('li', {}, html('bdi', {}, title), html('small', {}, address || 'Its address was not signed.')),
  );
  const lists = html(
    'div',
    { class: 'pair' },
    measurements.length > 0 && html('div', {}, html('h3', {}, 'Measurements'), measured),
    sources.length > 0 && html('div', {}, html('h3', {}, 'Sources kept'), cited),
  );
  return scoreCard(
    finding,
    payload,
    textIn(objectIn(claim).text),
    html('p', { class: 'hint' }, textIn(narrative)),
    lists,
  );
}
