// Tells what kind of source a path is, and reads its sites.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { isObject, parseJson, tryJson } from '../../shared/json.ts';
import { MIB } from '../../shared/limits.ts';
import { quoted } from '../../shared/text.ts';
import { addTo, fileKey, isSub } from '../layout.ts';
import { hasStory } from '../story.ts';
import { type Draft, type ReadLog, readText, reasonOf, type Site, type SiteSpec, type Source } from './draft.ts';
import { readWiki } from './fedwiki.ts';
import { badSiteList, DEFAULT_STRAND, readSiteList, SITE_LIST } from './site-list.ts';
import { isNoteName, listFiles, MARKDOWN, type SourceFile } from './tree.ts';
import { readVault } from './vault.ts';

const MAX_EXPORT_BYTES = 128 * MIB;

/**
 * A source that is one site gets a fixed id instead of its folder's name, so that a renamed copy bakes to the same
 * bytes.
 */
const [WIKI_ID, NOTES_ID] = ['wiki', 'notes'];

const siteNamed = (id: string): SiteSpec => ({ id, sub: id, strand: DEFAULT_STRAND });

const isNote = ({ name }: SourceFile): boolean => isNoteName(name);

/** The slug of a file that lies where a site keeps its pages: `SLUG.json`, or `pages/SLUG` on a wiki server. */
function wikiSlug({ inSite }: SourceFile): string | undefined {
  const [, flat, served] = /^(?:([^/]+)\.json|pages\/([^/]+?)(?:\.json)?)$/i.exec(inSite.normalize('NFC')) ?? [];
  return MARKDOWN.test(inSite) ? undefined : (flat ?? served);
}

/** Groups files by top folder, with `inSite` relative to it. Files at the top level go under the empty name. */
function byTopFolder(files: SourceFile[]): Map<string, SourceFile[]> {
  const folders = new Map<string, SourceFile[]>();
  for (const file of files) {
    const slash = file.name.indexOf('/');
    addTo(folders, file.name.slice(0, Math.max(slash, 0)).normalize('NFC'), {
      ...file,
      inSite: file.name.slice(slash + 1),
    });
  }
  return folders;
}

function isWikiPage(file: string): boolean {
  try {
    return hasStory(tryJson(readText(file)));
  } catch {
    return false; // The reason is given when the file is read in earnest.
  }
}

/** A wiki may have a README, and a vault may have some JSON, so decide by which kind of page is more common. */
function isWiki(files: SourceFile[]): boolean {
  let lead = -files.filter(({ inSite }) => MARKDOWN.test(inSite) && !inSite.startsWith('assets/')).length;
  return files.some((file) => wikiSlug(file) && isWikiPage(file.file) && ++lead >= 0);
}

function readWikiFolder(files: SourceFile[], readLog: ReadLog): Draft[] {
  const entries = files.flatMap((source) => {
    const slug = wikiSlug(source);
    if (slug) return { file: source.name, slug, read: () => parseJson(readText(source.file), 'It') };
    readLog.skip(source.name, 'It is not a wiki page: those are SLUG.json or pages/SLUG.');
    return [];
  });
  return readWiki(entries, readLog);
}

function readSite(files: SourceFile[], readLog: ReadLog): Draft[] {
  return files.some(isNote) && !isWiki(files) ? readVault(files, readLog) : readWikiFolder(files, readLog);
}

function readListedSites(specs: SiteSpec[], files: SourceFile[], readLog: ReadLog): Site[] {
  const folders = byTopFolder(files);
  const [first] = specs;
  if (first && specs.length === 1 && !folders.has(first.id.normalize('NFC'))) {
    return [{ ...first, drafts: readSite(files, readLog) }];
  }
  const sites = specs.map((spec) => {
    const own = folders.get(spec.id.normalize('NFC'));
    if (!own) throw badSiteList(`The site ${quoted(spec.id)} has no folder with files beside it. Add or unlist it.`);
    folders.delete(spec.id.normalize('NFC'));
    return { ...spec, drafts: readSite(own, readLog) };
  });
  for (const [folder, others] of folders) {
    const names = folder ? [`${folder}/`] : others.map(({ name }) => name);
    for (const name of names) readLog.skip(name, `It is not a site that ${SITE_LIST} lists.`);
  }
  return sites;
}

function readFarm(folders: Map<string, SourceFile[]>, readLog: ReadLog): Site[] {
  const taken = new Set<string>();
  return [...folders].flatMap(([id, files]) => {
    if (!id) for (const { name } of files) readLog.skip(name, "It is in no site's folder.");
    else if (!isSub(id) || taken.has(fileKey(id))) readLog.skip(`${id}/`, 'Its name cannot be a site id. Rename it.');
    else {
      taken.add(fileKey(id));
      const drafts = readWikiFolder(files, readLog);
      if (drafts.length > 0) return { ...siteNamed(id), drafts };
    }
    return [];
  });
}

function readUnlistedSites(files: SourceFile[], readLog: ReadLog): Site[] {
  const folders = byTopFolder(files);
  const inFarm = [...folders].flatMap(([id, own]) =>
    id && id !== 'pages' ? own : own.filter(({ name }) => MARKDOWN.test(name)),
  );
  const isSite = isWiki(files);
  const isFarm = isWiki(inFarm) && (!isSite || inFarm.filter(wikiSlug).length > files.filter(wikiSlug).length);
  if (isFarm) return readFarm(folders, readLog);
  if (isSite || !files.some(isNote)) return [{ ...siteNamed(WIKI_ID), drafts: readWikiFolder(files, readLog) }];
  return [{ ...siteNamed(NOTES_ID), drafts: readVault(files, readLog) }];
}

function readExport(file: string, readLog: ReadLog): Draft[] {
  const fail = (fault: string): CodedError =>
    new CodedError('bad_source', `SOURCE is a file, but not a FedWiki export. ${fault} For notes, name their folder.`);
  let pages: unknown;
  try {
    pages = parseJson(readText(file, MAX_EXPORT_BYTES), 'It');
  } catch (error) {
    throw error instanceof CodedError && error.code === 'too_large' ? error : fail(reasonOf(error));
  }
  if (!isObject(pages) || hasStory(pages)) throw fail('An export is one JSON object that maps slugs to pages.');
  const entries = Object.entries(pages).map(([slug, page]) => ({ file: slug, slug, read: () => page }));
  return readWiki(entries, readLog);
}

/** `source` is a real path outside the private folders. */
export function readSource(source: string, privateFolders: string[], readLog: ReadLog): Source {
  const isFolder = fs.statSync(source).isDirectory();
  const listFile = path.join(isFolder ? source : path.dirname(source), SITE_LIST);
  // A site may have a page whose slug is `sites`.
  const listed = listFile !== source && fs.lstatSync(listFile, { throwIfNoEntry: false }) && !isWikiPage(listFile);
  const { baseUrl, sites: specs } = listed ? readSiteList(listFile) : {};
  if (!isFolder) {
    if (specs && specs.length > 1) throw badSiteList('It lists several sites, but an export is one. Move the export.');
    return { baseUrl, sites: [{ ...(specs?.[0] ?? siteNamed(WIKI_ID)), drafts: readExport(source, readLog) }] };
  }
  const files = listFiles(source, privateFolders, readLog).filter(({ name }) => !listed || name !== SITE_LIST);
  return { baseUrl, sites: specs ? readListedSites(specs, files, readLog) : readUnlistedSites(files, readLog) };
}
