// An open bake, with its pages and their links. The Swordsman loads this at start, so search and page text are
// elsewhere.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../shared/errors.ts';
import type { BakedPages } from '../shared/formats/city/walk.ts';
import { type Catalogue, type Page, readCatalogue } from './catalogue.ts';
import { addTo, PAGES_FILE } from './layout.ts';
import { closest } from './spelling.ts';

export interface Guide extends BakedPages, Catalogue {
  /** The page with this slug, or else the first that has it as an alias. */
  find(slug: string, site?: string): Page | undefined;
  /** Every site's copy of a page, the preferred one first. */
  copies(slug: string): Page[];
  /** Resolves a link on a page. It prefers a page on the same site, and ignores differences in runs of dashes. */
  follow(from: Page, link: string): Page | undefined;
  /** The other pages with a link that leads here. */
  linkingTo(page: Page): Page[];
}

/** Where a page is published, if it is. */
export function urlOf({ baseUrl }: Guide, { sub, slug }: Page): string | null {
  return baseUrl ? baseUrl + `/${sub}/${slug}.html`.replace(/[ #%]/g, encodeURIComponent) : null;
}

const collapsed = (slug: string): string => slug.replace(/-+/g, '-').replace(/^-|-$/g, '');

/** Groups pages by key. In each group, pages with a posture come first, then the newest, then the first site listed. */
function copiesBy(pages: Page[], keyOf: (slug: string) => string): Map<string, Page[]> {
  const copies = new Map<string, Page[]>();
  for (const page of pages) addTo(copies, keyOf(page.slug), page);
  for (const list of copies.values()) list.sort((a, b) => Number(b.postured) - Number(a.postured) || b.date - a.date);
  return copies;
}

function pagesByAlias(pages: Page[]): Map<string, Page[]> {
  const byAlias = new Map<string, Page[]>();
  for (const page of pages) {
    for (const alias of page.aliases) addTo(byAlias, alias, page);
  }
  return byAlias;
}

function openGuide(catalogue: Catalogue): Guide {
  const { baseUrl, sites, pages } = catalogue;
  const bySlug = copiesBy(pages, (slug) => slug);
  let byCollapsedSlug: Map<string, Page[]> | undefined;
  let byAlias: Map<string, Page[]> | undefined;
  let inbound: Map<Page, Page[]> | undefined;

  const copies = (slug: string): Page[] => bySlug.get(slug) ?? [];

  function find(slug: string, site?: string): Page | undefined {
    const onSite = (page: Page): boolean => site === undefined || page.site === site;
    const page = copies(slug).find(onSite);
    if (page) return page;
    byAlias ??= pagesByAlias(pages);
    return byAlias.get(slug)?.find(onSite);
  }

  function follow(from: Page, link: string): Page | undefined {
    const onSameSite = (list?: Page[]): Page | undefined => list?.find(({ site }) => site === from.site);
    const exact = bySlug.get(link);
    const own = onSameSite(exact);
    if (own) return own;
    byCollapsedSlug ??= copiesBy(pages, collapsed);
    const loose = byCollapsedSlug.get(collapsed(link));
    return onSameSite(loose) ?? exact?.[0] ?? loose?.[0];
  }

  function reverseLinks(): Map<Page, Page[]> {
    const sources = new Map<Page, Page[]>();
    for (const from of pages) {
      for (const to of new Set(from.links.map((link) => follow(from, link)))) {
        if (to && to !== from) addTo(sources, to, from);
      }
    }
    return sources;
  }

  return {
    ...catalogue,
    url: baseUrl ? `${baseUrl}/star-chart/` : `urn:bake:${sites[0]}`,
    copies,
    follow,
    find,
    near: (wanted) =>
      closest(wanted, pages, ({ slug, title }) => [slug, title]).map(({ site, slug }) => ({ site, slug })),
    linkingTo(page) {
      inbound ??= reverseLinks();
      return inbound.get(page) ?? [];
    },
  };
}

/** Changes whenever the folder is baked again. */
function stampOf(folder: string): string {
  try {
    const { ino, size, ctimeNs } = fs.statSync(path.join(folder, PAGES_FILE), { bigint: true });
    return `${ino}:${size}:${ctimeNs}`;
  } catch (error) {
    throw new CodedError(
      'no_bake',
      `There is no bake at ${folder} (${PAGES_FILE}: ${errnoOf(error)}). ` +
        'Make one with "sovereign bake SOURCE --out DIR", and set AGENTPRIVACY_GUIDE_SITE to DIR.',
    );
  }
}

/** The bake in a folder, opened at the first call and again after each re-bake. */
export function guideAt(folder: string): () => Guide {
  let open: { stamp: string; guide: Guide } | undefined;
  return () => {
    // The stamp is checked again after reading, so that a re-bake in between cannot mix two bakes.
    for (let stamp = stampOf(folder); stamp !== open?.stamp; stamp = stampOf(folder)) {
      open = { stamp, guide: openGuide(readCatalogue(fs.realpathSync.native(folder))) };
    }
    return open.guide;
  };
}
