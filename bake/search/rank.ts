// Ranks pages: first by the kind of match, then by BM25 and the links from the best hits.
import type { Page } from '../catalogue.ts';
import type { Guide } from '../guide.ts';
import { addTo } from '../layout.ts';
import { folded } from '../spelling.ts';
import { type Index, WEIGHT_UNIT } from './format.ts';
import { pagesWith, phraseFinder, positionsOf, snippetAt, typoFinder } from './lookup.ts';
import { MIN_TYPO_LENGTH, parseQuery, type Query } from './query.ts';
import { nameOf } from './words.ts';

/** The kinds of match. No score lifts a page above one of a better kind. */
const TIER = { words: 0, phrase: 1, inTitle: 2, nearName: 3, name: 4, title: 5 };

/** How many pages each stage passes on. It is above the largest limit, so a shorter list is a prefix of a longer. */
const POOL = 32;
/** So many of the best hits each lend this share of their score, divided among at most so many links. */
const LENDERS = 4;
const LENT_SHARE = 0.3;
const MAX_LINKS = 32;
/** The BM25 score that is shown as a half. */
const HALF_SCORE = 10;

export interface Hit {
  page: Page;
  /** The tier, plus a fraction that grows with BM25. */
  score: number;
  via: 'title' | 'phrase' | 'text' | 'typo' | 'link';
  snippet: string;
}

export interface Results {
  /** How many pages hold any word of the query, or have it as a name. */
  matched: number;
  hits: Hit[];
}

export type Search = (text: string, limit: number, sites?: Set<string>) => Results;

interface Candidate {
  page: Page;
  tier: number;
  score: number;
  via: Hit['via'];
}

const bestFirst = (a: Candidate, b: Candidate): number => b.tier - a.tier || b.score - a.score || a.page.id - b.page.id;

/** Each page's BM25 score, and how many of the query's words it holds. The arrays are reused from query to query. */
class Tally {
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

  /** The best `POOL` of these pages among those that pass. Only a page that would get in is put to the test. */
  best(pages: Iterable<number> & ArrayLike<number>, passes: (page: number) => boolean = () => true): number[] {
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

const digitsOf = (text: string): string => text.replace(/\D/g, '');

export function createSearch(guide: Guide, index: Index): Search {
  const { names, namePages, titleStarts, bodyStarts } = index;
  const tally = new Tally(guide.pages.length);
  const pagesByName = new Map<string, number[]>();
  for (const [i, name] of names.entries()) addTo(pagesByName, name, namePages[i] as number);
  const nameTypos = typoFinder(names);
  let termTypos: ((word: string) => number[]) | undefined;

  function typosOf(word: string): number[] {
    termTypos ??= typoFinder(index.terms);
    return termTypos(word);
  }

  /** Pages whose name is one typo from the query. A lone word that pages use is no typo, nor is another number. */
  function nearlyNamed(name: string, { phrase, mended }: Query): number[] {
    if (name.length < MIN_TYPO_LENGTH || (phrase.length === 1 && !mended)) return [];
    return nameTypos(name)
      .filter((i) => digitsOf(names[i] as string) === digitsOf(name))
      .map((i) => namePages[i] as number);
  }

  /** The best hits lend to the pages that they link to, which may hold none of the words. */
  function expand(candidates: Map<number, Candidate>, allowed: (page: number) => boolean): void {
    const loans = new Map<Page, number>();
    for (const { page: from, score } of [...candidates.values()].sort(bestFirst).slice(0, LENDERS)) {
      const loan = (LENT_SHARE * score) / Math.sqrt(from.links.length);
      for (const link of from.links.slice(0, MAX_LINKS)) {
        const to = guide.follow(from, link);
        if (to && to !== from && allowed(to.id)) loans.set(to, Math.max(loan, loans.get(to) ?? 0));
      }
    }
    for (const [page, loan] of loans) {
      const own = tally.scores[page.id] as number;
      const { tier = TIER.words, via = own > 0 ? 'text' : 'link' } = candidates.get(page.id) ?? {};
      candidates.set(page.id, { page, tier, via, score: own + loan });
    }
  }

  return (text, limit, sites) => {
    const query = parseQuery(index, typosOf, text);
    const allowed = (id: number): boolean => !sites || sites.has(guide.pages[id]?.site ?? '');
    const touched = tally.count(index, query);
    const scored = sites ? touched.filter(allowed) : touched;
    let matched = scored.length;

    const candidates = new Map<number, Candidate>();
    /** Offers come best tier first, and a page keeps its first. */
    function offer(ids: number[], tier: number, via: Hit['via']): void {
      for (const id of ids) {
        const page = guide.pages[id];
        if (!page || candidates.has(id)) continue;
        if (tally.words[id] === 0) matched++;
        candidates.set(id, { page, tier, via, score: tally.scores[id] as number });
      }
    }

    const name = nameOf(text);
    const named = pagesByName.get(name) ?? [];
    const typed = folded(text).trim();
    const isTitled = (id: number): boolean => allowed(id) && folded(guide.pages[id]?.title ?? '') === typed;
    offer(tally.best(named, isTitled), TIER.title, 'title');
    offer(tally.best(named, allowed), TIER.name, 'title');
    if (candidates.size === 0) offer(tally.best(nearlyNamed(name, query), allowed), TIER.nearName, 'typo');

    const findPhrase = phraseFinder(index, query.phrase);
    const inText = (find: typeof findPhrase, id: number): number | undefined =>
      find(bodyStarts[id] as number, titleStarts[id + 1] as number);
    const { words } = tally;
    const whole: number[] = [];
    for (let i = 0; i < scored.length; i++) {
      if (words[scored[i] as number] === query.groups.length) whole.push(scored[i] as number);
    }
    const isInTitle = (id: number): boolean =>
      findPhrase(titleStarts[id] as number, bodyStarts[id] as number) !== undefined;
    offer(tally.best(whole, isInTitle), TIER.inTitle, query.mended ? 'typo' : 'title');
    if (query.phrase.length > 1 && candidates.size < POOL) {
      const isInText = (id: number): boolean => inText(findPhrase, id) !== undefined;
      offer(tally.best(whole, isInText), TIER.phrase, query.mended ? 'typo' : 'phrase');
    }
    if (candidates.size < POOL) offer(tally.best(scored), TIER.words, 'text');
    expand(candidates, allowed);

    // A snippet shows the phrase, or else the rarest of the words that the page holds.
    const finders = query.groups
      .flatMap(({ terms }) => terms)
      .sort((a, b) => positionsOf(index, a).length - positionsOf(index, b).length)
      .map((term) => phraseFinder(index, [term]));
    const hits = [...candidates.values()]
      .sort(bestFirst)
      .slice(0, limit)
      .map(({ page, tier, score, via }) => {
        let position = inText(findPhrase, page.id);
        for (const find of finders) position ??= inText(find, page.id);
        const shown = tier + score / (score + HALF_SCORE);
        return { page, via, score: Math.floor(shown * 1000) / 1000, snippet: snippetAt(index, page.id, position) };
      });
    return { matched, hits };
  };
}
