// One note: its front matter, its title and the links that it writes.
import type { Token } from 'markdown-it';
import { type Document, isScalar, parseDocument, visit } from 'yaml';
import { vertexFrom } from '../../shared/formats/city/lattice.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { commentsIn, type Stretch, withoutComments } from '../comments.ts';
import { clipped } from '../layout.ts';
import { markdown, plainText } from '../markdown.ts';
import { lowerBound } from '../search/lookup.ts';
import { FRONT_MATTER, isString, PLAIN_TEXT, type Story } from '../story.ts';
import { notText, type Remarks, titleFrom } from './draft.ts';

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

interface FrontMatter {
  fields: JsonObject;
  text: string;
}

/**
 * Front matter is kept as written, because YAML would drop the end of `title: Issue #42` as a comment. Only escapes are
 * decoded. A valid `posture` line is removed, or every page would match a search for that word.
 */
function frontMatterText(yaml: string, document: Document): string {
  const edits: [start: number, end: number, text: string][] = [];
  visit(document, {
    Pair(_, { key, value }, parents) {
      if (parents.length > 2 || !isScalar(key) || key.value !== 'posture' || !isScalar(value)) return undefined;
      if (!key.range || !value.range || vertexFrom(String(value.value)) === undefined) return undefined;
      edits.push([key.range[0], value.range[1], '']);
      return visit.SKIP;
    },
    Scalar(_, { range, type, value }) {
      const quote = type === 'QUOTE_DOUBLE' ? '"' : "'";
      if (range && type?.startsWith('QUOTE'))
        edits.push([range[0], range[1], quote + String(value).replaceAll('\0', '') + quote]);
    },
  });
  const pieces = edits.map(([start, , text], i) => yaml.slice(edits[i - 1]?.[1] ?? 0, start) + text);
  return (pieces.join('') + yaml.slice(edits.at(-1)?.[1] ?? 0)).trim();
}

/** The failsafe schema reads every value but null as text, so a posture of 001100 keeps its zeros. */
function parseFrontMatter(yaml: string): FrontMatter | undefined {
  if (yaml.length > MAX_FRONT_MATTER) return undefined;
  try {
    // A link that was copied from a table has `\|`, which YAML forbids between double quotes.
    const mended = yaml.replace(/\\./g, (escaped) => (escaped === '\\|' ? '|' : escaped));
    const document = parseDocument(mended, { schema: 'failsafe', customTags: ['null'], logLevel: 'silent' });
    const fields: unknown = document.toJS() || {};
    if (document.errors.length > 0 || !isObject(fields)) return undefined;
    const named = Object.entries(fields).map(([name, value]) => [name.toLowerCase(), value]);
    return { fields: Object.fromEntries(named), text: frontMatterText(mended, document) };
  } catch {
    return undefined; // The parser throws on aliases that dangle or multiply.
  }
}

/** Broken front matter may be prose between two rules, so it is baked with the body. `rest` is then what follows it. */
function splitFrontMatter(text: string, { warn }: Remarks): { front?: FrontMatter; body: string; rest?: string } {
  if (!/^---[ \t]*\n/.test(text)) return { body: text };
  const [block = '', yaml = ''] = /^---[ \t]*(\n.*?)??\n(?:---|\.\.\.)[ \t]*(?:\n|$)/s.exec(text) ?? [];
  const front = block ? parseFrontMatter(yaml) : undefined;
  if (front) return { front, body: text.slice(block.length) };
  warn('Its front matter is not closed, valid YAML under 64 KiB. It is kept as text, and sets nothing.');
  return { body: text, rest: text.slice(block.length) };
}

/**
 * Removes `%%` comments, and reports the lines of every comment. `body` is the part of `text` after the front matter.
 */
function uncommented(body: string, text: string, { warn, omit }: Remarks): string {
  const [obsidian, html] = [commentsIn(body, 'obsidian'), commentsIn(body, 'html')];
  let breaks: number[] | undefined;
  function lineAt(at: number): number {
    breaks ??= Array.from(text.matchAll(/\n/g), ({ index }) => index);
    return lowerBound(breaks, text.length - body.length + at) + 1;
  }
  const linesOf = (stretch: Stretch): string => [...new Set(stretch.map(lineAt))].join('-');
  omit('Comments between %% marks are not baked.', 'line', obsidian.closed.map(linesOf));
  omit('Comments between <!-- and --> can be read, but not searched or quoted.', 'line', html.closed.map(linesOf));
  for (const [mark, [at]] of [
    ['%%', obsidian.unclosed],
    ['<!--', html.unclosed],
  ] as const) {
    if (at !== undefined)
      warn(`The ${mark} on line ${lineAt(at)} has no partner, so what follows it is baked as text.`);
  }
  return withoutComments(body, obsidian);
}

function withPlainLineEnds(written: string): string {
  if (written.includes('\0')) throw notText();
  return written.replace(/\r\n?/g, '\n');
}

export const parsePlainText = (written: string): Story => ({
  story: [{ type: PLAIN_TEXT, text: withPlainLineEnds(written) }],
});

const textsIn = (value: unknown): string[] => [value].flat().filter(isString).filter(Boolean);

export function parseNote(written: string, remarks: Remarks): Note {
  const text = withPlainLineEnds(written);
  const { front, body: afterFields, rest } = splitFrontMatter(text, remarks);
  const body = uncommented(afterFields, text, remarks);
  const fields = front?.fields ?? {};
  const blocks = markdown.parse(rest === undefined ? body : withoutComments(rest, commentsIn(rest, 'obsidian')), {});
  // An Excalidraw drawing's headings are generated by the plugin, so they are not used as its title.
  const heading = blocks[0]?.tag === 'h1' && !fields['excalidraw-plugin'] ? blocks[1] : undefined;
  const tags = textsIn(fields.tags ?? fields.tag).flatMap((tag) => tag.split(/[\s,#]+/).filter(Boolean));
  const [description] = textsIn(fields.description);
  const properties = Object.values(fields).flatMap(textsIn);
  const posture = vertexFrom(textsIn(fields.posture).join(' '));
  if (posture === undefined && fields.posture)
    remarks.warn('Its posture is not a vertex such as 101100, and was ignored.');
  return {
    title: titleFrom(textsIn(fields.title)[0] ?? (heading ? plainText(heading) : '')),
    aliases: textsIn(fields.aliases ?? fields.alias)
      .slice(0, MAX_ALIASES)
      .map(titleFrom),
    tags: tags.length > 0 ? tags.slice(0, MAX_TAGS).map(titleFrom) : undefined,
    description: description && clipped(description, MAX_DESCRIPTION),
    posture,
    story: [...(front?.text ? [{ type: FRONT_MATTER, text: front.text }] : []), { type: 'markdown', text: body }],
    links: [
      ...properties.flatMap((value) =>
        Array.from(value.matchAll(/\[\[([^[\]]+)\]\]/g), ([, inner = '']) => wikiLink(inner)),
      ),
      ...blocks.flatMap(({ children }) => children?.flatMap(linkIn) ?? []),
    ],
  };
}
