// Ranks pages: first by the kind of match, then by BM25, feedback and the links from the best hits.
import type { Page } from '../catalogue.ts';
import type { Guide } from '../guide.ts';
import { addTo } from '../layout.ts';
import { folded } from '../spelling.ts';
import { feedback } from './feedback.ts';
import { type Index, rarity } from './format.ts';
import { phraseFinder, rarityOf, typoFinder } from './lookup.ts';
import { type Passage, passageFinder } from './passage.ts';
import { MIN_TYPO_LENGTH, parseQuery, type Query } from './query.ts';
import { POOL, Tally, type Test } from './tally.ts';
import { nameOf } from './words.ts';

/**
 * The kinds of match, worst first. A page in a higher tier always ranks above one in a lower tier, whatever its score.
 */
const TIER = { words: 0, mendedPhrase: 1, mendedInTitle: 2, nearName: 3, phrase: 4, inTitle: 5, name: 6, title: 7 };

/** The best `LENDERS` hits pass up to `LENT_SHARE` of their score to each of their first `MAX_LINKS` links. */
const LENDERS = 4;
const LENT_SHARE = 0.3;
const MAX_LINKS = 32;
/** The BM25 score that is shown as 0.5. */
const HALF_SCORE = 10;
/**
 * A long page contains most words somewhere, so relevance is judged by one passage. It must contain `RELEVANT_SHARE` of
 * the query, weighted by rarity. For a long query, the weight of `RELEVANT_WORDS` very rare words is enough.
 */
const RELEVANT_SHARE = 0.4;
const RELEVANT_WORDS = 2;
/** How many of the best hits are checked for relevance, whatever limit the caller gave. */
const JUDGED = 5;

export interface Hit extends Passage {
  page: Page;
  /** The tier, plus a fraction that grows with BM25. */
  score: number;
  via: 'title' | 'phrase' | 'text' | 'typo' | 'link';
}

export interface Results {
  /** How many pages hold any word of the query, or have it as a name. */
  matched: number;
  /** Whether any page holds enough of the query to be likely to answer it. */
  relevant: boolean;
  /** The query's words that are on no page. */
  unknown: string[];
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

const digitsOf = (text: string): string => text.replace(/\D/g, '');

export function createSearch(guide: Guide, index: Index): Search {
  const { names, namePages } = index;
  const tally = new Tally(guide.pages.length);
  const pagesByName = new Map<string, number[]>();
  for (const [i, name] of names.entries()) addTo(pagesByName, name, namePages[i] as number);
  const nameTypos = typoFinder(names);
  let termTypos: ((word: string) => number[]) | undefined;

  function typosOf(word: string): number[] {
    termTypos ??= typoFinder(index.terms);
    return termTypos(word);
  }

  /**
   * Pages whose name is one typo from the query. A single word that pages use, or a different number, is not a typo.
   */
  function nearlyNamed(name: string, { phrase, mended }: Query): number[] {
    if (name.length < MIN_TYPO_LENGTH || (phrase.length === 1 && !mended)) return [];
    return nameTypos(name)
      .filter((i) => digitsOf(names[i] as string) === digitsOf(name))
      .map((i) => namePages[i] as number);
  }

  /** The best hits pass some score to the pages that they link to, even if those have none of the query's words. */
  function expand(candidates: Map<number, Candidate>, allowed: Test): void {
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

  function enoughOf({ groups, unknown }: Query): number {
    const rarest = rarity(1, guide.pages.length);
    const whole = groups.reduce((sum, { stems }) => sum + rarityOf(index, stems[0] as number), unknown.length * rarest);
    return Math.min(RELEVANT_SHARE * whole, RELEVANT_WORDS * rarest);
  }

  function gather(text: string, query: Query, scored: Uint32Array, allowed: Test): Map<number, Candidate> {
    const candidates = new Map<number, Candidate>();
    /** A page keeps its best tier. */
    function offer(ids: ArrayLike<number>, test: Test, tier: number, via: Hit['via']): void {
      for (const id of tally.best(ids, test)) {
        const page = guide.pages[id];
        if (page && tier > (candidates.get(id)?.tier ?? -1)) {
          candidates.set(id, { page, tier, via, score: tally.scores[id] as number });
        }
      }
    }

    const [name, typed] = [nameOf(text), folded(text).trim()];
    const named = pagesByName.get(name)?.filter(allowed) ?? [];
    offer(named, (id) => folded(guide.pages[id]?.title ?? '') === typed, TIER.title, 'title');
    offer(named, allowed, TIER.name, 'title');
    if (named.length === 0) offer(nearlyNamed(name, query), allowed, TIER.nearName, 'typo');

    const { mended, phrase, groups } = query;
    const { inTitle, inText } = phraseFinder(index, phrase);
    const whole = tally.holding(scored, groups.length);
    offer(
      whole,
      (id) => inTitle(id) !== undefined,
      mended ? TIER.mendedInTitle : TIER.inTitle,
      mended ? 'typo' : 'title',
    );
    if (phrase.length > 1) {
      offer(
        whole,
        (id) => inText(id) !== undefined,
        mended ? TIER.mendedPhrase : TIER.phrase,
        mended ? 'typo' : 'phrase',
      );
    }
    // Use feedback only for a query of several words that matched no name or phrase.
    if (candidates.size === 0 && groups.length > 1) {
      tally.boost(index, feedback(index, groups, tally.best(scored, allowed), tally.scores));
    }
    if (candidates.size < POOL) offer(scored, allowed, TIER.words, 'text');
    return candidates;
  }

  return (text, limit, sites) => {
    const query = parseQuery(index, typosOf, text);
    const allowed: Test = (id) => !sites || sites.has(guide.pages[id]?.site ?? '');
    const touched = tally.count(index, query.groups);
    const scored = sites ? touched.filter(allowed) : touched;
    const candidates = gather(text, query, scored, allowed);
    const matched = scored.length + [...candidates.keys()].filter((id) => tally.words[id] === 0).length;
    expand(candidates, allowed);
    const passageOf = passageFinder(index, query);
    const best = [...candidates.values()]
      .sort(bestFirst)
      .slice(0, Math.max(limit, JUDGED))
      .map((candidate) => ({ ...candidate, ...passageOf(candidate.page.id) }));
    const [enough, words] = [enoughOf(query), query.groups.length + query.unknown.length];
    const relevant = best
      .slice(0, JUDGED)
      .some(({ page, tier, held }) => tier > TIER.words || held >= enough || tally.words[page.id] === words);
    const hits = best.slice(0, limit).map(({ page, tier, score, via, heading, snippet }) => {
      const shown = Math.floor(1000 * (tier + score / (score + HALF_SCORE))) / 1000;
      return { page, score: shown, via, heading, snippet };
    });
    return { matched, relevant, unknown: query.unknown, hits };
  };
}
