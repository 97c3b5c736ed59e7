// The last act: a walk is signed, and a forged one is refused.
import path from 'node:path';
import { digestOf } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { type StampedKey, stamp } from '../../shared/formats/city/key.ts';
import type { KeyRecord } from '../../shared/formats/city/record.ts';
import type { Walk } from '../../shared/formats/city/walk.ts';
import { counted, quoted } from '../../shared/text.ts';
import { keepSigil } from './files.ts';
import { ask, expect, type Narrator, type Owner, outcomeOnly, refusal, sovereign } from './owner.ts';

const WALK_NAME = 'demo walk';
const WALK_LENGTH = 3;
const MADE_UP_PAGE = 'i-agree-to-pay';

interface Page {
  site: string;
  slug: string;
}

interface Evolved {
  key: StampedKey;
  walk: Walk;
}

export interface Walked extends Evolved {
  pages: Page[];
}

export async function search({ mage }: Owner, query: string, limit: number): Promise<Page[]> {
  const { steps } = await ask<{ steps: Page[] }>(mage, 'guide_search', { query, limit });
  if (steps.length > 0) return steps.map(({ site, slug }) => ({ site, slug }));
  throw new CodedError('no_match', `No page matches ${quoted(query)}. Give other words with --query.`);
}

export async function walkPages(owner: Owner, tell: Narrator, query: string): Promise<Walked> {
  const pages = await search(owner, query, WALK_LENGTH);
  for (const page of pages) await ask(owner.mage, 'guide_page', page);
  const { key, walk } = await ask<Evolved>(owner.mage, 'key_evolve', { walk: pages, name: WALK_NAME });
  const slugs = pages.map(({ slug }) => slug).join(', ');
  tell.step(
    'Agent',
    `Searches for ${quoted(query)} through the Mage, and reads ${counted(pages.length, 'page')}: ${slugs}. Such a list of pages is called a walk.`,
  );
  return { key, walk, pages };
}

/** Returns the path of the picture that carries the signed walk. */
export async function signWalk(owner: Owner, tell: Narrator, { key, pages }: Walked, folder: string): Promise<string> {
  const { swordsman, did } = owner;
  const request = { walk: pages, name: WALK_NAME, kappa: key.kappa };
  const { vta } = await ask<{ vta: KeyRecord }>(swordsman, 'key_sign', request);
  expect(vta.kappa === key.kappa, 'both servers would derive the same key');
  const { png } = await swordsman.call('sigil_seal', { size: 1024 });
  expect(png, 'sigil_seal would return an image');
  const file = keepSigil(png, folder);
  tell.step('Swordsman', 'Finds each page in its own copy, signs the walk, and saves it in a picture.');

  tell.command(...outcomeOnly(await sovereign(owner, folder, 'verify', path.basename(file), '--signer', did)));
  return file;
}

/** The forgery's hashes are all correct, so only a check against the real pages can catch it. */
export async function forgeWalk(owner: Owner, tell: Narrator, signed: Walked): Promise<void> {
  const { mage, swordsman } = owner;
  const { key, walk } = await ask<Evolved>(mage, 'key_evolve', { key: signed.key, walk: signed.pages });
  const steps = walk.steps.map((step, i) => (i === 0 ? { ...step, slug: MADE_UP_PAGE } : step));
  const forged = stamp({ ...key, walks: [signed.walk, { ...walk, steps, digest: digestOf(steps) }] });
  tell.step('Agent', `Asks it to sign a forged walk, with a page called ${quoted(MADE_UP_PAGE)}.`);
  await refusal(swordsman, 'key_sign', { key: forged }, 'unbaked_step');
  const head = await ask<{ key: StampedKey }>(swordsman, 'key_head');
  expect(head.key.kappa === signed.key.kappa, 'the forgery would change nothing');
  tell.step('Swordsman', 'Refuses, because it has no such page.', 'unbaked_step');

  tell.command(...outcomeOnly(await sovereign(owner, owner.home, 'verify')));
}
