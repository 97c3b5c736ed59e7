// The verdict, who signed, and what that proves. Each standing has its own words, mark and colour.

import type { DocumentVerdict } from '../../shared/formats/verify.ts';
import { isObject, type JsonObject, without } from '../../shared/json.ts';
import { type Child, card, html, jsonBlock, svg } from '../dom.ts';
import type { Finding } from '../inspect.ts';
import type { Picture } from '../pictures.ts';
import { chainView } from './chain.ts';
import { scoreView } from './score.ts';
import { treeView } from './tree.ts';
import { walkView } from './walk.ts';

export interface Shown {
  /** What a screen reader announces. */
  spoken: string;
  view?: HTMLElement;
}

const MARKS = {
  pinned: 'M-5 0.5-1.5 4 5.5-3.5',
  unpinned: 'M-3-3a3 3 0 1 1 4.5 2.6C0.5 0.2 0 0.8 0 2M0 5.5v0.1',
  unsigned: 'M-5 0h10',
  failed: 'M-4-4 4 4M4-4-4 4',
  unchecked: 'M0-5.5v7M0 5.5v0.1',
};
type Standing = keyof typeof MARKS;

const LABELS = new Map(
  Object.entries({
    kappa: "κ, the key's hash",
    seq: 'Number',
    hashesOk: 'Hashes hold',
    signatureOk: 'Signature holds',
    at: 'Signed at',
    vScore: 'Score',
    keyChecked: 'Came with its key',
    omitted: 'Older entries left out',
    checkpointed: 'Ends at a checkpoint',
    sinceSize: 'Earlier size',
    sinceRoot: 'Earlier root',
    proof: 'Ledger proof',
  }),
);

/** `recomputedHash` and `evidence-chain` as words. */
const wordsOf = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[-_]/g, ' ').toLowerCase();

const labelOf = (name: string): string =>
  LABELS.get(name) ?? wordsOf(name).replace(/^./, (first) => first.toUpperCase());

function standingOf({ ok, signer, pinned }: DocumentVerdict): Standing {
  if (!ok) return 'failed';
  if (!signer) return 'unsigned';
  return pinned ? 'pinned' : 'unpinned';
}

function wordingOf(verdict: DocumentVerdict): [headline: string, detail: string] {
  const kind = wordsOf(verdict.kind);
  switch (standingOf(verdict)) {
    case 'pinned':
      return [
        'Verified',
        `The key that you pinned signed this ${kind}. Go by what is shown here, as a file can hold unsigned parts too.`,
      ];
    case 'unpinned':
      return [
        'Signer not confirmed',
        `This ${kind} agrees with the key named inside it, but anyone can make a key. Pin the signer that you expect.`,
      ];
    case 'unsigned':
      return ['Unsigned', `The hashes of this ${kind} hold, but anyone could have made it.`];
    default:
      return ['Does not verify', verdict.why ?? ''];
  }
}

function banner(standing: Standing, headline: string, detail: string, ...more: Child[]): HTMLElement {
  const mark = svg(
    'svg',
    { viewBox: '-12 -12 24 24', 'aria-hidden': 'true' },
    svg('circle', { r: 11 }),
    svg('path', { d: MARKS[standing] }),
  );
  const words = html('div', {}, html('h2', {}, headline), html('p', {}, detail), ...more);
  return html('section', { class: 'verdict', 'data-standing': standing }, mark, words);
}

function signerLine({ ok, signer, pinned }: DocumentVerdict): Child {
  if (!signer) return undefined;
  const source = pinned ? 'Signer, pinned by you' : 'Signer, not pinned';
  return html(
    'p',
    { class: 'signer' },
    html('span', { class: 'label' }, ok ? source : 'It claims to be from'),
    html('code', {}, signer),
  );
}

/** The verifiers give what is shown first, and then what is not. */
function provesCard({ proves = '', signer, proof }: DocumentVerdict): HTMLElement {
  const [shown = '', ...limits] = proves.split(/(?<=\.) (?=[A-Z])/);
  const part = (title: string, ...sentences: (string | false | null | undefined)[]): HTMLElement =>
    html('div', {}, html('h2', {}, title), html('p', {}, sentences.filter(Boolean).join(' ')));
  const always =
    "Every time is by the signer's own clock, and no signature shows what software or policy the signer ran.";
  return html(
    'section',
    { class: 'card proves' },
    part('What it proves', shown, proof && "The proof that you gave holds, and ties it to the signer's ledger."),
    part('What it does not', ...limits, signer && always),
  );
}

function valueView(value: unknown, depth: number): Child {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'object') return html(/^\S{24,}$/.test(String(value)) ? 'code' : 'bdi', {}, String(value));
  if (isObject(value) && depth < 2 && Object.keys(value).length <= 8) return factList(value, depth + 1);
  const isShort = JSON.stringify(value).length <= 200;
  return isShort ? jsonBlock(value) : html('details', {}, html('summary', {}, 'Show as JSON'), jsonBlock(value));
}

function factList(facts: JsonObject, depth = 0): HTMLElement {
  const rows = Object.entries(facts)
    .filter(([, value]) => value != null)
    .map(([name, value]) => html('div', {}, html('dt', {}, labelOf(name)), html('dd', {}, valueView(value, depth))));
  return html('dl', {}, ...rows);
}

/** Whatever else the verdict says, so that a kind with no picture is still shown in full. */
function factsCard(verdict: DocumentVerdict): Child {
  const own = (part: object): JsonObject => without({ ...part }, 'ok', 'signer', 'pinned');
  const facts = {
    ...without(own(verdict), 'kind', 'did', 'proves', 'standing', 'notices'),
    proof: verdict.proof && own(verdict.proof),
  };
  const list = factList(facts);
  return list.hasChildNodes() && card('Details', list);
}

function pictureView(picture: Picture): HTMLElement {
  switch (picture.type) {
    case 'walk':
      return walkView(picture);
    case 'score':
      return scoreView(picture);
    case 'chain':
      return chainView(picture);
    case 'tree':
      return treeView(picture);
  }
}

/** A broken chain still shows its good start, and the verdict above it does not say whose that is. */
function partlyGood({ verdict: { ok, pinned }, pictures }: Finding): string[] {
  if (ok || !pictures.some((picture) => picture.type === 'chain' && picture.rows.length > 0)) return [];
  return [
    `What is listed below was signed by ${pinned ? 'the key that you pinned' : 'that key, which you have not pinned'}.`,
  ];
}

export function findingView(finding: Finding): Shown {
  const { verdict, pictures } = finding;
  const cautions = [...finding.cautions, ...partlyGood(finding)];
  const [standing, [headline, detail]] = [standingOf(verdict), wordingOf(verdict)];
  const view = html(
    'div',
    { class: 'stack' },
    banner(standing, headline, detail, signerLine(verdict)),
    ...cautions.map((caution) => html('p', { class: 'notice' }, caution)),
    verdict.ok && provesCard(verdict),
    ...pictures.map(pictureView),
    verdict.ok && factsCard(verdict),
  );
  return { spoken: [`${headline}.`, detail, ...cautions].join(' '), view };
}

export function problemView(problem: string): Shown {
  return { spoken: `Not checked. ${problem}`, view: banner('unchecked', 'Not checked', problem) };
}
