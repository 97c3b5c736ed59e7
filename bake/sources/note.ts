// One Markdown file: its front matter, its title and the links that it writes.
import type { Token } from 'markdown-it';
import { parseDocument } from 'yaml';
import { CodedError } from '../../shared/errors.ts';
import { vertexFrom } from '../../shared/formats/city/lattice.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { clipped } from '../layout.ts';
import { markdown, plainText, withoutComments } from '../markdown.ts';
import { isString, type Story } from '../story.ts';
import { titleFrom } from './draft.ts';

const MAX_FRONT_MATTER = 65_536;
const MAX_ALIASES = 32;
const MAX_TAGS = 64;
const MAX_DESCRIPTION = 1000;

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

/** In a table, the bar before a label is escaped. */
const wikiLink = (inner: string): Link => ({ target: inner.split(/\\?\||#/, 1)[0]?.trim() ?? '', wiki: true });

function linkIn(token: Token): Link[] {
  if (token.type === 'wiki_link') return [wikiLink(token.content)];
  const url = token.attrGet('href') ?? token.attrGet('src');
  if (!url || /^([a-z][a-z0-9+.-]*:|\/\/)/i.test(url)) return [];
  const written = url.split(/[#?]/, 1)[0] ?? '';
  return [{ target: markdown.utils.lib.mdurl.decode(written, ''), wiki: false }];
}

/** The failsafe schema reads every value but null as text, so a posture of 001100 keeps its zeros. */
function parseFrontMatter(yaml: string): JsonObject | undefined {
  if (yaml.length > MAX_FRONT_MATTER) return undefined;
  try {
    // A link that was copied from a table has `\|`, which YAML forbids between double quotes.
    const mended = yaml.replace(/\\./g, (escaped) => (escaped === '\\|' ? '|' : escaped));
    const document = parseDocument(mended, { schema: 'failsafe', customTags: ['null'], logLevel: 'silent' });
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
  const { fields: sound, body: afterFields } = splitFrontMatter(text);
  const body = withoutComments(afterFields, 'obsidian');
  if (!sound) warn('Its front matter is not closed, valid YAML under 64 KiB. It is kept as text, and sets nothing.');
  const fields = sound ?? {};
  const blocks = markdown.parse(body, {});
  // A drawing's headings are its plugin's, and not its author's.
  const heading = blocks[0]?.tag === 'h1' && !fields['excalidraw-plugin'] ? blocks[1] : undefined;
  const tags = textsIn(fields.tags ?? fields.tag).flatMap((tag) => tag.split(/[\s,#]+/).filter(Boolean));
  const [description] = textsIn(fields.description);
  const properties = Object.values(fields).flatMap(textsIn);
  const posture = vertexFrom(textsIn(fields.posture).join(' '));
  if (posture === undefined && fields.posture) warn('Its posture is not a vertex such as 101100, and was ignored.');
  return {
    title: titleFrom(textsIn(fields.title)[0] ?? (heading ? plainText(heading) : '')),
    aliases: textsIn(fields.aliases ?? fields.alias)
      .slice(0, MAX_ALIASES)
      .map(titleFrom),
    tags: tags.length > 0 ? tags.slice(0, MAX_TAGS).map(titleFrom) : undefined,
    description: description && clipped(description, MAX_DESCRIPTION),
    posture,
    story: [{ type: 'markdown', text: sound ? body : withoutComments(text, 'obsidian') }],
    links: [
      ...properties.flatMap((value) =>
        Array.from(value.matchAll(/\[\[([^[\]]+)\]\]/g), ([, inner = '']) => wikiLink(inner)),
      ),
      ...blocks.flatMap(({ children }) => children?.flatMap(linkIn) ?? []),
    ],
  };
}
