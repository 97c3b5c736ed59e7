// Lookups in the index: a term's id, its rarity, its near spellings, and the positions of a phrase.
import { addTo } from '../layout.ts';
import { oneEditApart } from '../spelling.ts';
import { type Index, rarity } from './format.ts';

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

/** The place of a text in a sorted list, or no place. */
export function placeIn(sorted: string[], text: string): number[] {
  const place = lowerBound(sorted, text);
  return sorted[place] === text ? [place] : [];
}

export function pagesWith({ postings, postingStarts }: Index, stem: number): Uint32Array {
  return postings.subarray(postingStarts[stem], postingStarts[stem + 1]);
}

export const rarityOf = (index: Index, stem: number): number =>
  rarity(pagesWith(index, stem).length, index.bodyStarts.length);

export function positionsOf({ positions, positionStarts }: Index, term: number): Uint32Array {
  return positions.subarray(positionStarts[term], positionStarts[term + 1]);
}

/** How many letters one edit is sure to leave unchanged, either at the start or at the end of a text of this length. */
const keptOf = (length: number): number => Math.max(1, (length - 1) >> 1);

/** Hashes a length together with `keptOf(length)` letters of the text, taken from `start`. */
function keyOf(text: string, start: number, length: number): number {
  let hash = length;
  for (let i = 0; i < keptOf(length); i++) hash = (hash * 31 + text.charCodeAt(start + i)) & 0x3fffffff;
  return hash;
}

/** Finds the places in `texts` that are one edit from a text of three letters or more. */
export function typoFinder(texts: string[]): (typed: string) => number[] {
  const [byStart, byEnd] = [new Map<number, number[]>(), new Map<number, number[]>()];
  texts.forEach((text, i) => {
    addTo(byStart, keyOf(text, 0, text.length), i);
    addTo(byEnd, keyOf(text, text.length - keptOf(text.length), text.length), i);
  });
  return (typed) => {
    const found = new Set<number>();
    for (let length = typed.length - 1; length <= typed.length + 1; length++) {
      const sameStart = byStart.get(keyOf(typed, 0, length));
      const sameEnd = byEnd.get(keyOf(typed, typed.length - keptOf(length), length));
      for (const places of [sameStart, sameEnd]) {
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
  // For speed, take candidate positions from the rarest word, and test the other words in order of rarity.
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
