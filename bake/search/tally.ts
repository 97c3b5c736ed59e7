// BM25 scores for one query.
import { type Index, WEIGHT_UNIT } from './format.ts';
import { pagesWith, rarityOf } from './lookup.ts';
import type { Group } from './query.ts';

/** How many pages each stage passes on. It exceeds any limit, so changing the limit never reorders the hits. */
export const POOL = 32;

export type Test = (page: number) => boolean;

/** Each page's BM25 score, and how many of the query's words it holds. The arrays are reused from query to query. */
export class Tally {
  readonly scores: Float64Array;
  readonly words: Uint16Array;
  readonly #lastGroup: Uint16Array;
  readonly #touched: Uint32Array;

  constructor(pages: number) {
    this.scores = new Float64Array(pages);
    this.words = new Uint16Array(pages);
    this.#lastGroup = new Uint16Array(pages);
    this.#touched = new Uint32Array(pages);
  }

  /** Returns the pages that scored. */
  count(index: Index, groups: Group[]): Uint32Array {
    const [scores, words, lastGroup, touched] = [this.scores, this.words, this.#lastGroup, this.#touched];
    for (const array of [scores, words, lastGroup]) array.fill(0);
    let count = 0;
    groups.forEach(({ stems, weight }, group) => {
      // All guesses for a word use the likeliest one's rarity. Otherwise the most unusual guess would score highest.
      const factor = (weight / WEIGHT_UNIT) * rarityOf(index, stems[0] as number);
      for (const stem of stems) {
        const pages = pagesWith(index, stem);
        const weights = index.weights.subarray(index.postingStarts[stem]);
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

  /** Adds the score of more words, but only to pages that hold some of the query's own. */
  boost(index: Index, groups: Group[]): void {
    const { scores, words } = this;
    for (const {
      stems: [stem = 0],
      weight,
    } of groups) {
      const factor = (weight / WEIGHT_UNIT) * rarityOf(index, stem);
      const weights = index.weights.subarray(index.postingStarts[stem]);
      pagesWith(index, stem).forEach((page, i) => {
        if (words[page]) (scores[page] as number) += factor * (weights[i] as number);
      });
    }
  }

  /** The pages, among those given, that contain exactly `count` of the query's words. */
  holding(pages: Uint32Array, count: number): number[] {
    const found: number[] = [];
    for (const page of pages) if (this.words[page] === count) found.push(page);
    return found;
  }

  /** The best `POOL` pages that pass the test. For speed, a page is tested only if its score is high enough. */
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
