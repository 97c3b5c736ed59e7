// Finds a quote in a page's text. It ignores differences only in white space, Markdown's marks and typographic quotes.
import { digest } from '../shared/crypto.ts';
import { CITATION_LIMITS } from '../shared/formats/citation.ts';
import type { Stretch } from './comments.ts';
import { clipped } from './layout.ts';
import { type Block, blocksOf, FRONT_MATTER_LABEL, markdownBlocks, oneLine, passagesOf, shown } from './passages.ts';
import { lowerBound } from './search/lookup.ts';
import { SPACED, scanWords } from './search/words.ts';
import { composed } from './spelling.ts';
import { type Story, textOf } from './story.ts';

/** Limits the search, because a page could contain the quote millions of times, each time inside a longer word. */
const MAX_TRIES = 10_000;

export const contentHashOf = (story: Story): string => digest(textOf(story));

/** A page's words, ready to be looked through. */
export interface Wording {
  blocks: Block[];
  /** The blocks, one to a line. */
  text: string;
  /** `text` with its quotes and white space normalised, for comparing. Every character keeps its position. */
  even: string;
  /** The start and end of each struck-out or commented stretch, as one sorted list. */
  withdrawn: number[];
  /** Where the text after the front matter starts. */
  bodyStart: number;
}

export interface Found {
  heading?: string;
  before: string;
  quote: string;
  after: string;
}

const evened = (text: string): string =>
  text
    .replace(/[\n\t]/g, ' ')
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[“”„‟«»]/g, '"');

/** Each is as long as the `~~` that it replaces. The parser removes NULs, so a note cannot forge these marks. */
const STRIKE_MARKS = { s_open: '\0(', s_close: '\0)' };
/** Tildes that our parser left as text, such as `~~these ~~`. A more lenient parser may show them as struck out. */
const LOOSE_TILDES = /~~.*?~~/g;
const STRUCK_HTML = /<(del|s|strike)(?: [^<>]*)?>(?:(?!<\1[ >])[\s\S])*?<\/\1>/gi;
const COMMENT = /%%.*?%%/gs;

const joined = (blocks: Block[]): string => blocks.map(({ text }) => text).join('\n');

/** Only the parser can tell which tildes pair, since some are code, escaped, or mean "about". */
function struckIn(marked: string): Stretch[] {
  const opened: number[] = [];
  return [...marked.matchAll(/\0[()]/g)].flatMap(({ index, 0: mark }): Stretch[] => {
    if (mark === STRIKE_MARKS.s_close) return [[opened.pop() ?? index, index + mark.length]];
    opened.push(index);
    return [];
  });
}

