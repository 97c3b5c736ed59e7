// Reads FedWiki pages. Their links are hashed into elements that other tools derive too, so the link rule must not
// change.

import { CodedError } from '../../shared/errors.ts';
import { vertexFrom } from '../../shared/formats/city/lattice.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';
import { compareText, fileKey, isPlainName } from '../layout.ts';
import { hasStory, isString } from '../story.ts';
import { type Draft, type ReadLog, slugBy, titleFrom } from './draft.ts';

const LAST_DATE = 8.64e15;

export interface WikiEntry {
  /** The name to use for this page in a warning. */
  file: string;
  slug: string;
  read(): unknown;
}

function linksOf(story: JsonObject[]): string[] {
  const links = new Set<string>();
  for (const { type, slug, text } of story) {
    if (type === 'reference' && isString(slug) && slug) links.add(slug);
    else if (isString(text)) {
      // The closing `]]` is optional so that a match never fails, which keeps many unclosed brackets from taking
      // quadratic time.
      for (const [, name, close] of text.matchAll(/\[\[([^\]]*)(\]\])?/g)) {
        if (name && close) links.add(slugBy(/[^A-Za-z0-9-]/g, name));
      }
    }
  }
  return [...links].sort();
}

function postureIn({ text }: JsonObject): Pick<Draft, 'posture' | 'by'> {
  const lines = isString(text) ? text.split('\n').map((line) => line.trim()) : [];
  const field = (name: string): string | undefined => {
    const label = new RegExp(`^${name}\\s*:`, 'i');
    return lines
      .find((line) => label.test(line))
      ?.replace(label, '')
      .trim();
  };
  return { posture: vertexFrom(field('posture')) ?? vertexFrom(field('dims')), by: field('by') };
}

/** Only an item's `text` is searched, so a picture's caption goes there too. */
function withCaption(item: JsonObject): JsonObject {
  const { text, caption } = item;
  if (!isString(caption) || (isString(text) && text.includes(caption))) return item;
  return { ...item, text: isString(text) && text ? `${text}\n\n${caption}` : caption };
}

function draftOf({ file, slug, read }: WikiEntry, readLog: ReadLog): Draft {
  const page = read();
  if (!hasStory(page)) {
    const isExport = isObject(page) && Object.values(page).some(hasStory);
    const reason = isExport ? 'It is an export: name it as SOURCE.' : 'It is not a wiki page: it has no story.';
    throw new CodedError('bad_page', reason);
  }
  if (!isPlainName(slug)) throw new CodedError('bad_page', 'Its slug cannot be a file name. Rename it.');
  const story = page.story.filter(isObject);
  const isOdd = (item: unknown): boolean =>
    isObject(item) ? item.text != null && !isString(item.text) : Boolean(item);
  if (page.story.some(isOdd)) readLog.warn(file, 'Its story has an item whose text cannot be read, and was ignored.');
  const journal = Array.isArray(page.journal) ? page.journal.filter(isObject) : [];
  const postures = story.filter(({ type }) => type === 'posture').map(postureIn);
  const posture = postures.find((found) => found.posture !== undefined);
  if (!posture && postures.length > 0) readLog.warn(file, 'Its posture is not a vertex, and was ignored.');
  const date = journal.at(-1)?.date ?? 0;
  const isDated = typeof date === 'number' && Math.abs(date) <= LAST_DATE;
  if (!isDated) readLog.warn(file, 'Its last journal date is not a number of milliseconds, and was ignored.');
  const forkedFrom = journal.find(({ type, site }) => type === 'fork' && site)?.site;
  return {
    slug,
    title: titleFrom(isString(page.title) ? page.title : '') || slug,
    story: story.map(withCaption),
    date: isDated ? date : 0,
    links: linksOf(story),
    ...posture,
    forkedFrom: isString(forkedFrom) ? forkedFrom : undefined,
  };
}

/** One site's pages. */
export function readWiki(entries: WikiEntry[], readLog: ReadLog): Draft[] {
  const taken = new Map<string, string>();
  return entries
    .toSorted((a, b) => compareText(a.slug, b.slug))
    .flatMap((entry) => {
      const twin = isPlainName(entry.slug) && taken.get(fileKey(entry.slug));
      if (twin) readLog.skip(entry.file, `Its slug is taken by ${quoted(twin)}. Rename one.`);
      const draft = twin ? undefined : readLog.take(entry.file, () => draftOf(entry, readLog));
      if (!draft) return [];
      taken.set(fileKey(entry.slug), entry.file);
      // Count the story's size, not the file's. Most of a file may be its journal, which is not baked.
      readLog.addBytes(Buffer.byteLength(JSON.stringify(draft.story)));
      return draft;
    });
}
