// A Markdown parser throws some text away. This rule puts it back, so that every word of a note can be found.
import type { StateCore, Token } from 'markdown-it';

/** A bar in a link's label or in code does not end a cell, whatever the parser thinks. */
const CELL = /(?:\\.|\[\[[^[\]]{1,500}\]\]|`[^`]{1,500}`|[^|]){1,100000}|(?<=\|)(?=\|)/g;
const LANGUAGE = /^[!-~]*$/;
const COVERING = new Set(['inline', 'fence', 'code_block', 'tr_open']);

function tokenOf(state: StateCore, type: 'inline' | 'code_block', content: string): Token {
  return Object.assign(new state.Token(type, '', 0), { content, children: type === 'inline' ? [] : null });
}

/** The cells of a row, if it has more than its table's header. The parser keeps only as many as that has. */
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
  /** Lines that no block holds: definitions of links and footnotes, and lists nested past the parser's limit. */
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
    // One word above some code names its language. Anything else is a title, or text that was typed on the wrong line.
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
