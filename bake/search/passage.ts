// The passage of a page that best answers a query.
import { clipped, MAX_TITLE } from '../layout.ts';
import { type Index, NONE } from './format.ts';
import { lowerBound, phraseFinder, positionsOf, rarityOf } from './lookup.ts';
import type { Query } from './query.ts';

/** The most occurrences of one term that are examined on a page, so that a very long page does not slow a search. */
const MAX_PLACES = 200;
/** A phrase may run on into the passages after its first. */
const MAX_JOINED = 3;

export interface Passage {
  /** The nearest heading above it. */
  heading: string | null;
  /** The page's own words. */
  snippet: string;
}

/** `held` is the summed rarity of the query's words in the passage and its heading. */
export function passageFinder(index: Index, { groups, phrase }: Query): (page: number) => Passage & { held: number } {
  const { passagePositions, passageStarts, passageHeadings, firstPassages, bodyStarts, titleStarts } = index;
  const findPhrase = phraseFinder(index, phrase.length > 1 ? phrase : []).inText;
  const words = groups.map(({ stems }) => ({
    worth: rarityOf(index, stems[0] as number),
    lists: stems
      .flatMap((stem) => [...index.forms.subarray(index.formStarts[stem], index.formStarts[stem + 1])])
      .map((term) => positionsOf(index, term)),
  }));
  const whole = words.reduce((sum, { worth }) => sum + worth, 0);
  const textOf = (first: number, last = first): string =>
    index.text.toString('utf8', passageStarts[first], passageStarts[last + 1]).trim();

  return (page) => {
    const [first = 0, end = 0, from = 0, to = 0] = [
      firstPassages[page],
      firstPassages[page + 1],
      bodyStarts[page],
      titleStarts[page + 1],
    ];
    if (first === end) return { heading: null, snippet: '', held: 0 };
    const own = passagePositions.subarray(first, end);
    const passageAt = (position: number): number => first + lowerBound(own, position + 1) - 1;
    /** Moves from a heading to the first passage under it, because a heading alone makes a poor snippet. */
    function pastHeadings(passage: number): number {
      let next = passage;
      while (next < end && passageHeadings[next] === next) next++;
      return next < end ? next : passage;
    }

    /** The passage with the most of the query's words, the rarer counting for more. */
    function richest(): [passage: number, held: number] {
      const scores = new Map<number, number>();
      for (const { worth, lists } of words) {
        const holding = new Set<number>();
        for (const positions of lists) {
          const start = lowerBound(positions, from);
          for (let i = start; i < start + MAX_PLACES && (positions[i] ?? to) < to; i++) {
            holding.add(pastHeadings(passageAt(positions[i] as number)));
          }
        }
        for (const passage of holding) scores.set(passage, (scores.get(passage) ?? 0) + worth);
      }
      let [best, most] = [pastHeadings(first), 0];
      for (const [passage, score] of scores) {
        if (score > most || (score === most && passage < best)) [best, most] = [passage, score];
      }
      return [best, most];
    }

    const position = findPhrase(page);
    const [best, held] = position === undefined ? richest() : [pastHeadings(passageAt(position)), whole];
    const last = position === undefined ? best : Math.max(best, passageAt(position + phrase.length - 1));
    const heading = passageHeadings[best] as number;
    // Stop before a label, which cannot be quoted. A label has no words, so it has the same position as the next
    // passage.
    let joined = best;
    const isLabel = (next: number): boolean =>
      passageHeadings[next] === next && passagePositions[next] === passagePositions[next + 1];
    while (joined < Math.min(last, best + MAX_JOINED - 1) && !isLabel(joined + 1)) joined++;
    return {
      heading: heading === NONE ? null : clipped(textOf(heading), MAX_TITLE),
      snippet: textOf(best, joined),
      held,
    };
  };
}
