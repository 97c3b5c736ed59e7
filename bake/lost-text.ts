// A Markdown parser throws some text away. This rule puts it back, so that every word of a note can be found.
import type { StateCore, Token } from 'markdown-it';

/** Splits a table row into cells. Unlike the parser, it does not end a cell at a `|` inside a wiki link or code. */
const CELL = /(?:\\.|\[\[[^[\]]{1,500}\]\]|`[^`]{1,500}`|[^|]){1,100000}|(?<=\|)(?=\|)/g;
const LANGUAGE = /^[!-~]*$/;
const COVERING = new Set(['inline', 'fence', 'code_block', 'tr_open']);

function tokenOf(state: StateCore, type: 'inline' | 'code_block', content: string): Token {
  return Object.assign(new state.Token(type, '', 0), { content, children: type === 'inline' ? [] : null });
}

/** Returns a row's cells if it has more than the table's header, because the parser drops the extra ones. */
function overflowingCells(row: string, columns: number): string[] | undefined {
  const bare = row.replace(/^[\s>]+/, '').trimEnd();
  const count = bare.replace(/^\||(?<!\\)\|$/g, '').split(/(?<!\\)\|/).length;
  return count > columns ? (bare.match(CELL) ?? []).map((cell) => cell.trim().replaceAll('\\|', '|')) : undefined;
}

/** It runs once blocks are parsed, and before their inline text is. */
export function restoreLostText(state: StateCore): void {
  const lines = state.src.split('\n');
  const tokens: Token[] = [];
  let covered = 0;
  /** Restores lines that are in no block: link and footnote definitions, and lists nested past the parser's limit. */
  function restoreUpTo(end: number): void {
    for (; covered < end; covered++) {
      const line = (lines[covered] ?? '').replace(/^[\s>]*(?:\d+[.)]\s*$)?/, '');
      if (/[\p{L}\p{N}]/u.test(line)) tokens.push(tokenOf(state, 'code_block', line));
    }
  }

  let row: { source: string; start: number } | undefined;
  for (const token of state.tokens) {
    const { type, map, info } = token;
    if (map && (COVERING.has(type) || token.nesting === 1)) restoreUpTo(map[0]);
    if (map && COVERING.has(type)) covered = Math.max(covered, map[1]);
    // A single word after a code fence names the language. Anything else there is a title or misplaced text, so keep
    // it.
    if (type === 'fence' && !(token.content && LANGUAGE.test(info.trim())))
      tokens.push(tokenOf(state, 'code_block', info));
    if (type === 'tr_open' && map) row = { source: lines[map[0]] ?? '', start: tokens.length + 1 };
    if (type === 'tr_close' && row && tokens.at(-1)?.type === 'td_close') {
      const cells = overflowingCells(row.source, tokens.slice(row.start).filter(({ children }) => children).length);
      if (cells) tokens.length = row.start;
      for (const cell of cells ?? []) tokens.push(tokenOf(state, 'inline', cell));
    }
    tokens.push(token);
  }
  restoreUpTo(lines.length);
  state.tokens = tokens;
}
