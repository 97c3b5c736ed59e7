// The words of a page, which is stored as FedWiki JSON.
import { isObject, type JsonObject } from '../shared/json.ts';
import { quoted } from '../shared/text.ts';
import { badBake, type Page, readBakeJson } from './catalogue.ts';
import { pageFile } from './layout.ts';

export interface Story {
  story: unknown[];
  /** Other names that a note answers to. */
  aliases?: string[];
  tags?: string[];
  description?: string;
  /** A note's path within its vault. */
  source?: string;
  /** The hash of a PDF's bytes. */
  sourceHash?: string;
}

/** The types of our own items, whose text is not Markdown. A plain one with a `page` number is that page of a PDF. */
export const [FRONT_MATTER, PLAIN_TEXT] = ['front-matter', 'plain-text'];

export function pageLabelOf({ type, page }: JsonObject): string | undefined {
  return type === PLAIN_TEXT && Number.isSafeInteger(page) ? `Page ${page}` : undefined;
}

export function withoutFrontMatter(page: Story): Story {
  return { ...page, story: page.story.filter((item) => !isObject(item) || item.type !== FRONT_MATTER) };
}

export const isString = (value: unknown): value is string => typeof value === 'string';

export function hasStory(value: unknown): value is JsonObject & { story: unknown[] } {
  return isObject(value) && Array.isArray(value.story);
}

export function textOf({ story }: Story): string {
  return story
    .filter(isObject)
    .flatMap((item) => {
      if (!isString(item.text) || !item.text) return [];
      if (item.type === FRONT_MATTER) return `---\n${item.text}\n---`;
      return pageLabelOf(item) ? `[${pageLabelOf(item)}]\n${item.text}` : item.text;
    })
    .join('\n\n');
}

export const fileNameOf = ({ source = '' }: Story): string => source.replace(/^.*\/|\.[^.]*$/gs, '');

/** The file of a page. The journal is left out: it holds text that its author has deleted. */
export function pageJson(page: Story & { title: string }): object {
  const { title, aliases, tags, description, source, sourceHash, story } = page;
  return { title, aliases, tags, description, source, sourceHash, story };
}

const stringsIn = (list: unknown): string[] | undefined => (Array.isArray(list) ? list.filter(isString) : undefined);

export function readStory(folder: string, { sub, slug }: Page): Story {
  const name = pageFile(sub, slug);
  const page = readBakeJson(folder, name);
  if (!hasStory(page)) throw badBake(folder, `${quoted(name)} is not a page`);
  const [description, source, sourceHash] = [page.description, page.source, page.sourceHash].map((text) =>
    isString(text) ? text : undefined,
  );
  return {
    story: page.story,
    aliases: stringsIn(page.aliases),
    tags: stringsIn(page.tags),
    description,
    source,
    sourceHash,
  };
}
