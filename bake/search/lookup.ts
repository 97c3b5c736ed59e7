// Questions that the index answers: which term is this, where does this phrase stand, what is written there.
import { addTo } from '../layout.ts';
import { oneEditApart } from '../spelling.ts';
import { type Index, MARK_EVERY } from './format.ts';

const SNIPPET_BYTES = 180;

/** The first place in a sorted list whose item is not below `wanted`. */
export function lowerBound<Item extends number | string>(sorted: ArrayLike<Item>, wanted: Item): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as Item) < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function pagesWith({ postings, postingStarts }: Index, term: number): Uint32Array {
  return postings.subarray(postingStarts[term], postingStarts[term + 1]);
}

export function positionsOf({ positions, positionStarts }: Index, term: number): Uint32Array {
  return positions.subarray(positionStarts[term], positionStarts[term + 1]);
}

/** Finds the places in `texts` that are one edit from a text of three letters or more. */
export function typoFinder(texts: string[]): (typed: string) => number[] {
  // One edit changes the length by at most one, and leaves the first letter or the last as it was.
  const keyOf = (length: number, letter: number): number => length * 0x10000 + letter;
  const [byFirst, byLast] = [new Map<number, number[]>(), new Map<number, number[]>()];
  texts.forEach((text, i) => {
    addTo(byFirst, keyOf(text.length, text.charCodeAt(0)), i);
    addTo(byLast, keyOf(text.length, text.charCodeAt(text.length - 1)), i);
  });
  return (typed) => {
    const found = new Set<number>();
    for (let length = typed.length - 1; length <= typed.length + 1; length++) {
      const sameFirst = byFirst.get(keyOf(length, typed.charCodeAt(0)));
      const sameLast = byLast.get(keyOf(length, typed.charCodeAt(typed.length - 1)));
      for (const places of [sameFirst, sameLast]) {
        for (const i of places ?? []) if (oneEditApart(typed, texts[i] as string)) found.add(i);
      }
    }
    return [...found];
  };
}

type Finder = (page: number) => number | undefined;

/** Finds the first position at which a run of terms starts, in a page's title or in its text. */
export function phraseFinder(index: Index, terms: number[]): { inTitle: Finder; inText: Finder } {
  const { titleStarts, bodyStarts } = index;
  // The rarest word proposes places and the next rarest rules most of them out.
  const [rarest, ...others] = terms
    .map((term, offset) => ({ offset, positions: positionsOf(index, term) }))
    .sort((a, b) => a.positions.length - b.positions.length);
  function find(from = 0, to = 0): number | undefined {
    if (!rarest) return undefined;
    for (let i = lowerBound(rarest.positions, from + rarest.offset); i < rarest.positions.length; i++) {
      const start = (rarest.positions[i] as number) - rarest.offset;
      if (start >= to) break;
      if (
        others.every(({ offset, positions }) => positions[lowerBound(positions, start + offset)] === start + offset)
      ) {
        return start;
      }
    }
    return undefined;
  }
  return {
    inTitle: (page) => find(titleStarts[page], bodyStarts[page]),
    inText: (page) => find(bodyStarts[page], titleStarts[page + 1]),
  };
}

/** A line of the page's text from just before a position, or with none from its start. */
export function snippetAt({ marks, text, textStarts }: Index, page: number, position?: number): string {
  const [first = 0, last = 0] = [textStarts[page], textStarts[page + 1]];
  const marked = position === undefined ? 0 : (marks[Math.floor(position / MARK_EVERY)] ?? 0);
  const start = Math.max(first, marked);
  const end = Math.min(last, start + SNIPPET_BYTES);
  const line = text.toString('utf8', start, end);
  // A cut may fall inside a word, or inside a character.
  const whole = end < last ? `${line.replace(/( [^ ]{0,16}|\ufffd)$/, '')}…` : line;
  return start > first ? `…${whole}` : whole;
}
