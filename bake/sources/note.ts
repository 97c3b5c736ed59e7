// One Markdown file: its front matter, its title and the links that it writes.
import MarkdownIt, { type Token } from 'markdown-it';
import { parseDocument } from 'yaml';
import { CodedError } from '../../shared/errors.ts';
import { vertexFrom } from '../../shared/formats/city/lattice.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { isString, type Story } from '../story.ts';
import { titleFrom } from './draft.ts';

const MAX_FRONT_MATTER = 65_536;
const MAX_ALIASES = 32;

export interface Link {
  /** A note's name or path, without heading or label. */
  target: string;
  /** Written as `[[target]]`, and not as a path from this file. */
  wiki: boolean;
}

export interface Note extends Story {
  /** Empty if the file gives none. */
  title: string;
  aliases: string[];
  posture?: number;
  links: Link[];
}

const WIKI_LINK = /\[\[([^[\]\n]{1,500})\]\]/y;

const markdown = new MarkdownIt('commonmark', { html: false });
markdown.inline.ruler.before('link', 'wiki_link', (state, silent) => {
  WIKI_LINK.lastIndex = state.pos;
  const inner = WIKI_LINK.exec(state.src)?.[1];
  // `[[1]](page.md)` is an ordinary link whose label has brackets.
  if (!inner || WIKI_LINK.lastIndex > state.posMax || state.src[WIKI_LINK.lastIndex] === '(') return false;
  if (!silent) state.push('wiki_link', '', 0).content = inner;
  state.pos = WIKI_LINK.lastIndex;
  return true;
});

/** In a table, the bar before a label is escaped. */
const wikiLink = (inner: string): Link => ({ target: inner.split(/\\?\||#/, 1)[0]?.trim() ?? '', wiki: true });

function linkIn(token: Token): Link[] {
  if (token.type === 'wiki_link') return [wikiLink(token.content)];
  const url = token.attrGet('href') ?? token.attrGet('src');
  if (!url || /^([a-z][a-z0-9+.-]*:|\/\/)/i.test(url)) return [];
  const written = url.split(/[#?]/, 1)[0] ?? '';
  return [{ target: markdown.utils.lib.mdurl.decode(written, ''), wiki: false }];
}

function plainText({ type, content }: Token): string {
  if (type === 'wiki_link') return content.split('|').at(-1) ?? '';
  return type === 'softbreak' ? ' ' : type === 'image' ? '' : content;
}

/** The failsafe schema reads every value as text, so a posture of 001100 keeps its zeros. */
function parseFrontMatter(yaml: string): JsonObject | undefined {
  if (yaml.length > MAX_FRONT_MATTER) return undefined;
  try {
    const document = parseDocument(yaml, { schema: 'failsafe', logLevel: 'silent' });
    const fields: unknown = document.toJS() || {};
    if (document.errors.length > 0 || !isObject(fields)) return undefined;
    return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name.toLowerCase(), value]));
  } catch {
    return undefined; // The parser throws on aliases that dangle or multiply.
  }
}

/** `fields` is absent if the front matter is broken. */
function splitFrontMatter(text: string): { fields?: JsonObject; body: string } {
  if (!/^---[ \t]*\n/.test(text)) return { fields: {}, body: text };
  const [block = '', yaml = ''] = /^---[ \t]*(\n.*?)??\n(?:---|\.\.\.)[ \t]*(?:\n|$)/s.exec(text) ?? [];
  return { fields: block ? parseFrontMatter(yaml) : undefined, body: text.slice(block.length) };
}

const textsIn = (value: unknown): string[] => [value].flat().filter(isString).filter(Boolean);

export function parseNote(written: string, warn: (reason: string) => void): Note {
  if (written.includes('\0')) throw new CodedError('bad_text', 'It is not UTF-8 text. Save it as UTF-8.');
  const text = written.replace(/\r\n?/g, '\n');
  const { fields: sound, body } = splitFrontMatter(text);
  if (!sound) warn('Its front matter is not closed, valid YAML under 64 KiB. It is kept as text, and sets nothing.');
  const fields = sound ?? {};
  const blocks = markdown.parse(body, {});
  const heading = blocks.find((_, i) => blocks[i - 1]?.type === 'heading_open');
  const properties = Object.values(fields).flatMap(textsIn);
  const posture = vertexFrom(textsIn(fields.posture).join(' '));
  if (posture === undefined && fields.posture) warn('Its posture is not a vertex such as 101100, and was ignored.');
  return {
    title: titleFrom(textsIn(fields.title)[0] ?? heading?.children?.map(plainText).join('') ?? ''),
    aliases: textsIn(fields.aliases ?? fields.alias)
      .slice(0, MAX_ALIASES)
      .map(titleFrom),
    posture,
    story: [{ type: 'markdown', text: sound ? body : text }],
    links: [
      ...properties.flatMap((value) =>
        Array.from(value.matchAll(/\[\[([^[\]]+)\]\]/g), ([, inner = '']) => wikiLink(inner)),
      ),
      ...blocks.flatMap(({ children }) => children?.flatMap(linkIn) ?? []),
    ],
  };
}
