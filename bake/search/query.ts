// Turns a query into the index's terms and stems, and guesses corrections for words that are on no page.
import { isStopWord, stemOf } from './english.ts';
import type { Index } from './format.ts';
import { lowerBound, placeIn, positionsOf } from './lookup.ts';
import { partsOf, scanWords, searchable } from './words.ts';

const MAX_WORDS = 400;
/** In a word shorter than this, one edit is more likely to make a different word than to fix a typo. */
export const MIN_TYPO_LENGTH = 3;
const MAX_GUESSES = 4;
const MAX_COMPLETIONS = 200;
const GUESS_WEIGHT = 0.7;

/** One word of a query, in whatever form. */
export interface Group {
  /** The stems that stand for it, the likeliest first. A page scores for the first that it holds. */
  stems: number[];
  /** How many times the word is in the query. A guessed word counts for less. */
  weight: number;
}

export interface Query {
  groups: Group[];
  /** The words that are on no page in any form, and for which no correction was found. */
  unknown: string[];
  /** The terms in order, or nothing if one of the words is on no page. */
  phrase: number[];
  /** Whether some word is on no page as it was typed. */
  mended: boolean;
}

export function parseQuery(index: Index, typosOf: (word: string) => number[], text: string): Query {
  const typed: { word: string; unspaced: boolean; written: string }[] = [];
  const extras: string[] = [];
  scanWords(searchable(text), {
    word: (word, unspaced, written) => typed.length < MAX_WORDS && typed.push({ word, unspaced, written }),
    extra: (term) => extras.length < MAX_WORDS && extras.push(term),
  });

  const stemsOf = (word: string): number[] => placeIn(index.stems, stemOf(word));
  const commonest = (terms: number[]): number[] =>
    terms.sort((a, b) => positionsOf(index, b).length - positionsOf(index, a).length || a - b);

  /** Terms that are one edit away, then terms that begin this way. */
  function guesses(word: string): number[] {
    if (word.length < MIN_TYPO_LENGTH || /^\d+$/.test(word) || isStopWord(word)) return [];
    const first = lowerBound(index.terms, word);
    const completions = index.terms
      .slice(first, first + MAX_COMPLETIONS)
      .flatMap((term, i) => (term.startsWith(word) ? first + i : []));
    return [...new Set([...commonest(typosOf(word)), ...commonest(completions)])].slice(0, MAX_GUESSES);
  }

  const groups = new Map<string, Group & { word: string }>();
  function addGroup(word: string, guessed: number[]): void {
    const own = stemsOf(word);
    const others = guessed.slice(0, own.length > 0 ? 1 : undefined).map((term) => index.terms[term] as string);
    const stems = [...new Set([...own, ...others.flatMap(stemsOf)])];
    const weight = (groups.get(stemOf(word))?.weight ?? 0) + (own.length > 0 ? 1 : GUESS_WEIGHT);
    groups.set(stemOf(word), { word, stems, weight });
  }

  // If a camelCase word is on no page, even allowing for a typo, search for its parts instead.
  const words = typed
    .flatMap(({ word, unspaced, written }) => {
      const parts = partsOf(written);
      const isParted = parts.length > 0 && stemsOf(word).length === 0 && typosOf(word).length === 0;
      return (isParted ? parts : [word]).map((each) => ({ word: each, unspaced }));
    })
    .slice(0, MAX_WORDS);
  for (const term of extras) addGroup(term, []);
  const hasSubject = words.some(({ word }) => !isStopWord(word));
  let mended = false;
  const phrase = words.map(({ word, unspaced }, i) => {
    const [term] = placeIn(index.terms, word);
    const guessed = term === undefined ? guesses(word) : [];
    mended ||= term === undefined;
    // One letter of an unspaced script says little, so a run of them is scored by its pairs.
    const isPaired = unspaced && (words[i - 1]?.unspaced || words[i + 1]?.unspaced);
    if (!isPaired && !(hasSubject && isStopWord(word))) addGroup(word, guessed);
    return term ?? guessed[0];
  });
  return {
    groups: [...groups.values()].filter(({ stems }) => stems.length > 0),
    unknown: [...groups.values()].flatMap(({ stems, word }) => (stems.length > 0 ? [] : word)),
    phrase: phrase.every((term) => term !== undefined) ? phrase : [],
    mended,
  };
}
