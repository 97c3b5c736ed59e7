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
}

export const isString = (value: unknown): value is string => typeof value === 'string';

export function hasStory(value: unknown): value is JsonObject & { story: unknown[] } {
  return isObject(value) && Array.isArray(value.story);
}

export function textOf({ story }: Story): string {
  return story
    .map((item) => isObject(item) && item.text)
    .filter((text) => isString(text) && text)
    .join('\n\n');
}

export const fileNameOf = ({ source = '' }: Story): string => source.replace(/^.*\/|\.[^.]*$/gs, '');

/** The file of a page. The journal is left out: it holds text that its author has deleted. */
export function pageJson({ title, aliases, tags, description, source, story }: Story & { title: string }): object {
  return { title, aliases, tags, description, source, story };
}

const stringsIn = (list: unknown): string[] | undefined => (Array.isArray(list) ? list.filter(isString) : undefined);

export function readStory(folder: string, { sub, slug }: Page): Story {
  const name = pageFile(sub, slug);
  const page = readBakeJson(folder, name);
  if (!hasStory(page)) throw badBake(folder, `${quoted(name)} is not a page`);
  const [description, source] = [page.description, page.source].map((text) => (isString(text) ? text : undefined));
  return { story: page.story, aliases: stringsIn(page.aliases), tags: stringsIn(page.tags), description, source };
}
