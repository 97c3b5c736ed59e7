// Finds each of a caller's quotes in the Swordsman's own bake. What is signed is the page's words, never the caller's.
import type { Page } from '../../../bake/catalogue.ts';
import { type Guide, urlOf } from '../../../bake/guide.ts';
import { clipped } from '../../../bake/layout.ts';
import { contentHashOf, findQuote, type Miss, nearestPassage, wordingOf } from '../../../bake/quotes.ts';
import { readStory } from '../../../bake/story.ts';
import { Refusal } from '../../../shared/errors.ts';
import { CITATION_LIMITS, type Quote } from '../../../shared/formats/citation.ts';
import { tooLarge } from '../../../shared/limits.ts';
import { counted } from '../../../shared/text.ts';

export interface QuoteRequest {
  slug: string;
  site?: string;
  quote: string;
}

const WHY: Record<Miss, string> = {
  absent: "is not in that page. Quote the page's own words, with nothing left out: nearest has the closest passage.",
  cut: 'starts or ends inside a word or number of that page. Quote it whole: see nearest.',
  withdrawn:
    'starts or ends inside struck-out text or a comment. Quote all of that with its marks, or none: see nearest.',
};

export function checkQuotes(guide: Guide, requests: QuoteRequest[]): Quote[] {
  const opened = new Map<Page, ReturnType<typeof open>>();
  function open(page: Page) {
    const story = readStory(guide.folder, page);
    return { source: story.source, contentHash: contentHashOf(story), wording: wordingOf(story) };
  }

  return requests.map(({ slug, site, quote }, index) => {
    const field = `quotes[${index}]`;
    const page = guide.find(slug, site || undefined);
    if (!page) {
      const message = `${field} names no page of the Swordsman's own bake. Take slug and site from guide_search, or near.`;
      throw new Refusal('quote_not_found', message, { index, near: guide.near(slug) });
    }
    const { source, contentHash, wording } = opened.get(page) ?? open(page);
    opened.set(page, { source, contentHash, wording });
    const found = findQuote(wording, quote);
    if (typeof found === 'string') {
      const nearest = { site: page.site, slug: page.slug, ...nearestPassage(wording, quote) };
      throw new Refusal('quote_not_found', `${field} ${WHY[found]}`, { index, nearest });
    }
    const { quote: most, place } = CITATION_LIMITS;
    if (found.quote.length > most) throw tooLarge(`${field}, as the page has it,`, counted(most, 'character'));
    const url = urlOf(guide, page);
    const where = url ? { url } : { source: source && clipped(source, place) };
    return { site: page.site, slug: page.slug, title: page.title, ...where, contentHash, ...found };
  });
}