function withdrawnIn(story: Story, text: string): number[] {
  const marked = text.includes('~~') ? joined(blocksOf(story, STRIKE_MARKS)) : text;
  // A page with no `source` may be from an older release, which did not remove comments, so look for those too.
  const patterns = [LOOSE_TILDES, STRUCK_HTML, ...(story.source ? [] : [COMMENT])];
  const matched = patterns.flatMap((pattern) =>
    Array.from(marked.matchAll(pattern), ({ index, 0: whole }): Stretch => [index, index + whole.length]),
  );
  const merged: Stretch[] = [];
  for (const [start, end] of [...struckIn(marked), ...matched].sort(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged.flat();
}

export function wordingOf(story: Story): Wording {
  const blocks = blocksOf(story);
  const text = joined(blocks);
  const bodyStart = joined(blocks.filter(({ label }) => label === FRONT_MATTER_LABEL)).length;
  return { blocks, text, even: evened(text), withdrawn: withdrawnIn(story, text), bodyStart };
}

const LETTER = `[${SPACED}\\p{M}_\\u00ad\\u200c\\u200d\\u2060]`;
const JOINER = "['\\-‐‑]";
const IN_NUMBER = '(?:[.,:\\/^–]|\\*\\*?)';
/** The places where a quote may not start or end. Scripts that have no spaces can be cut between any two letters. */
const INSIDE = new RegExp(
  [
    `(?<=${LETTER})(?=${LETTER})|(?=\\p{M})`, // un|able, 30|0
    `(?<=${LETTER})(?=${JOINER}${LETTER})|(?<=${LETTER}${JOINER})(?=${LETTER})`, // can|'t, non-|refundable
    `(?<=\\d)(?=${IN_NUMBER}\\d|[%‰])|(?<=\\d${IN_NUMBER})(?=\\d)`, // 30|.5, 1,|500, 5|%
    '(?<=[\\-−]\\p{Sc}?)(?=\\p{Sc}?\\.?\\d)|(?<=(?:^|[^\\p{L}])\\.)(?=\\d)', // -|5, -$|5, .|5
  ].join('|'),
  'vy',
);

function isInsideWord(text: string, at: number): boolean {
  INSIDE.lastIndex = at;
  return INSIDE.test(text);
}

/** The forms of a quote to try: as written, rendered as Markdown, and with any unpaired Markdown marks removed. */
function readingsOf(quote: string): string[] {
  const rendered = markdownBlocks(quote)
    .map(({ text }) => text)
    .join(' ');
  const unpaired = rendered.replace(
    /(?<![^\s("“])[*_`]{1,3}(?=[\p{L}\p{N}])|(?<=[^\s*_`])[*_`]{1,3}(?=[\s.,;:!?)]|$)/gu,
    '',
  );
  const readings = [quote, rendered, unpaired].flatMap((text) => [text, text.replace(/(?<!\S)\|(?!\S)/g, ' ')]);
  return [...new Set(readings.map((text) => evened(oneLine(text))))].filter(Boolean);
}

function contextOf({ text, blocks }: Wording, start: number, end: number): Found {
  const { context, name } = CITATION_LIMITS;
  let [heading, label]: (string | undefined)[] = [];
  let at = 0;
  for (const block of blocks) {
    if (at > start) break;
    if (block.isHeading) heading = clipped(block.text, name);
    label = block.label;
    at += block.text.length + 1;
  }
  const before = shown(text.slice(Math.max(0, start - context - 1), start));
  const after = shown(text.slice(end, end + context + 1));
  return {
    heading: label ?? heading,
    // Cut the context at a word boundary, because half a word could be read as a different word.
    before: before.length > context ? `…${before.slice(1 - context).replace(/^\S{0,30}\s|^\p{Cs}/u, '')}` : before,
    quote: shown(text.slice(start, end)),
    after: after.length > context ? `${after.slice(0, context - 1).replace(/\s\S{0,30}$|\p{Cs}$/u, '')}…` : after,
  };
}

/** Why a quote was not found: no such words, or only as part of a word, or only inside withdrawn text. */
export type Miss = 'absent' | 'cut' | 'withdrawn';

/** The first place where the page has these words, with what stands around them. Front matter is tried last. */
export function findQuote(wording: Wording, quote: string): Found | Miss {
  const { even, withdrawn, bodyStart } = wording;
  function isWithdrawn(at: number): boolean {
    const next = lowerBound(withdrawn, at);
    return next % 2 === 1 && withdrawn[next] !== at;
  }
  const readings = readingsOf(composed(quote).replace(/\p{Cs}/gu, '\ufffd'));
  let miss: Miss = 'absent';
  for (const from of new Set([bodyStart, 0])) {
    for (const wanted of readings) {
      let start = even.indexOf(wanted, from);
      for (let tries = 0; start >= 0 && tries < MAX_TRIES; tries++, start = even.indexOf(wanted, start + 1)) {
        const ends = [start, start + wanted.length] as const;
        if (ends.some((at) => isInsideWord(even, at))) miss = 'cut';
        else if (ends.some(isWithdrawn)) miss = 'withdrawn';
        else return contextOf(wording, ...ends);
      }
    }
  }
  return miss;
}

/** A text's words, and its pairs of neighbouring words. */
function termsOf(text: string): Set<string> {
  const terms = new Set<string>();
  let previous = '';
  scanWords(text, {
    word(word) {
      terms.add(word).add(`${previous} ${word}`);
      previous = word;
    },
    extra() {},
  });
  return terms;
}

/** The passage that has the most in common with a quote. If none has anything, it is the first. */
export function nearestPassage({ blocks }: Wording, quote: string): { heading?: string; text: string } | undefined {
  const wanted = termsOf(quote);
  let [nearest, most]: [ReturnType<typeof nearestPassage>, number] = [undefined, -1];
  let heading: string | undefined;
  for (const block of blocks) {
    if (block.isHeading) heading = clipped(block.text, CITATION_LIMITS.name);
    for (const text of passagesOf(block)) {
      const shared = [...termsOf(text)].filter((term) => wanted.has(term)).length - (block.isHeading ? 0.5 : 0);
      if (shared > most) [nearest, most] = [{ heading: block.label ?? heading, text: shown(text).trim() }, shared];
    }
  }
  return nearest;
}
