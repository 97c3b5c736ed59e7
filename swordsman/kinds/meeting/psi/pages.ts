// What stands for a walked page in an intersection.
import type { Guide } from '../../../../bake/guide.ts';
import { blocksOf } from '../../../../bake/passages.ts';
import { readStory, type Story, textOf, withoutFrontMatter } from '../../../../bake/story.ts';
import { digest } from '../../../../shared/crypto.ts';
import { type StampedKey, stepsOf } from '../../../../shared/formats/city/key.ts';
import type { Page } from './kind.ts';

/** With less left than this, notes such as "Call [[Ann]]" and "Call [[Bob]]" would pass for one. */
const MIN_UNLINKED_LENGTH = 40;
const LINK = /!?\[\[[^[\]\n]{1,500}\]\]|!?\[[^[\]\n]{0,500}\]\([^()\n]{0,2000}\)/g;

/** By the element that was signed: the page's vertex, slug and links. */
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
 * By the page's words in today's bake. A page stands there twice: with its links' labels, which survives a word being made
 * a link, and without them, which survives a link being added.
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
