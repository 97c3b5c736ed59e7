// `sites.json`: which sites a source has, in what order, and where they are published.

import { CodedError } from '../../shared/errors.ts';
import { DIMENSIONS, vertexFrom } from '../../shared/formats/city/lattice.ts';
import { isObject, type JsonObject, parseJson } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';
import { fileKey, isPlainName, isSub, MAX_URL } from '../layout.ts';
import { readText, reasonOf, type SiteSpec } from './draft.ts';

export const SITE_LIST = 'sites.json';
export const DEFAULT_STRAND = 'connection';
/** The published layout spells one dimension its own way. */
export const STRANDS = DIMENSIONS.map((dimension) => (dimension === 'computation' ? 'compute' : dimension));

export interface SiteList {
  baseUrl?: string;
  sites?: SiteSpec[];
}

export const badSiteList = (fault: string): CodedError => new CodedError('bad_sites', `${SITE_LIST}: ${fault}`);

function checkMembers(object: JsonObject, known: string[]): void {
  const unknown = Object.keys(object).find((name) => !known.includes(name));
  if (unknown !== undefined) throw badSiteList(`${quoted(unknown)} is not a member. Use ${known.join(', ')}.`);
}

function parseSite(site: unknown, i: number): SiteSpec {
  if (!isObject(site)) throw badSiteList(`sites[${i}] must be an object with an id.`);
  checkMembers(site, ['id', 'sub', 'strand']);
  const { id } = site;
  const sub = site.sub ?? id;
  if (!isPlainName(id)) throw badSiteList(`sites[${i}].id must be a plain folder name.`);
  if (!isSub(sub)) {
    throw badSiteList(`sites[${i}] needs a sub of plain folder names, outside star-chart and not ending in .json.`);
  }
  const axis = vertexFrom(site.strand ?? DEFAULT_STRAND);
  const strand = STRANDS.find((name) => vertexFrom(name) === axis);
  if (!strand) throw badSiteList(`sites[${i}].strand must be one of ${STRANDS.join(', ')}.`);
  return { id, sub, strand };
}

function parseBaseUrl(written: unknown): string {
  const url = typeof written === 'string' && URL.canParse(written) ? new URL(written) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname && url.href.length <= MAX_URL) {
    return url.href.replace(/\/+$/, '');
  }
  throw badSiteList(`baseUrl must be an http or https URL of at most ${MAX_URL} characters, with no login or query.`);
}

export function readSiteList(file: string): SiteList {
  let list: unknown;
  try {
    list = parseJson(readText(file), 'It');
  } catch (error) {
    throw badSiteList(reasonOf(error));
  }
  const { baseUrl, sites }: JsonObject = isObject(list) ? list : {};
  if (!isObject(list) || (sites != null && !Array.isArray(sites))) {
    throw badSiteList('It must hold {"baseUrl": URL, "sites": [{"id": NAME}]}.');
  }
  checkMembers(list, ['baseUrl', 'sites']);
  const specs = sites?.length ? sites.map(parseSite) : undefined;
  for (const member of ['id', 'sub'] as const) {
    const distinct = new Set(specs?.map((site) => fileKey(site[member])));
    if (specs && distinct.size < specs.length) throw badSiteList(`Two sites have the same ${member}. Change one.`);
  }
  return { baseUrl: baseUrl ? parseBaseUrl(baseUrl) : undefined, sites: specs };
}
