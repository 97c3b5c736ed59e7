// Finds the comments in a note. Comment marks also appear in code, in maths and by accident, and those must hide
// nothing.
import { markdown } from './markdown.ts';
import { lowerBound } from './search/lookup.ts';

export type Stretch = [start: number, end: number];

export interface Comments {
  closed: Stretch[];
  /** The positions of opening marks that are never closed. */
  unclosed: number[];
}

interface Mark {
  at: number;
  /** The first line of its paragraph, heading or table row. */
  block: number;
  line: number;
  startsLine: boolean;
  /** It stands in code, maths or an address, or after a backslash. */
  isLiteral: boolean;
}

/** Inline text in which a comment mark has no effect. `$…$` counts as maths by Pandoc's rule, which ignores prices. */
const LITERAL = new RegExp(
  [
    /\\./,
    /(?<!`)(`{1,8})(?!`)[\s\S]+?(?<!`)\1(?!`)/,
    /\$\$[\s\S]+?\$\$/,
    /\$(?=\S)[^$\n]+(?<=\S)\$(?!\d)/,
    /<(?<tag>code|pre|kbd)>(?:(?!<\k<tag>>)[\s\S])*?<\/\k<tag>>/,
    /:\/\/[^\s<>()]*[^\s<>()%](?=%*[\s<>()]|%*$)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
/** Maths between two lines of `$$` may hold blank lines, and so span paragraphs. */
const MATHS_FENCE = /^[\s>]*\$\$\s*$/;

/** For each line: the first line of its block, and whether that is a block of code or maths. */
function blocksByLine(text: string, lines: string[]): { blocks: number[]; isCode: boolean[] } {
  const [blocks, isCode] = [lines.map((_, line) => line), lines.map(() => false)];
  const tokens: Parameters<typeof markdown.block.parse>[3] = [];
  markdown.block.parse(text, markdown, {}, tokens);
  let maths: number | undefined;
  for (const { type, map } of tokens) {
    if (!map) continue;
    if (type === 'fence' || type === 'code_block') isCode.fill(true, ...map);
    if (type !== 'inline') continue;
    blocks.fill(map[0], ...map);
    for (let line = map[0]; line < map[1]; line++) {
      if (!MATHS_FENCE.test(lines[line] ?? '')) continue;
      if (maths !== undefined) isCode.fill(true, maths, line + 1);
      maths = maths === undefined && line === map[0] ? line : undefined;
    }
  }
  return { blocks, isCode };
}

function marksIn(text: string, pattern: RegExp): Mark[] {
  const lines = text.split('\n');
  const { blocks, isCode } = blocksByLine(text, lines);
  const starts = [0];
  for (const line of lines) starts.push((starts.at(-1) as number) + line.length + 1);

  let literals = { block: -1, edges: [] as number[] };
  function isInLiteral(at: number, block: number): boolean {
    if (literals.block !== block) {
      const from = starts[block] as number;
      const found = text.slice(from, starts[lowerBound(blocks, block + 1)]).matchAll(LITERAL);
      literals = { block, edges: [...found].flatMap(({ index, 0: all }) => [from + index, from + index + all.length]) };
    }
    return lowerBound(literals.edges, at + 1) % 2 === 1;
  }

  return Array.from(text.matchAll(pattern), ({ index: at }) => {
    const line = lowerBound(starts, at + 1) - 1;
    const [block, start] = [blocks[line] as number, starts[line] as number];
    const startsLine = at - start < 80 && /^[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?$/.test(text.slice(start, at));
    return { at, block, line, startsLine, isLiteral: Boolean(isCode[line]) || isInLiteral(at, block) };
  });
}

/** Obsidian's `%%` both opens and closes, so one stray mark would swap what is shown with what is hidden. */
function obsidianComments(text: string): Comments {
  const marks = marksIn(text, /%%/g);
  const live = marks.flatMap(({ isLiteral }, i) => (isLiteral ? [] : i));
  const follows = ({ at }: Mark, pattern: RegExp): boolean => pattern.test(text[at - 1] ?? '');
  const endsLine = ({ at }: Mark): boolean => /^[ \t]*(\n|$)/.test(text.slice(at + 2, at + 82));

  /**
   * Finds the mark that closes the nth non-literal one. If an odd number remain, one is a stray or is closed inside
   * code.
   */
  function partnerOf(n: number, open: Mark): Mark | undefined {
    const [close, after] = [marks[live[n + 1] ?? -1], marks[live[n + 2] ?? -1]];
    const isOdd = (live.length - n) % 2 === 1;
    // A backtick or an indent inside a comment can make its closing mark look like code.
    const next = marks[(live[n] as number) + 1];
    if (isOdd && next?.isLiteral && !follows(open, /\S/) && !follows(next, /`/)) {
      if (next.line === open.line || (open.startsLine && endsLine(next))) return next;
    }
    if (!close) return undefined;
    const isPercentage = follows(open, /\d/) && !/[\p{L}\p{N}]/u.test(text[open.at + 2] ?? '');
    if (isPercentage && (isOdd || follows(close, /\d/))) return undefined;
    if (close.block === open.block) return close;
    const opensAnother = after?.block === close.block || (close.startsLine && !open.startsLine);
    return isOdd && opensAnother ? undefined : close;
  }

  const comments: Comments = { closed: [], unclosed: [] };
  let from = 0;
  for (const [n, i] of live.entries()) {
    const open = marks[i] as Mark;
    if (open.at < from) continue;
    const close = partnerOf(n, open);
    if (close) {
      from = close.at + 2;
      comments.closed.push([open.at, from]);
    } else comments.unclosed.push(open.at);
  }
  return comments;
}

/** As in CommonMark, only a comment that starts its line can run past the end of its paragraph. */
function htmlComments(text: string): Comments {
  const marks = marksIn(text, /<!(?=--)|-->/g);
  const closers = marks.filter(({ at }) => text[at] === '-');
  const places = closers.map(({ at }) => at);
  const comments: Comments = { closed: [], unclosed: [] };
  let from = 0;
  for (const { at, block, startsLine, isLiteral } of marks) {
    if (at < from || isLiteral || text[at] === '-') continue;
    const close = closers[lowerBound(places, at)];
    if (close && (startsLine || close.block === block)) {
      from = close.at + 3;
      comments.closed.push([at, from]);
    } else comments.unclosed.push(at);
  }
  return comments;
}

/** In `text`, lines end in LF. */
export function commentsIn(text: string, kind: 'obsidian' | 'html'): Comments {
  if (!text.includes(kind === 'html' ? '<!--' : '%%')) return { closed: [], unclosed: [] };
  return kind === 'html' ? htmlComments(text) : obsidianComments(text);
}

export function withoutComments(text: string, { closed }: Comments): string {
  return [...closed, [text.length]].map(([start], i) => text.slice(closed[i - 1]?.[1] ?? 0, start)).join('');
}
