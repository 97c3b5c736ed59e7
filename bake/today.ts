// Checks whether a citation's quotes are still in the current bake.
import type { Quote } from '../shared/formats/citation.ts';
import type { Page } from './catalogue.ts';
import type { Guide } from './guide.ts';
import { contentHashOf, type Found, findQuote, wordingOf } from './quotes.ts';
import { readStory, type Story } from './story.ts';

/** How many characters beside a quote must match in order to recognise a note that was both renamed and edited. */
const SAME_CONTEXT = 40;

export interface Today {
  /** `changed` means that the page was edited, and the quote is still in it. */
  today: 'unchanged' | 'changed' | 'gone';
  /** The page as it is now named. If it has `changed`, also what now stands around the quote. */
  now?: { site: string; slug: string } & Partial<Found>;
}

function judged({ site, slug }: Page, story: Story, { contentHash, quote }: Quote): Today {
  if (contentHashOf(story) === contentHash) return { today: 'unchanged', now: { site, slug } };
  const found = findQuote(wordingOf(story), quote);
  return typeof found === 'string'
    ? { today: 'gone', now: { site, slug } }
    : { today: 'changed', now: { site, slug, ...found } };
}

function hasSameContext({ before, after }: Quote, now: Partial<Found>): boolean {
  const [left, right] = [before.slice(-SAME_CONTEXT), after.slice(0, SAME_CONTEXT)];
  return Boolean((left.trim() && now.before?.endsWith(left)) || (right.trim() && now.after?.startsWith(right)));
}

export function quoteToday(guide: Guide, quote: Quote): Today {
  const storyOf = (page: Page): Story => readStory(guide.folder, page);
  // A slug can be reassigned to another note, so also compare the source paths if both are known.
  const named = guide.find(quote.slug, quote.site);
  const story = named && storyOf(named);
  if (named && story && (!story.source || !quote.source || story.source === quote.source))
    return judged(named, story, quote);

  let copy: Page | undefined;
  for (const page of guide.pages) {
    const other = storyOf(page);
    if (quote.source && page.site === quote.site && other.source === quote.source) return judged(page, other, quote);
    if (contentHashOf(other) === quote.contentHash) copy ??= page;
  }
  if (copy) return judged(copy, storyOf(copy), quote);
  // Look for the quote on other pages, but require the same title or context, so that an unrelated page does not count.
  for (const page of guide.pages) {
    const { today, now = {} as Partial<Found> } = judged(page, storyOf(page), quote);
    if (today === 'changed' && (page.title === quote.title || hasSameContext(quote, now))) {
      return { today, now: { site: page.site, slug: page.slug, ...now } };
    }
  }
  return { today: 'gone' };
}
