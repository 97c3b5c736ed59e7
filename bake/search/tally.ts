// BM25 scores for one query.
import { type Index, WEIGHT_UNIT } from './format.ts';
import { pagesWith } from './lookup.ts';
import type { Query } from './query.ts';

/** How many pages each stage passes on. It is above any limit, so a shorter list is a prefix of a longer. */
export const POOL = 32;

export type Test = (page: number) => boolean;

/** Each page's BM25 score, and how many of the query's words it holds. The arrays are reused from query to query. */
export class Tally {
  readonly scores: Float64Array;
  readonly words: Uint8Array;
  readonly #lastGroup: Uint8Array;
  readonly #touched: Uint32Array;

  constructor(pages: number) {
    this.scores = new Float64Array(pages);
    this.words = new Uint8Array(pages);
    this.#lastGroup = new Uint8Array(pages);
    this.#touched = new Uint32Array(pages);
  }

  /** Returns the pages that scored. */
  count(index: Index, { groups }: Query): Uint32Array {
    const [scores, words, lastGroup, touched] = [this.scores, this.words, this.#lastGroup, this.#touched];
    for (const array of [scores, words, lastGroup]) array.fill(0);
    let count = 0;
    groups.forEach(({ terms, weight }, group) => {
      // Guesses share the rarity of the likeliest, or the oddest guess would win.
      const holding = pagesWith(index, terms[0] as number).length;
      const factor = (weight / WEIGHT_UNIT) * Math.log(1 + (scores.length - holding + 0.5) / (holding + 0.5));
      for (const term of terms) {
        const pages = pagesWith(index, term);
        const weights = index.weights.subarray(index.postingStarts[term]);
        for (let i = 0; i < pages.length; i++) {
          const page = pages[i] as number;
          if (lastGroup[page] === group + 1) continue;
          lastGroup[page] = group + 1;
          if ((words[page] as number)++ === 0) touched[count++] = page;
          (scores[page] as number) += factor * (weights[i] as number);
        }
      }
    });
    return touched.subarray(0, count);
  }

  /** Those of the pages that hold so many of the words. */
  holding(pages: Uint32Array, count: number): number[] {
    const found: number[] = [];
    for (const page of pages) if (this.words[page] === count) found.push(page);
    return found;
  }

  /** The best `POOL` of these pages among those that pass. Only a page that would get in is put to the test. */
  best(pages: ArrayLike<number>, passes: Test): number[] {
    const { scores } = this;
    const top: number[] = [];
    let floor = -1;
    for (let i = 0; i < pages.length; i++) {
      const page = pages[i] as number;
      const score = scores[page] as number;
      if (score <= floor || !passes(page)) continue;
      let at = Math.min(top.length, POOL - 1);
      for (; at > 0 && (scores[top[at - 1] as number] as number) < score; at--) top[at] = top[at - 1] as number;
      top[at] = page;
      if (top.length === POOL) floor = scores[top[POOL - 1] as number] as number;
    }
    return top;
  }
}
