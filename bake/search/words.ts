// How text becomes words. A change here changes what a stored index means, so it needs a new index version.
import { composed, folded } from '../spelling.ts';

/** Scripts that put no space between words. Hangul does, but joins particles to them. */
const UNSPACED_SCRIPTS = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar', 'Tibetan'];
const UNSPACED = `[[${UNSPACED_SCRIPTS.map((script) => `\\p{sc=${script}}`).join('')}ーｰ]&&[\\p{L}\\p{N}]]`;
/** A letter or digit of any other script. It needs the `v` flag. */
export const SPACED = `[[\\p{L}\\p{N}]--${UNSPACED}]`;

/**
 * The first alternative is only a fast path: it matches plain ASCII words several times faster than the general one.
 */
const WORD = new RegExp(
  `([A-Za-z0-9]{1,64}(?![A-Za-z0-9\\x80-\\u{10ffff}]))|(${UNSPACED}[\\p{M}ﾞﾟ]{0,4})|` +
    `(${SPACED}[${SPACED}\\p{M}]{0,63})|\\p{Extended_Pictographic}`,
  'gv',
);

/** Where a camelCase word is split: `use|Cart`, `HTTP|Server` and `utf8|Decoder`, but not `UR|Ls`. */
const HUMP = /(?<=[\p{Ll}\p{N}]\p{M}*)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s(?!\p{Ll}))\p{Ll})/u;
/** A key or a hash also mixes cases. It is not split, because its parts are shorter than this on average. */
const MIN_MEAN_PART = 2.5;

/** The parts of a word that is written in camelCase or PascalCase, and none for any other word. */
export function partsOf(written: string): string[] {
  if (!/.\p{Lu}/u.test(written)) return [];
  const parts = written.split(HUMP);
  return parts.length > 1 && written.length / parts.length >= MIN_MEAN_PART ? parts.map(folded) : [];
}

export interface Listener {
  /** A word, which has a place in phrases. In an unspaced script each letter is one. */
  word(word: string, unspaced: boolean, written: string): void;
  /** A term that is only counted: an emoji, or two neighbouring letters of an unspaced script. */
  extra(term: string): void;
}

/** A query or a name as search sees it: without the targets of Markdown links, which would break a phrase. */
export function searchable(text: string): string {
  return composed(text).replace(/\]\([^()\s]*\)/g, ']');
}

export function scanWords(text: string, listener: Listener): void {
  let previous = '';
  WORD.lastIndex = 0;
  for (let match = WORD.exec(text); match; match = WORD.exec(text)) {
    const [written, ascii, unspaced, spaced] = match;
    if (!(ascii ?? unspaced ?? spaced)) {
      listener.extra(written);
      continue;
    }
    const word = ascii ? ascii.toLowerCase() : folded(written);
    listener.word(word, Boolean(unspaced), written);
    if (unspaced && previous) listener.extra(previous + word);
    previous = unspaced ? word : '';
  }
}

/** Normalises a title or a query for comparing names. The result is its words or, if it has none, its symbols. */
export function nameOf(text: string, inParts = false): string {
  let name = '';
  scanWords(searchable(text), {
    word(whole, unspaced, written) {
      const word = (inParts && partsOf(written).join(' ')) || whole;
      name += name && !unspaced ? ` ${word}` : word;
    },
    extra() {},
  });
  return name || folded(text).trim();
}
