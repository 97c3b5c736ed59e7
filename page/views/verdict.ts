// A verdict in full: its banner, what was signed, what that proves, and the kind's own picture.

import { labelOf } from '../../shared/formats/labels.ts';
import { FORMATS } from '../../shared/formats/registry.ts';
import type { DocumentVerdict } from '../../shared/formats/verify.ts';
import { isObject, type JsonObject, objectIn, without } from '../../shared/json.ts';
import { type Child, card, foldedJson, html, jsonBlock } from '../dom.ts';
import type { Finding } from '../inspect.ts';
import { bannerOf, uncheckedBanner } from '../wording.ts';
import { bannerView, type Frame, spokenOf } from './banner.ts';
import { LEADING, picturesOf } from './registry.ts';
import { sessionTitle } from './session/index.ts';

export interface Shown {
  /** What a screen reader announces. */
  spoken: string;
  view?: HTMLElement;
  /** For the browser's tab. */
  title?: string | undefined;
}

/** Only a Latin letter is made a capital, so that κ stays as it is. */
const titleOf = (name: string): string => labelOf(name).replace(/^[a-z]/, (first) => first.toUpperCase());

/** The members that a verdict of any kind can have, which the banner and the cards above the details show. */
const COMMON = [
  'kind',
  'ok',
  'standing',
  'signer',
  'pinned',
  'identity',
  'witnessed',
  'summary',
  'says',
  'notices',
  'proves',
  'unsigned',
  'payload',
];

const ANY_SIGNATURE =
  "Every time in it is by the signer's own clock, and no signature shows what software or policy the signer ran.";

function signedCard({ summary, says = [], payload }: DocumentVerdict): Child {
  if (payload === undefined) return undefined;
  const lines = [summary, ...says].filter(Boolean).map((line) => html('li', {}, html('bdi', {}, line)));
  return card(
    'What was signed',
    html('ul', { class: 'rows' }, ...lines),
    foldedJson(html('summary', { class: 'payload' }, 'Show the payload: the signed content, as JSON'), payload),
  );
}

function provesCard({ kind, signer }: DocumentVerdict): Child {
  const format = FORMATS.find((known) => known.kind === kind);
  if (!format) return undefined;
  const part = (title: string, text: string): HTMLElement =>
    html('div', {}, html('h2', {}, title), html('p', {}, text));
  return html(
    'section',
    { class: 'card proves' },
    part('What it proves', format.shows),
    part('What it does not', signer ? `${format.doesNotShow} ${ANY_SIGNATURE}` : format.doesNotShow),
  );
}

function valueView(value: unknown, depth: number): Child {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'object') return html(/^\S{24,}$/.test(String(value)) ? 'code' : 'bdi', {}, String(value));
  if (isObject(value) && depth < 2 && Object.keys(value).length <= 8) return factList(value, depth + 1);
  const isShort = JSON.stringify(value).length <= 200;
  return isShort ? jsonBlock(value) : foldedJson(html('summary', {}, 'Show as JSON'), value);
}

function factList(facts: JsonObject, depth = 0): HTMLElement {
  const rows = Object.entries(facts)
    .filter(([, value]) => value != null)
    .map(([name, value]) => html('div', {}, html('dt', {}, titleOf(name)), html('dd', {}, valueView(value, depth))));
  return html('dl', {}, ...rows);
}

/** Whatever else the verdict says, so that a kind with no picture is still shown in full. */
function factsCard(verdict: DocumentVerdict): Child {
  const own = (part: object): JsonObject => without({ ...part }, ...COMMON, 'did', ...(LEADING[verdict.kind] ?? []));
  const list = factList({ ...own(verdict), proof: verdict.proof && own(verdict.proof) });
  return list.hasChildNodes() && card('Details', list);
}

export function findingView(finding: Finding, frame: Frame): Shown {
  const [{ verdict }, banner] = [finding, bannerOf(finding)];
  if (banner.standing === 'unchecked') return { spoken: spokenOf(banner, frame), view: bannerView(banner, frame) };
  const [pictures, leads] = [picturesOf(finding), verdict.kind in LEADING];
  const isSession = verdict.ok && verdict.kind === 'session-report';
  const view = html(
    'div',
    { class: isSession ? 'stack of-session' : 'stack' },
    bannerView(banner, frame),
    ...(leads ? pictures : []),
    signedCard(verdict),
    verdict.ok && provesCard(verdict),
    ...(leads ? [] : pictures),
    verdict.ok && factsCard(verdict),
  );
  return {
    spoken: spokenOf(banner, frame),
    view,
    title: isSession ? sessionTitle(objectIn(verdict.payload)) : undefined,
  };
}

export function problemView(problem: string, frame: Frame): Shown {
  const banner = uncheckedBanner(problem);
  return { spoken: spokenOf(banner, frame), view: bannerView(banner, frame) };
}
