// The paths inside a bake, and the rules for names that become paths. Writing and reading a bake both use them.
import { CodedError } from '../shared/errors.ts';
import { readChecked } from '../shared/host/files.ts';
import { MIB, tooLarge } from '../shared/limits.ts';

/** The `format` member of `wiki-sites.json`. A published bake has none. */
export const FORMAT = 'sovereign.bake/1';

const DATA = 'star-chart/data';
export const PAGES_FILE = `${DATA}/pages.json`;
export const SITES_FILE = `${DATA}/wiki-sites.json`;
export const LABS_FILE = `${DATA}/labs.json`;
export const INDEX_FILE = `${DATA}/search.bin`;
/** Lists every file that the baker wrote, and so every file that it may later remove. */
export const MANIFEST_FILE = `${DATA}/files.json`;

export const sitemapFile = (site: string): string => `${DATA}/sitemaps/${site}/system/sitemap.json`;
export const pageFile = (sub: string, slug: string): string => `${sub}/${slug}.json`;

export const MAX_PAGES = 100_000;
export const MAX_NAME_BYTES = 200;
export const MAX_TITLE = 200;
export const MAX_URL = 200;

/** Whether a slug or site id is one plain file name on every system. */
export function isPlainName(name: unknown): name is string {
  return (
    typeof name === 'string' &&
    name !== '' &&
    Buffer.byteLength(name) <= MAX_NAME_BYTES &&
    !/^[. ]|[. ]$|[/\\:*?"<>|\p{Cc}\p{Cs}]/u.test(name)
  );
}

/** Whether a folder is safe for a site's pages: it must not collide with the data files or with another site's page. */
export function isSub(sub: unknown): sub is string {
  return (
    typeof sub === 'string' &&
    Buffer.byteLength(sub) <= MAX_NAME_BYTES &&
    sub.split('/').every(isPlainName) &&
    !/^star-chart(\/|$)|\.json(\/|$)/i.test(sub)
  );
}

/** Names that give the same key are one file on macOS and Windows. */
export const fileKey = (name: string): string => name.normalize('NFC').toLowerCase();

/** By UTF-16 code unit, which no locale changes. */
export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Cuts a text to a length, between characters. */
export function clipped(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…` : text;
}

/** Adds a value to the list that a map holds under a key. */
export function addTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Reads a regular file. It follows no link at the end of the path, and never waits on a pipe. */
export function readRegular(file: string, limit: number): Buffer {
  return readChecked(file, (stats) => {
    if (!stats.isFile()) throw new CodedError('bad_path', 'It is not a regular file.');
    if (stats.size > limit) throw tooLarge('It', `${limit / MIB} MiB`);
  });
}
