// Reads a bake's sites and pages from its data files. A bake may come from a stranger, so every name is checked.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { isVertex, vertexFrom } from '../shared/formats/city/lattice.ts';
import { elementOf, type Place } from '../shared/formats/city/walk.ts';
import { isObject, type JsonObject, tryJson } from '../shared/json.ts';
import { MIB } from '../shared/limits.ts';
import { bytesToText, quoted } from '../shared/text.ts';
import {
  clipped,
  FORMAT,
  isPlainName,
  isSub,
  MAX_TITLE,
  MAX_URL,
  PAGES_FILE,
  readRegular,
  SITES_FILE,
  sitemapFile,
} from './layout.ts';

const PUBLISHED_URL = 'https://guide.agentprivacy.ai';
const HOSTPATH_FILE = 'star-chart/index.html';
const MAX_DATA_BYTES = 256 * MIB;

export class Page implements Place {
  /** Its position among the bake's pages. */
  readonly id: number;
  readonly site: string;
  readonly sub: string;
  readonly slug: string;
  /** Other slugs that lead to this page, such as those of pages that were merged into it. */
  readonly aliases: string[];
  readonly title: string;
  readonly date: number;
  readonly links: string[];
  readonly vertex: number;
  readonly postured: boolean;
  readonly forkedFrom: string | null;
  readonly priorVertex: number | null;
  #element?: string;

  /** `entry` is from the site's sitemap, and `row` from `pages.json`. */
  constructor(id: number, site: Site, slug: string, vertex: number, entry: JsonObject, row: JsonObject) {
    this.id = id;
    this.site = site.id;
    this.sub = site.sub;
    this.slug = slug;
    this.aliases = Array.isArray(row.aliases) ? row.aliases.filter(isPlainName) : [];
    this.title = clipped(typeof entry.title === 'string' && entry.title ? entry.title : slug, MAX_TITLE);
    this.date = typeof entry.date === 'number' ? entry.date : 0;
    this.links = isObject(entry.links) ? Object.keys(entry.links).sort() : [];
    this.vertex = vertex;
    this.postured = row.postured === true;
    this.forkedFrom = typeof row.forkedFrom === 'string' ? clipped(row.forkedFrom, MAX_TITLE) : null;
    this.priorVertex = isVertex(row.priorVertex) ? row.priorVertex : null;
  }

  /** Derived at first use. The value stored in the bake is not trusted, and is never read. */
  get element(): string {
    this.#element ??= elementOf(this.vertex, this.slug, this.links);
    return this.#element;
  }
}

interface Site {
  id: string;
  sub: string;
  strand: unknown;
}

export interface Catalogue {
  /** The bake's real path. */
  folder: string;
  baseUrl: string | undefined;
  sites: string[];
  /** In the order of the sites, then of each sitemap. */
  pages: Page[];
}

export function badBake(folder: string, fault: string): CodedError {
  const fix = 'Make it again with "sovereign bake SOURCE --out DIR".';
  return new CodedError('bad_bake', `The bake at ${folder} cannot be used: ${fault}. ${fix}`);
}

/** Reads a file of the bake, and refuses a symlink that leads out of the bake. */
export function readBakeFile(folder: string, name: string, limit = MAX_DATA_BYTES): Buffer {
  try {
    const file = fs.realpathSync.native(path.join(folder, name));
    if (file.startsWith(path.join(folder, path.sep))) return readRegular(file, limit);
  } catch (error) {
    const cause = errnoOf(error) ?? (error instanceof CodedError ? error.code : 'not a path');
    throw badBake(folder, `${quoted(name)} ${cause === 'ENOENT' ? 'is missing' : `cannot be read (${cause})`}`);
  }
  throw badBake(folder, `${quoted(name)} is a link that leads out of it`);
}

export function readBakeJson(folder: string, name: string): unknown {
  const value = tryJson(bytesToText(readBakeFile(folder, name)));
  if (value === undefined) throw badBake(folder, `${quoted(name)} is not valid JSON`);
  return value;
}

function objectsIn(folder: string, name: string, list: unknown): JsonObject[] {
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw badBake(folder, `${quoted(name)} does not hold the list that it should`);
}

/**
 * A published bake lists its sites' folders only in a line of JavaScript. That line is parsed as JSON, and never run.
 */
function publishedSubs(folder: string): Map<string, unknown> {
  if (!fs.existsSync(path.join(folder, HOSTPATH_FILE))) return new Map();
  const html = bytesToText(readBakeFile(folder, HOSTPATH_FILE));
  const subs = tryJson(/const HOSTPATH = (\{[^{}\n]*\})/.exec(html)?.[1] ?? '');
  return new Map(isObject(subs) ? Object.entries(subs) : []);
}

function readSites(folder: string): { baseUrl: string | undefined; sites: Site[] } {
  const file = readBakeJson(folder, SITES_FILE);
  const { format, baseUrl, sites: listed }: JsonObject = isObject(file) ? file : {};
  if (format !== undefined && format !== FORMAT) {
    const found = typeof format === 'string' ? quoted(format) : 'unknown';
    throw badBake(
      folder,
      `its format is ${found}, and this version reads only "${FORMAT}". A later one needs an upgrade`,
    );
  }
  const subs = format ? new Map() : publishedSubs(folder);
  const sites = objectsIn(folder, SITES_FILE, listed)
    .filter(({ url }) => !url)
    .map(({ host: id, sub = subs.get(id) ?? id, strand }) => {
      if (isPlainName(id) && isSub(sub)) return { id, sub, strand };
      throw badBake(folder, `a site's id or sub in "${SITES_FILE}" is not a plain folder name`);
    });
  if (sites.length === 0) throw badBake(folder, 'it lists no site');
  if (new Set(sites.map(({ id }) => id)).size < sites.length) throw badBake(folder, 'it lists a site twice');
  if (!baseUrl) return { baseUrl: format ? undefined : PUBLISHED_URL, sites };
  if (typeof baseUrl !== 'string' || baseUrl.length > MAX_URL) throw badBake(folder, 'its baseUrl is not a short URL');
  return { baseUrl: baseUrl.replace(/\/$/, ''), sites };
}

export function readCatalogue(folder: string): Catalogue {
  const { baseUrl, sites } = readSites(folder);
  const file = readBakeJson(folder, PAGES_FILE);
  if (!isObject(file) || file.kind !== 'guide.pages/1') {
    throw badBake(folder, `"${PAGES_FILE}" is not of the kind "guide.pages/1"`);
  }
  const rows = new Map<string, JsonObject>();
  for (const row of objectsIn(folder, PAGES_FILE, file.pages)) {
    if (typeof row.site === 'string' && typeof row.slug === 'string') rows.set(`${row.site}/${row.slug}`, row);
  }
  const pages: Page[] = [];
  for (const site of sites) {
    const name = sitemapFile(site.id);
    const seen = new Set<string>();
    for (const entry of objectsIn(folder, name, readBakeJson(folder, name))) {
      const { slug } = entry;
      if (!isPlainName(slug) || seen.has(slug)) continue;
      seen.add(slug);
      const row = rows.get(`${site.id}/${slug}`) ?? {};
      const vertex = row.vertex ?? entry.vertex ?? vertexFrom(site.strand);
      if (!isVertex(vertex)) throw badBake(folder, `the page ${quoted(slug)} has no vertex from 0 to 63`);
      pages.push(new Page(pages.length, site, slug, vertex, entry, row));
    }
  }
  return { folder, baseUrl, sites: sites.map(({ id }) => id), pages };
}
