// Matches the lines of one version to those of another, whether they stayed in place, were wrapped differently or were
// moved.
import { diffArrays } from 'diff';
import type { Author } from '../../shared/commits.ts';
import type { Vocabulary } from './text.ts';

/** A diff's time grows with the square of this. Past it, lines are found as if they had been moved. */
const MOST_EDITS = 1000;
/** How far ahead a wrapped line is sought, and how many lines it may be spread over. */
const WRAP_REACH = 40;
const MOST_CANDIDATES = 16;

/** One line's identity. Every version that contains the line holds this same object. */
export interface Line {
  by?: Author | undefined;
  /** The session that last took it out. */
  removedBy?: string;
}

export interface Version {
  path: string;
  keys: Int32Array;
  /** A line is undefined until it is known where it came from. */
  lines: (Line | undefined)[];
}

export interface Place {
  version: Version;
  at: number;
}

/** Places by the key of their line, oldest first. */
export type Index = Map<number, Place[]>;

export function addPlace(index: Index, place: Place): void {
  const key = place.version.keys[place.at] as number;
  (index.get(key) ?? index.set(key, []).get(key))?.push(place);
}

const numbersFrom = (start: number, end: number): number[] => Array.from({ length: end - start }, (_, i) => start + i);

/** The places of the lines that two lists share, in order. */
function commonLines(old: Int32Array, now: Int32Array): [old: number, now: number][] {
  // A line that only one side has cannot match, and leaving it out makes a rewrite quick.
  const shared = (own: Int32Array, other: Set<number>): number[] =>
    numbersFrom(0, own.length).filter((at) => other.has(own[at] as number));
  const [a, b] = [shared(old, new Set(now)), shared(now, new Set(old))];
  const parts = diffArrays(
    a.map((at) => old[at]),
    b.map((at) => now[at]),
    { maxEditLength: MOST_EDITS },
  );
  const pairs: [number, number][] = [];
  let [i, j] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    if (added) j += count;
    else if (removed) i += count;
    else for (let n = 0; n < count; n++) pairs.push([a[i++] as number, b[j++] as number]);
  }
  return pairs;
}

/**
 * Detects rewrapping. If some lines from `i` join to the same text as some lines from `j`, returns how many each side
 * has.
 */
function sameWhenJoined(old: string[], i: number, now: string[], j: number): [number, number] | undefined {
  let [a, b, taken, given] = [old[i] ?? '', now[j] ?? '', 1, 1];
  if (!a || !b) return undefined;
  while (a !== b) {
    const next = a.length < b.length ? old[i + taken++] : now[j + given++];
    if (next === undefined || taken + given > 2 * WRAP_REACH || !(a.startsWith(b) || b.startsWith(a))) return undefined;
    if (a.length < b.length) a += next;
    else b += next;
  }
  return [taken, given];
}

