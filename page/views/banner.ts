// The verdict at a glance. It always names the document that it is about.
import { type Child, html, svg } from '../dom.ts';
import type { Banner, KeyLine } from '../wording.ts';
import { localTime, localZone } from './call.ts';

/** What the page knows beside the finding. */
export interface Frame {
  /** The name of the document on show. */
  name?: string | undefined;
  /** A notice that the document or the pin has just been replaced. */
  change?: string | undefined;
  /** Buttons for dealing with a file that could not be used. */
  actions?: HTMLElement[];
}

const MARKS: Record<Banner['standing'] | 'stopped' | 'record', string> = {
  verified: 'M-5 0.5-1.5 4 5.5-3.5',
  partial: 'M-5 0h0.1M0 0h0.1M5 0h0.1',
  unpinned: 'M-3-3a3 3 0 1 1 4.5 2.6C0.5 0.2 0 0.8 0 2M0 5.5v0.1',
  unsigned: 'M-5 0h10',
  failed: 'M-4-4 4 4M4-4-4 4',
  unchecked: 'M0-5.5v7M0 5.5v0.1',
  stopped: 'M-6 0h12M-6 0.8h12M-6-0.8h12',
  record: 'M-4.5-4h9M-4.5 0h9M-4.5 4h5',
};

const asSentence = (headline: string): string => headline.replace(/[^…]$/, '$&.');

/** What a screen reader announces. */
export function spokenOf({ lead, headline, detail, remarks = [] }: Banner, { change }: Frame): string {
  const first = lead ? [asSentence(lead.headline), ...lead.lines] : [];
  return [...first, asSentence(headline), detail, change, ...remarks].filter(Boolean).join(' ');
}

function keyLine({ label, did, marked = [] }: KeyLine): HTMLElement {
  const letters =
    marked.length > 0 ? [...did].map((one, i) => (marked.includes(i) ? html('mark', {}, one) : one)) : [did];
  return html('p', { class: 'signer' }, html('span', { class: 'label' }, label), html('code', {}, ...letters));
}

function opening({ lead, headline, detail }: Banner): Child[] {
  if (!lead) return [html('h2', {}, headline), html('p', {}, detail)];
  const signature = headline === 'Verified' ? 'The signature is good' : headline;
  return [
    html('h2', {}, lead.headline),
    ...lead.lines.slice(0, 6).map((line) => html('p', { dir: 'auto' }, line)),
    html('p', { class: 'signature' }, html('strong', {}, asSentence(signature)), ' ', detail),
  ];
}

export function bannerView(banner: Banner, { name, change, actions = [] }: Frame): HTMLElement {
  const { standing, tone, signedAt, remarks = [], keys = [] } = banner;
  const shape = tone && standing === 'verified' ? (tone === 'stopped' ? 'stopped' : 'record') : standing;
  const mark = svg(
    'svg',
    { viewBox: '-12 -12 24 24', 'aria-hidden': 'true' },
    svg('circle', { r: 11 }),
    svg('path', { d: MARKS[shape] }),
  );
  const date = signedAt && `signed ${localTime(signedAt)} (${localZone()}) by the signer's clock`;
  const words = html(
    'div',
    {},
    ...opening(banner),
    name && html('p', { class: 'about' }, 'Document: ', html('bdi', {}, name), date ? `, ${date}` : undefined),
    change && html('p', { class: 'notice' }, html('strong', {}, change)),
    ...remarks.map((remark) => html('p', { class: 'notice' }, remark)),
    ...keys.map(keyLine),
    actions.length > 0 && html('div', { class: 'picker' }, ...actions),
  );
  return html(
    'section',
    { class: 'verdict', 'data-standing': standing, ...(tone && { 'data-tone': tone }) },
    mark,
    words,
  );
}
