// Turns a query into the index's terms, mending the words that no page holds.
import type { Index } from './format.ts';
import { lowerBound, pagesWith } from './lookup.ts';
import { scanWords, searchable } from './words.ts';

const MAX_WORDS = 64;
/** Below this, one edit makes another word and not a typo. */
export const MIN_TYPO_LENGTH = 3;
const MAX_GUESSES = 4;
const MAX_COMPLETIONS = 200;
const GUESS_WEIGHT = 0.7;

export interface Query {
  /** For each distinct word, the terms that stand for it, the likeliest first. A page scores for the first that it holds. */
  groups: { terms: number[]; weight: number }[];
  /** The words in order, or nothing if one of them is on no page. */
  phrase: number[];
  /** Whether some word is on no page as it was typed. */
  mended: boolean;
}

export function parseQuery(index: Index, typosOf: (word: string) => number[], text: string): Query {
  const words: { word: string; unspaced: boolean }[] = [];
  const extras: string[] = [];
  scanWords(searchable(text), {
    word: (word, _, unspaced) => words.length < MAX_WORDS && words.push({ word, unspaced }),
    extra: (term) => extras.length < MAX_WORDS && extras.push(term),
  });

  const exactly = (word: string): number[] =>
    [lowerBound(index.terms, word)].filter((term) => index.terms[term] === word);
  const commonest = (terms: number[]): number[] =>
    terms.sort((a, b) => pagesWith(index, b).length - pagesWith(index, a).length || a - b);

  /** Terms that are one edit away, then terms that begin this way. */
  function guesses(word: string): number[] {
    if (word.length < MIN_TYPO_LENGTH || /^\d+$/.test(word)) return [];
    const first = lowerBound(index.terms, word);
    const completions = index.terms
      .slice(first, first + MAX_COMPLETIONS)
      .flatMap((term, i) => (term.startsWith(word) ? first + i : []));
    return [...new Set([...commonest(typosOf(word)), ...commonest(completions)])].slice(0, MAX_GUESSES);
  }

  const groups = new Map<string, Query['groups'][number]>();
  for (const term of extras) groups.set(term, { terms: exactly(term), weight: 1 });
  let mended = false;
  const phrase = words.map(({ word, unspaced }, i) => {
    const terms = exactly(word);
    mended ||= terms.length === 0;
    // One letter of an unspaced script says little, so a run of them is scored by its pairs.
    if (unspaced && (words[i - 1]?.unspaced || words[i + 1]?.unspaced)) return terms[0];
    if (!groups.has(word)) {
      groups.set(word, terms.length > 0 ? { terms, weight: 1 } : { terms: guesses(word), weight: GUESS_WEIGHT });
    }
    return groups.get(word)?.terms[0];
  });
  return {
    groups: [...groups.values()].filter(({ terms }) => terms.length > 0),
    phrase: phrase.every((term) => term !== undefined) ? phrase : [],
    mended,
  };
}
