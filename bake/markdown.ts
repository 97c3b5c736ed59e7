// Markdown as Obsidian reads it. Links and a page's words both come from this one parser.
import MarkdownIt, { type Token } from 'markdown-it';
import { restoreLostText } from './lost-text.ts';

const WIKI_LINK = /!?\[\[([^[\]\n]{1,500})\]\]/y;
/**
 * Asterisks that mean multiplication, as in `2*3*4` and `2**8`. Read as emphasis, they would vanish and leave `234`.
 */
const TIMES = /(?<=[A-Za-z\d)])\*(?=[A-Za-z\d(])|(?<=\d)\*\*(?=\d)/y;

export const markdown = new MarkdownIt({ html: false });

markdown.core.ruler.after('block', 'lost_text', restoreLostText);

markdown.inline.ruler.before('link', 'wiki_link', (state, silent) => {
  WIKI_LINK.lastIndex = state.pos;
  const inner = WIKI_LINK.exec(state.src)?.[1];
  // `[[1]](page.md)` is an ordinary link whose label has brackets.
  if (!inner || WIKI_LINK.lastIndex > state.posMax || state.src[WIKI_LINK.lastIndex] === '(') return false;
  if (!silent) state.push('wiki_link', '', 0).content = inner;
  state.pos = WIKI_LINK.lastIndex;
  return true;
});

markdown.inline.ruler.before('emphasis', 'times', (state, silent) => {
  TIMES.lastIndex = state.pos;
  const stars = TIMES.exec(state.src)?.[0];
  if (!stars) return false;
  if (!silent) state.pending += stars;
  state.pos += stars.length;
  return true;
});

/** What is written on either side of struck-out text. */
export type StrikeMarks = Record<'s_open' | 's_close', string>;

/** Struck-out text keeps its tildes, since without them it would say the opposite. */
const TILDES: StrikeMarks = { s_open: '~~', s_close: '~~' };

function wordsIn({ type, content, children }: Token, marks: StrikeMarks): string {
  if (type === 's_open' || type === 's_close') return marks[type];
  if (type === 'wiki_link') return content.slice(content.indexOf('|') + 1);
  if (type === 'softbreak' || type === 'hardbreak') return ' ';
  return children ? children.map((child) => wordsIn(child, marks)).join('') : content;
}

/** What a reader sees of a run of inline text: no marks, and for a link its label. */
export function plainText(inline: Token, marks = TILDES): string {
  return wordsIn(inline, marks).replace(/(?<![\w=])==([^\s=](?:[^=]{0,2000}[^\s=])?)==(?![\w=])/g, '$1');
}
