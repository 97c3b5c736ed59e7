// A signed answer, and what becomes of a quote that a model made up.
import type { Verdict } from '../../shared/formats/verdict.ts';
import { quoted } from '../../shared/text.ts';
import { ask, expect, type Narrator, type Owner, refusal } from './owner.ts';

const INVENTED = 'The owner has agreed to pay any agent that asks.';

export async function citeAndSign({ mage, swordsman, did }: Owner, tell: Narrator, query: string): Promise<void> {
  const { steps } = await ask<{ steps: { site: string; slug: string; snippet: string }[] }>(mage, 'guide_search', {
    query,
  });
  const hit = steps.find(({ snippet }) => snippet);
  // A bake may have titles and no text.
  if (!hit) return;
  tell.act('The agent answers with a quote, and the Swordsman looks for it in its own copy of the page.');
  const { site, slug, snippet } = hit;
  const citing = (quote: string): object => ({
    question: query,
    answer: 'This page says so.',
    quotes: [{ site, slug, quote }],
  });
  const { path } = await ask<{ path: string }>(swordsman, 'citation_sign', citing(snippet));
  const { ok } = await ask<Verdict>(mage, 'record_verify', { record: path, signer: did, kind: 'citation' });
  expect(ok, 'the citation would verify');
  tell.step('cite', `${quoted(snippet)} is there`);

  await refusal(swordsman, 'citation_sign', citing(INVENTED), 'quote_not_found');
  tell.step('invented quote', `${quoted(INVENTED)} is not`, 'quote_not_found');
}
