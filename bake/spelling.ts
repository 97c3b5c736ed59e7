// How near two spellings are.

const PLAIN_LETTERS: Record<string, string> = { ß: 'ss', ς: 'σ', ı: 'i', ø: 'o', ł: 'l', đ: 'd', æ: 'ae', œ: 'oe' };

/** Accents, Hebrew and Arabic vowel points, and variation selectors. Marks that spell a word, as in Thai, stay. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u05bf\u05c1\u05c2]|[\u064b-\u065f]|\u0640|\p{VS}/gu;

/**
 * Normalises to NFC. Runs of 31 marks are dropped first: ordering them is slow, and no language needs them (UAX #15,
 * section 13).
 */
export const composed = (text: string): string => text.replace(/\p{M}{31}/gu, '').normalize('NFC');

/** The text without its differences of case, accent and width. */
export function folded(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(OPTIONAL_MARKS, '')
    .replace(/[ßςıøłđæœ]/g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize('NFC');
}

/** Whether one letter dropped, added or changed, or two neighbours swapped, makes `a` into `b`. */
export function oneEditApart(a: string, b: string): boolean {
  let start = 0;
  let endA = a.length;
  let endB = b.length;
  while (start < endA && start < endB && a.charCodeAt(start) === b.charCodeAt(start)) start++;
  while (endA > start && endB > start && a.charCodeAt(endA - 1) === b.charCodeAt(endB - 1)) {
    endA--;
    endB--;
  }
  if (Math.max(endA, endB) - start === 1) return true;
  return endA - start === 2 && endB - start === 2 && a[start] === b[start + 1] && a[start + 1] === b[start];
}

/** Scores other texts from 0 to 1 by the pairs of letters that they share with this one. */
function likenessTo(text: string): (other: string) => number {
  const pairsOf = (written: string): Set<number> => {
    const padded = ` ${folded(written).replaceAll('-', ' ')} `;
    const pairs = new Set<number>();
    for (let i = 1; i < padded.length; i++) pairs.add((padded.charCodeAt(i - 1) << 16) | padded.charCodeAt(i));
    return pairs;
  };
  const wanted = pairsOf(text);
  return (other) => {
    const pairs = pairsOf(other);
    let shared = 0;
    for (const pair of pairs) if (wanted.has(pair)) shared++;
    return (2 * shared) / (wanted.size + pairs.size);
  };
}

/** The few items most like the wanted text, by any of their names. Ties keep their order. */
export function closest<Item>(wanted: string, items: Iterable<Item>, namesOf: (item: Item) => string[]): Item[] {
  const likeness = likenessTo(wanted.slice(0, 200));
  return Array.from(items, (item) => ({ item, score: Math.max(...namesOf(item).map(likeness)) }))
    .filter(({ score }) => score >= 0.4)
    .sort((a, b) => b.score - a.score)
    .slice(0, 5)
    .map(({ item }) => item);
}
