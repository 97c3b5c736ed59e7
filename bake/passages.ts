// Extracts a page's text as a reader sees it, without Markdown's marks. Search and citations both use this text, so
// anything that search shows can be quoted.
import { isObject } from '../shared/json.ts';
import { commentsIn, withoutComments } from './comments.ts';
import { markdown, plainText, type StrikeMarks } from './markdown.ts';
import { composed } from './spelling.ts';
import { FRONT_MATTER, isString, PLAIN_TEXT, pageLabelOf, type Story } from './story.ts';

const MAX_PASSAGE = 320;

export const FRONT_MATTER_LABEL = 'Front matter';

/** A paragraph, heading, list item, table row or piece of code, on one line. A row's cells are separated by tabs. */
export interface Block {
  text: string;
  isHeading: boolean;
  /**
   * A label in place of a heading, such as `Page 3` in a PDF. It is not page text, so it cannot be searched or quoted.
   */
  label?: string;
}

export const oneLine = (text: string): string => text.replace(/\s{2,}|[^\S ]/g, ' ').trim();

/** Words as they are shown and signed, with a bar between cells. */
export const shown = (words: string): string => words.replaceAll('\t', ' | ');

export function markdownBlocks(source: string, marks?: StrikeMarks): Block[] {
  const blocks: Block[] = [];
  let cells: string[] | undefined;
  let number = '';
  const lines = source.replace(/\r\n?/g, '\n');
  const tokens = markdown.parse(withoutComments(lines, commentsIn(lines, 'html')), {});
  for (const [i, token] of tokens.entries()) {
    const { type } = token;
    if (type === 'list_item_open') number = token.info && `${token.info}${token.markup} `;
    else if (type === 'tr_open') cells = [];
    else if (type === 'tr_close') {
      // Show an empty cell as a dot, or the next cell would seem to be in its column.
      const row = cells?.some(Boolean) ? cells.map((cell) => cell || '·') : [];
      blocks.push({ text: row.join('\t'), isHeading: false });
      cells = undefined;
    } else if (type === 'inline' || type === 'fence' || type === 'code_block') {
      const text = oneLine(number + (type === 'inline' ? plainText(token, marks) : token.content));
      if (cells) cells.push(text);
      else blocks.push({ text, isHeading: tokens[i - 1]?.type === 'heading_open' });
      number = '';
    }
  }
  return blocks.filter(({ text }) => text);
}

function literalBlocks(texts: string[], label?: string): Block[] {
  return texts
    .map(oneLine)
    .filter(Boolean)
    .map((text) => ({ text, isHeading: false, label }));
}

export function blocksOf({ story }: Story, marks?: StrikeMarks): Block[] {
  return story.flatMap((item) => {
    if (!isObject(item) || !isString(item.text)) return [];
    const text = composed(item.text);
    // A property runs to the next line that is neither indented nor an item of its list.
    if (item.type === FRONT_MATTER) return literalBlocks(text.split(/\n(?=[^\s-])/), FRONT_MATTER_LABEL);
    if (item.type === PLAIN_TEXT) return literalBlocks(text.split(/\n[^\S\n]*\n/), pageLabelOf(item));
    return item.type === 'code' ? literalBlocks([text]) : markdownBlocks(text, marks);
  });
}

/** Where to end a passage that starts here: after a sentence, or failing that a word, or failing that a character. */
function passageEnd(text: string, start: number): number {
  if (text.length - start <= MAX_PASSAGE) return text.length;
  const window = text.slice(start, start + MAX_PASSAGE);
  const head =
    /^.{40,}(?:[.!?]["”’)]?\s|[。！？])/.exec(window) ?? /^.+\s/.exec(window) ?? /^.+(?=\P{M}.)/u.exec(window);
  return start + (head?.[0].length ?? MAX_PASSAGE);
}

/** A block in pieces that are short enough to read at a glance. They join to give it again. */
export function passagesOf({ text }: Block): string[] {
  const passages: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = passageEnd(text, start);
    passages.push(text.slice(start, end));
    start = end;
  }
  return passages;
}
