// The words of a page, which is stored as FedWiki JSON.
import { isObject, type JsonObject } from '../shared/json.ts';
import { quoted } from '../shared/text.ts';
import { badBake, type Page, readBakeJson } from './catalogue.ts';
import { pageFile } from './layout.ts';

export interface Story {
  story: unknown[];
  /** Other names that a note answers to. */
  aliases?: string[];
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

export function readStory(folder: string, { sub, slug }: Page): Story {
  const name = pageFile(sub, slug);
  const page = readBakeJson(folder, name);
  if (!hasStory(page)) throw badBake(folder, `${quoted(name)} is not a page`);
  return { story: page.story, aliases: Array.isArray(page.aliases) ? page.aliases.filter(isString) : [] };
}
