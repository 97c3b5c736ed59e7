// Turns sites into the files of a bake. It takes no clock and no path, so the same sources give the same bytes.
import { bitsOf, vertexFrom } from '../shared/formats/city/lattice.ts';
import { elementOf } from '../shared/formats/city/walk.ts';
import { FORMAT, INDEX_FILE, LABS_FILE, MAX_PAGES, PAGES_FILE, pageFile, SITES_FILE, sitemapFile } from './layout.ts';
import { buildIndex } from './search/build.ts';
import { encodeIndex } from './search/format.ts';
import type { Draft, Site, Source } from './sources/draft.ts';
import { STRANDS } from './sources/site-list.ts';
import { slugOf } from './sources/vault.ts';
import { pageJson } from './story.ts';

/** A path inside the bake, and what it holds. */
export type BakeFile = [name: string, content: string | Uint8Array];

const json = (value: unknown): string => `${JSON.stringify(value)}\n`;

function sitemapEntry({ slug, title, date, links, posture, by, forkedFrom }: Draft): object {
  const placed = posture === undefined ? {} : { vertex: posture, posture: bitsOf(posture), by };
  return { slug, title, date, links: Object.fromEntries(links.map((link) => [link, 1])), ...placed, forkedFrom };
}

function pagesFile(sites: Site[]): object {
  const postures = new Map(
    sites.map(({ id, drafts }) => [id, new Map(drafts.map((page) => [page.slug, page.posture]))]),
  );
  // A fork names a site by its id, or by a host whose first label is the id.
  const posturesAt = (host: string) => postures.get(host) ?? postures.get(host.split('.', 1)[0] ?? '');
  const pages = sites.flatMap(({ id, strand, drafts }) =>
    drafts.map(({ slug, links, posture, forkedFrom, aliases }) => {
      const vertex = posture ?? (vertexFrom(strand) as number);
      return {
        site: id,
        slug,
        vertex,
        postured: posture !== undefined,
        posture: posture === undefined ? null : bitsOf(posture),
        sorted_links: links,
        element: elementOf(vertex, slug, links),
        aliases: aliases?.map(slugOf),
        forkedFrom,
        priorVertex: forkedFrom ? posturesAt(forkedFrom)?.get(slug) : undefined,
      };
    }),
  );
  const vertices = pages.filter(({ postured }) => postured).map(({ vertex }) => vertex);
  const newest = sites.flatMap(({ drafts }) => drafts).reduce((latest, { date }) => Math.max(latest, date), 0);
  return {
    kind: 'guide.pages/1',
    note: 'One row for each page. Readers derive each element again from the sitemaps.',
    baked: new Date(newest).toISOString(),
    count: { sites: sites.length, pages: pages.length, postured: vertices.length, vertices: new Set(vertices).size },
    pages,
  };
}

export function* snapshotOf({ baseUrl, sites }: Source, progress: (line: string) => void): Generator<BakeFile> {
  const pages = sites.flatMap(({ id, sub, drafts }) => drafts.map((draft) => ({ ...draft, site: id, sub })));
  for (const [i, page] of pages.entries()) {
    progress(`Writing page ${i + 1} of ${pages.length}`);
    yield [pageFile(page.sub, page.slug), json(pageJson(page))];
  }
  for (const { id, drafts } of sites) yield [sitemapFile(id), json(drafts.map(sitemapEntry))];
  yield [PAGES_FILE, json(pagesFile(sites))];
  yield [LABS_FILE, json({ meta: {}, strands: STRANDS.map((id) => ({ id, latticeAxisVertex: vertexFrom(id) })) })];
  const index = buildIndex(pages, (page, i) => {
    progress(`Indexing page ${i + 1} of ${pages.length}`);
    return page;
  });
  yield [INDEX_FILE, encodeIndex(index)];
  const hosts = sites.map(({ id, sub, strand }) => ({ host: id, sub, strand }));
  const note = 'Made by sovereign bake. Edit the sources, not these files.';
  yield [SITES_FILE, json({ format: FORMAT, note, baseUrl, pagesPerSite: MAX_PAGES, sites: hosts })];
}
