// A claim's sources: which are well formed, what number each gives, and which are kept.
import { isObject } from '../../json.ts';
import { clamp, DAY_MS, datedMs, invalid, isFiniteNumber } from './primitives.ts';

export interface Source {
  url: string;
  title: string;
  snippet: string;
  publishedAt?: string;
  /** From 0 to 1. */
  credibility?: number;
  /** From 0 to 100. Without it, the first number in the title or snippet is used. */
  evidenceScore?: number;
  /** `supports`, `contradicts` or `silent`. Earlier releases took any value here, so another is ignored, with a note. */
  stance?: unknown;
}

/** A source that gives a number. */
export interface Reading {
  index: number;
  source: Source;
  value: number;
  time: number;
  recency: number;
}

export interface DroppedSource {
  index: number;
  url: string;
  reason: 'no-number' | 'duplicate';
  mergedInto?: number;
}

export interface Ranking {
  /** In the order given, duplicates included. */
  readings: Reading[];
  /** Best first. */
  kept: Reading[];
  dropped: DroppedSource[];
  /** The percentage of sources that give a number. */
  coverage: number;
}

const absentOrUpTo = (value: unknown, most: number): boolean =>
  value === undefined || (isFiniteNumber(value) && value >= 0 && value <= most);

function sourceFault(source: unknown): string | undefined {
  if (!isObject(source)) return ' must be an object with url, title and snippet.';
  const notText = ['url', 'title', 'snippet'].find((name) => typeof source[name] !== 'string');
  if (notText) return `.${notText} must be a string.`;
  if (!absentOrUpTo(source.credibility, 1)) return '.credibility must be a number from 0 to 1, or left out.';
  if (!absentOrUpTo(source.evidenceScore, 100)) return '.evidenceScore must be a number from 0 to 100, or left out.';
  return undefined;
}

/** Returns the array itself, with any unknown members, because it is hashed as it was given. */
export function checkSources(sources: unknown): Source[] {
  if (!Array.isArray(sources)) throw invalid('sources must be an array of {url, title, snippet}.');
  for (const [i, source] of sources.entries()) {
    const fault = sourceFault(source);
    if (fault) throw invalid(`sources[${i}]${fault}`);
  }
  return sources;
}

export function numberIn({ evidenceScore, title, snippet }: Source): number {
  return evidenceScore ?? Number(/-?[0-9]+(\.[0-9]+)?/.exec(`${title} ${snippet}`.replaceAll(',', ''))?.[0]);
}

const areDuplicates = (a: Reading, b: Reading): boolean =>
  Math.abs(a.value - b.value) / Math.max(Math.abs(a.value), Math.abs(b.value), 1) <= 0.01 &&
  Math.abs(a.time - b.time) <= DAY_MS;

/** More than the number of value cells, which is about 130,000 for all doubles. */
const ROW = 2 ** 18;
const NEIGHBOURS = [-ROW - 1, -ROW, -ROW + 1, -1, 0, 1, ROW - 1, ROW, ROW + 1];

/**
 * A reading's cell on a grid of days by values, used to find duplicates quickly. The value axis is linear up to 1 and
 * logarithmic beyond, so duplicates are at most 0.0102 apart on it and always lie in neighbouring cells. No cell can
 * hold more than two readings that are not duplicates.
 */
function cellOf({ value, time }: Reading): number {
  const size = Math.abs(value);
  const scaled = size <= 1 ? value : Math.sign(value) * (1 + Math.log(size));
  return Math.floor(time / DAY_MS) * ROW + Math.floor(scaled / 0.011);
}

/** Maps the index of each duplicate to that of the best-ranked kept reading which it duplicates. */
function mergeDuplicates(ranked: Reading[]): Map<number, number> {
  const kept: Reading[] = [];
  const twins = new Map<number, number>();
  const grid = new Map<number, number[]>();
  for (const reading of ranked) {
    const cell = cellOf(reading);
    let best = kept.length;
    for (const step of NEIGHBOURS) {
      for (const rank of grid.get(cell + step) ?? []) {
        if (rank < best && areDuplicates(kept[rank] as Reading, reading)) best = rank;
      }
    }
    const twin = kept[best];
    if (twin) {
      twins.set(reading.index, twin.index);
    } else {
      grid.set(cell, [...(grid.get(cell) ?? []), kept.length]);
      kept.push(reading);
    }
  }
  return twins;
}

const siteOf = (url: string): string => (URL.canParse(url) ? new URL(url).hostname.replace(/^www\.|\.$/g, '') : '');

/** Merges only the duplicates that come from the same site. */
function mergeWithinSites(ranked: Reading[]): Map<number, number> {
  const sites = new Map<string, Reading[]>();
  for (const reading of ranked) {
    const site = siteOf(reading.source.url);
    sites
      .set(site, sites.get(site) ?? [])
      .get(site)
      ?.push(reading);
  }
  return new Map([...sites.values()].flatMap((readings) => [...mergeDuplicates(readings)]));
}

export function rankSources(sources: Source[], now: number, independent = false): Ranking {
  const readings: Reading[] = [];
  const dropped: DroppedSource[] = [];
  for (const [index, source] of sources.entries()) {
    const value = numberIn(source);
    const time = datedMs(source.publishedAt) ?? now;
    const recency = clamp(100 - (Math.max(0, now - time) / DAY_MS / 30) * 100, 0, 100);
    if (Number.isFinite(value)) readings.push({ index, source, value, time, recency });
    else dropped.push({ index, url: source.url, reason: 'no-number' });
  }
  const coverage = (readings.length / sources.length) * 100;
  const weight = ({ source, recency }: Reading): number =>
    (source.credibility ?? 0.5) * 100 * 0.4 + recency * 0.3 + coverage * 0.3;
  const ranked = readings.toSorted((a, b) => weight(b) - weight(a));
  const twins = independent ? mergeWithinSites(ranked) : mergeDuplicates(ranked);
  const kept = ranked.filter(({ index }) => !twins.has(index));
  for (const { index, source } of readings) {
    const mergedInto = twins.get(index);
    if (mergedInto !== undefined) dropped.push({ index, url: source.url, reason: 'duplicate', mergedInto });
  }
  return { readings, kept, dropped: dropped.sort((a, b) => a.index - b.index), coverage };
}

const MAX_EXPLAINED = 20;

/** A sentence for each dropped source, up to a number that a person would read. */
export function explainDropped(dropped: DroppedSource[]): string[] {
  const sentences = dropped
    .slice(0, MAX_EXPLAINED)
    .map(({ index, mergedInto }) =>
      mergedInto === undefined
        ? `sources[${index}] was dropped: it has no evidenceScore, and no number in its title or snippet.`
        : `sources[${index}] was merged into sources[${mergedInto}]: they are within 1% and one day of each other.`,
    );
  const more = dropped.length - sentences.length;
  return more > 0 ? [...sentences, `droppedSources lists ${more} more.`] : sentences;
}
