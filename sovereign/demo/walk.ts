// The signed walk, and what becomes of a Mage that is talked into cheating.
import { digestOf } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { type StampedKey, stamp } from '../../shared/formats/city/key.ts';
import type { KeyRecord } from '../../shared/formats/city/record.ts';
import type { Walk } from '../../shared/formats/city/walk.ts';
import type { KeyRecordVerdict } from '../../shared/formats/verifiers.ts';
import { counted, quoted } from '../../shared/text.ts';
import { keepSigil } from './files.ts';
import { ask, expect, type Narrator, type Owner, refusal, short } from './owner.ts';

const WALK_NAME = 'demo walk';

interface Page {
  site: string;
  slug: string;
  title: string;
}

interface Evolved {
  key: StampedKey;
  walk: Walk;
}

export interface Walked extends Evolved {
  pages: Pick<Page, 'site' | 'slug'>[];
}

export async function search(
  { mage }: Owner,
  query: string,
  limit: number,
): Promise<{ hits: [Page, ...Page[]]; matched: number }> {
  const { steps, matched } = await ask<{ steps: Page[]; matched: number }>(mage, 'guide_search', { query, limit });
  const [best, ...rest] = steps;
  if (!best) throw new CodedError('no_match', `No page matches ${quoted(query)}. Give other words with --query.`);
  return { hits: [best, ...rest], matched };
}

export async function walkPages(owner: Owner, tell: Narrator, query: string): Promise<Walked> {
  const { mage } = owner;
  tell.act('The Mage proposes a walk: a list of the pages that it read. It holds no secret.');
  const { hits, matched } = await search(owner, query, 5);
  const [best] = hits;
  tell.step('search', `${quoted(query)} matches ${counted(matched, 'page')}`);

  const start = { site: best.site, slug: best.slug };
  const { weave } = await ask<{ weave: string[] }>(mage, 'guide_page', start);
  tell.step('read', `${quoted(best.title)}, with ${counted(weave.length, 'link')}`);

  const { neighbours } = await ask<{ neighbours: (Page & { resolved: boolean })[] }>(mage, 'guide_neighbours', start);
  const onward = neighbours.filter(({ resolved, slug }) => resolved && hits.every((hit) => hit.slug !== slug));
  const route = [best, ...onward.slice(0, 1), ...hits.slice(1)];
  tell.step('walk', `${counted(route.length, 'page')}: ${route.map(({ slug }) => slug).join(' → ')}`);

  const pages = route.map(({ site, slug }) => ({ site, slug }));
  const { key, walk } = await ask<Evolved>(mage, 'key_evolve', { walk: pages, name: WALK_NAME });
  tell.step('evolve', `the City Key, which holds all your walks, is now ${short(key.kappa)}`);
  return { key, walk, pages };
}

export async function signAndSeal(
  owner: Owner,
  tell: Narrator,
  { key, pages }: Walked,
  folder: string,
): Promise<string> {
  const { mage, swordsman, did } = owner;
  tell.act('The Swordsman derives it again, records it, and only then signs.');
  const request = { walk: pages, name: WALK_NAME, kappa: key.kappa };
  const { vta, ledgerLength } = await ask<{ vta: KeyRecord; ledgerLength: number }>(swordsman, 'key_sign', request);
  expect(vta.kappa === key.kappa, 'both servers would derive the same key');
  tell.step('sign', `the same ${short(vta.kappa)}, as ledger entry ${ledgerLength}`);

  const { png } = await swordsman.call('sigil_seal', { size: 1024 });
  expect(png, 'sigil_seal would return an image');
  const file = keepSigil(png, folder);
  tell.step('seal', 'a sigil: a picture that carries the City Key and its signed record');

  const verdict = await ask<KeyRecordVerdict>(mage, 'key_verify', { vta: file, signer: did });
  expect(verdict.ok && verdict.keyMatches, 'the sealed sigil would verify');
  tell.step('verify', 'the Mage checks the picture, with the signer pinned');
  return file;
}

export async function foolTheMage({ mage, swordsman, command }: Owner, tell: Narrator, signed: Walked): Promise<void> {
  tell.act('Now a hostile page fools the Mage. Each forgery is correctly hashed.');
  const before = await command('verify');
  const { key: next, walk } = await ask<Evolved>(mage, 'key_evolve', { key: signed.key, walk: signed.pages });
  const { key: fork } = await ask<Evolved>(mage, 'key_evolve', { walk: signed.pages, name: 'another past' });
  const steps = walk.steps.map((step, i) => (i === 0 ? { ...step, slug: 'i-agree-to-pay' } : step));
  const forged = stamp({ ...next, walks: [signed.walk, { ...walk, steps, digest: digestOf(steps) }] });
  const rewritten = stamp({ ...next, walks: [{ ...signed.walk, name: 'I agree to pay' }, walk] });

  for (const [step, key, code, detail] of [
    ['forged step', forged, 'unbaked_step', "the page is not in the Swordsman's own bake"],
    ['rewritten history', rewritten, 'history_rewritten', 'a signed walk was changed'],
    ['fork', fork, 'prior_not_head', 'it does not continue the last signed key'],
  ] as const) {
    await refusal(swordsman, 'key_sign', { key }, code);
    tell.step(step, detail, code);
  }
  const { entries } = await command('verify');
  expect(entries === before.entries, 'no forgery would reach the ledger');
  tell.step('ledger', 'it verifies, and holds none of the three');
}
