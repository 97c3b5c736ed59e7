// Handles terminal escape codes, which can hide a secret: `grep --color` puts them in the middle of a token.
import type { Span } from '../../shared/secrets.ts';

const ESCAPE = String.raw`\x1b`;
const CODES = String.raw`${ESCAPE}(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|${ESCAPE}\\)|\([AB0])`;
const REAL = new RegExp(CODES, 'g');
/** A log or a script may spell a colour out, as `\u001b[32m`. */
const ANY = new RegExp(String.raw`${CODES}|(?:\\(?:u001[bB]|x1[bB]|033|e)|\^\[)\[[\d;]{0,40}[mK]`, 'g');
/** Whether a code carries no text, so that skipping it cannot hide a secret. The code for a link does carry text. */
const isBare = (code: string): boolean => code[1] !== ']';

export const withoutColours = (text: string): string => text.replace(REAL, '');

/** Searches the text with its colour codes removed, and returns positions in the original text. */
export function throughColours(text: string, find: (plain: string) => Span[]): Span[] {
  /** For each removed code, its position in the plain text and the total number of characters removed so far. */
  const cuts: { at: number; taken: number }[] = [];
  const plain = text.replace(ANY, (code, index: number) => {
    if (!isBare(code)) return code;
    const taken = cuts.at(-1)?.taken ?? 0;
    cuts.push({ at: index - taken, taken: taken + code.length });
    return '';
  });

  function placeOf(at: number): number {
    let [low, high] = [0, cuts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((cuts[middle]?.at ?? 0) <= at) low = middle + 1;
      else high = middle;
    }
    return at + (cuts[low - 1]?.taken ?? 0);
  }

  return find(plain)
    .filter(({ start, end }) => end > start)
    .map((span) => ({ ...span, start: placeOf(span.start), end: placeOf(span.end - 1) + 1 }));
}
