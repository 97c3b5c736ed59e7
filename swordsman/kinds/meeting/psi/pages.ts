// Turns walked pages into the set elements that an intersection compares.
import type { Guide } from '../../../../bake/guide.ts';
import { blocksOf } from '../../../../bake/passages.ts';
import { readStory, type Story, textOf, withoutFrontMatter } from '../../../../bake/story.ts';
import { digest } from '../../../../shared/crypto.ts';
import { type StampedKey, stepsOf } from '../../../../shared/formats/city/key.ts';
import type { Page } from './kind.ts';

/**
 * A page's text without its links is used only if it is this long. Otherwise "Call [[Ann]]" would match "Call [[Bob]]".
 */
const MIN_UNLINKED_LENGTH = 40;
const LINK = /!?\[\[[^[\]\n]{1,500}\]\]|!?\[[^[\]\n]{0,500}\]\([^()\n]{0,2000}\)/g;

/** Uses each step's signed element, which covers the page's vertex, slug and links. */
export function pagesByElement(key: StampedKey): Page[] {
  const steps = stepsOf(key)
    .flat()
    .filter(({ element }) => typeof element === 'string');
  return [...new Map(steps.map(({ site, slug, element }) => [element, { site, slug, element }])).values()] as Page[];
}

const wordsOf = (story: Story): string =>
  blocksOf(story)
    .map(({ text }) => text)
    .join(' ');

/**
 * Uses a hash of each page's words in the present bake. A page gets two elements. One keeps the labels of links, and
 * still matches if a word was made into a link. The other drops them, and still matches if a link was added.
 */
export function pagesByContent(key: StampedKey, guide: Guide): Page[] {
  const steps = stepsOf(key)
    .flat()
    .filter(({ unbaked }) => !unbaked);
  const walked = new Set(steps.flatMap(({ site, slug }) => guide.find(String(slug), String(site)) ?? []));
  return [...walked].flatMap((page) => {
    // Two people who keep the same text seldom give it the same dates and tags.
    const story = withoutFrontMatter(readStory(guide.folder, page));
    const unlinked = wordsOf({ story: [{ text: textOf(story).replace(LINK, '') }] });
    const texts = new Set([wordsOf(story), unlinked.length >= MIN_UNLINKED_LENGTH ? unlinked : '']);
    return [...texts]
      .filter(Boolean)
      .map((text) => ({ site: page.site, slug: page.slug, element: digest(`sovereign-suite.content/1\n${text}`) }));
  });
}