/** How many lines two lists share at their start, and how many more at their end. */
function sharedEnds(a: Int32Array, b: Int32Array): [start: number, end: number] {
  const most = Math.min(a.length, b.length);
  let start = 0;
  while (start < most && a[start] === b[start]) start++;
  let end = 0;
  while (end < most - start && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return [start, end];
}

/**
 * Copies to `now` the lines of `old` that stayed in place, even if they were rewrapped. Returns the places of the other
 * lines.
 */
export function carryOver(words: Vocabulary, old: Version, now: Version): Place[] {
  const [start, end] = sharedEnds(old.keys, now.keys);
  const [oldEnd, nowEnd] = [old.keys.length - end, now.keys.length - end];
  now.lines = old.lines.slice(0, start).concat(now.lines.slice(start, nowEnd), old.lines.slice(oldEnd));
  const kept = new Set<number>();

  // Look for rewrapped lines first. Wrapping leaves brackets on lines of their own, which a diff would match wrongly.
  const common = commonLines(old.keys.subarray(start, oldEnd), now.keys.subarray(start, nowEnd)).map(
    ([i, j]) => [start + i, start + j] as const,
  );
  const bare = (key: number): string => words.textOf(key).replace(/[,;]/g, '');
  let [oldFrom, nowFrom] = [start, start];
  for (const [oldTo, nowTo] of [
    ...common.filter(([i]) => words.weightOf(old.keys[i] as number) > 0),
    [oldEnd, nowEnd] as const,
  ]) {
    const [a, b] = [
      Array.from(old.keys.subarray(oldFrom, oldTo), bare),
      Array.from(now.keys.subarray(nowFrom, nowTo), bare),
    ];
    for (let [i, j] = [0, 0]; j < b.length; ) {
      const from = numbersFrom(i, Math.min(a.length, i + WRAP_REACH)).find(
        (at) => a[at] !== b[j] && sameWhenJoined(a, at, b, j),
      );
      const [taken, given] = (from !== undefined && sameWhenJoined(a, from, b, j)) || [0, 1];
      if (from !== undefined) {
        const sources = numbersFrom(oldFrom + from, oldFrom + from + taken);
        for (const at of sources) kept.add(at);
        // A line that was joined from several authors' lines has no author.
        const isMixed = new Set(sources.map((at) => old.lines[at]?.by?.session)).size > 1;
        now.lines.fill(isMixed ? {} : old.lines[oldFrom + from], nowFrom + j, nowFrom + j + given);
        i = from + taken;
      }
      j += given;
    }
    [oldFrom, nowFrom] = [oldTo + 1, nowTo + 1];
  }
  for (const [i, j] of common) {
    if (kept.has(i) || now.lines[j]) continue;
    now.lines[j] = old.lines[i];
    kept.add(i);
  }
  return numbersFrom(start, oldEnd).flatMap((at) => (kept.has(at) ? [] : { version: old, at }));
}

/** A run of lines that are consecutive in both the source and the target. */
export interface Run {
  source: Version;
  length: number;
  weight: number;
  /** How many of the two lines that border the run also match: 0, 1 or 2. */
  context: number;
}

export interface Search {
  index: Index;
  /** Whether a line of the source may still be claimed. */
  isFree(line: Line): boolean;
  accepts(run: Run): boolean;
  onClaim(line: Line, at: number): void;
}

/** Fills the gaps in `target` with runs of lines from elsewhere. */
export function claimRuns(words: Vocabulary, target: Version, { index, isFree, accepts, onClaim }: Search): void {
  const { keys, lines } = target;

  function runAt(seed: number, { version: source, at }: Place): Run & { first: number; shift: number } {
    const shift = at - seed;
    const isSame = (i: number): boolean => keys[i] === source.keys[i + shift];
    const fits = (i: number): boolean => {
      const line = source.lines[i + shift];
      return line !== undefined && !lines[i] && isSame(i) && isFree(line);
    };
    let [first, end] = [seed, seed + 1];
    while (fits(first - 1)) first--;
    while (fits(end)) end++;
    const weight = keys.subarray(first, end).reduce((sum, key) => sum + words.weightOf(key), 0);
    return {
      source,
      first,
      shift,
      length: end - first,
      weight,
      context: Number(isSame(first - 1)) + Number(isSame(end)),
    };
  }

  for (let seed = lines.indexOf(undefined); seed >= 0 && index.size > 0; seed = lines.indexOf(undefined, seed + 1)) {
    const key = keys[seed] as number;
    const places = (words.weightOf(key) > 0 && index.get(key)) || [];
    const runs = [];
    for (let i = places.length - 1; i >= 0 && runs.length < MOST_CANDIDATES; i--) {
      const place = places[i] as Place;
      if (isFree(place.version.lines[place.at] as Line)) runs.push(runAt(seed, place));
    }
    const [best] = runs.filter(accepts).sort((a, b) => b.length + b.context - a.length - a.context);
    for (const at of best ? numbersFrom(best.first, best.first + best.length) : []) {
      const line = best?.source.lines[at + best.shift] as Line;
      lines[at] = line;
      onClaim(line, at);
    }
  }
}
