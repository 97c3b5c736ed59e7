// Replays recorded changes to find who wrote each line. A doubtful line gets no author, because crediting a person's
// line to an agent is worse than calling an agent's line unknown.
import type { Author } from '../../shared/commits.ts';
import { addPlace, carryOver, claimRuns, type Index, type Line, type Place, type Run, type Version } from './match.ts';
import type { Vocabulary } from './text.ts';

/**
 * One call's change to one file. A version is undefined if there was no file, and null if it cannot be read as lines.
 */
export interface Edit {
  path: string;
  before: Int32Array | undefined | null;
  after: Int32Array | undefined | null;
  /** The call may have brought the new text from elsewhere, as a merge or a copy does. */
  isBrought: boolean;
}

export interface Authorship {
  /**
   * `typed` has the lines that appear in the call's command. They are the call's own even if it brought in the rest.
   */
  replay(author: Author, edits: Edit[], typed: Set<number>): Promise<void>;
  /** The lines of a file as it is in a commit or on the disk, at any time. */
  linesOf(path: string, keys: Int32Array): Promise<Line[]>;
}

/**
 * Text with this many letters and digits is unlikely to be written twice by chance. Git uses the same number for moves.
 */
const DISTINCTIVE = 20;

const isDistinctive = ({ weight, length }: Run): boolean => weight >= (length > 1 ? DISTINCTIVE / 2 : DISTINCTIVE);

const blank = (path: string, keys: Int32Array): Version => ({
  path,
  keys,
  lines: new Array(keys.length).fill(undefined),
});

function gapsIn({ lines }: Version): number[] {
  const gaps = [];
  for (let at = lines.indexOf(undefined); at >= 0; at = lines.indexOf(undefined, at + 1)) gaps.push(at);
  return gaps;
}

const lineAt = ({ version, at }: Place): Line => version.lines[at] as Line;

function indexOf(places: Place[]): Index {
  const index: Index = new Map();
  for (const place of places) addPlace(index, place);
  return index;
}

/** `formerNames` gives the recorded paths that a file with no history of its own may have been renamed from. */
export function newAuthorship(words: Vocabulary, formerNames: (path: string) => Promise<string[]>): Authorship {
  /** Each path's versions, oldest first, and the lines that agents wrote in them. */
  const files = new Map<string, { versions: Version[]; written: Index }>();
  const sessions = new Map<string, { written: Index; removed: Index; loose: Set<Line> }>();

  function fileAt(path: string): { versions: Version[]; written: Index } {
    const file = files.get(path) ?? { versions: [], written: new Map() };
    files.set(path, file);
    return file;
  }

  /** The version that differs in the fewest lines, and the share of lines that the two have in common. */
  function closest(versions: Version[], keys: Int32Array): { base?: Version; likeness: number } {
    const counts = new Int32Array(words.size());
    for (const key of keys) counts[key] = (counts[key] as number) + 1;
    let best: { base?: Version; likeness: number } = { likeness: 0 };
    let least = Number.POSITIVE_INFINITY;
    for (const base of versions.toReversed()) {
      // Two versions differ in at least as many lines as their lengths do.
      if (Math.abs(keys.length - base.keys.length) >= least) continue;
      let shared = 0;
      for (const key of base.keys) if ((counts[key] as number)-- > 0) shared++;
      for (const key of base.keys) (counts[key] as number)++;
      const distance = keys.length + base.keys.length - 2 * shared;
      if (distance >= least) continue;
      [least, best] = [distance, { base, likeness: shared / Math.max(keys.length, base.keys.length) }];
    }
    return best;
  }

  async function renamedFrom(path: string, keys: Int32Array): Promise<Version | undefined> {
    const { base, likeness } = closest(
      (await formerNames(path)).flatMap((name) => fileAt(name).versions),
      keys,
    );
    // Git also treats 50% likeness as a rename. Files that share only brackets and blank lines do not count.
    const own = new Set(keys);
    return likeness >= 0.5 && base?.keys.some((key) => own.has(key) && words.weightOf(key) > 0) ? base : undefined;
  }

  /** `loose` holds removed lines. One that reappears in `target` is treated as moved, and keeps its author. */
  function claimMoved(target: Version, index: Index, loose: Set<Line>, accepts = (_: Run): boolean => true): void {
    claimRuns(words, target, {
      index,
      accepts,
      isFree: (line) => loose.has(line),
      onClaim: (line) => loose.delete(line),
    });
  }

  /**
   * Matches a version that no recorded call wrote against the known ones. Lines that were never seen before stay
   * undefined.
   */
  async function follow(path: string, keys: Int32Array, given: Version | undefined): Promise<Version> {
    const [version, base] = [blank(path, keys), given ?? (await renamedFrom(path, keys))];
    if (!base) return version;
    const removed = carryOver(words, base, version);
    claimMoved(version, indexOf(removed), new Set(removed.map(lineAt)));
    // A rebase or another branch brings back lines that the base does not have.
    let present: Set<Line | undefined> | undefined;
    function isFree(line: Line): boolean {
      present ??= new Set(version.lines);
      return line.by !== undefined && !present.has(line);
    }
    for (const name of new Set([path, base.path])) {
      const accepts = (run: Run): boolean => run.context > 0 || isDistinctive(run);
      claimRuns(words, version, {
        index: fileAt(name).written,
        isFree,
        accepts,
        onClaim: (line) => present?.add(line),
      });
    }
    return version;
  }

  /**
   * Gives each unmatched line the author that `authorOf` returns, if any, and adds the version to the file's history.
   */
  function addVersion(version: Version, authorOf: (key: number) => Author | undefined = () => undefined): Version {
    const { versions, written } = fileAt(version.path);
    for (const at of gapsIn(version)) {
      const by = authorOf(version.keys[at] as number);
      version.lines[at] = { by };
      if (by) for (const index of [written, sessionOf(by).written]) addPlace(index, { version, at });
    }
    versions.push(version);
    return version;
  }

  function sessionOf({ session }: Author): { written: Index; removed: Index; loose: Set<Line> } {
    const known = sessions.get(session) ?? { written: new Map(), removed: new Map(), loose: new Set<Line>() };
    sessions.set(session, known);
    return known;
  }

  /** Adds a version that the call did not write: the one that it found, or one that it brought in. */
  async function addFoundVersion(
    path: string,
    keys: Int32Array,
    authorOf?: (key: number) => Author | undefined,
  ): Promise<Version> {
    const { versions } = fileAt(path);
    const same = versions.findLast((version) => version.keys === keys);
    if (same && same === versions.at(-1)) return same;
    return addVersion(same ?? (await follow(path, keys, versions.at(-1))), authorOf);
  }

  /**
   * An agent often moves code by writing the copy first and removing the original later. On that removal, the copy gets
   * the original's author.
   */
  function creditOriginals(author: Author, old: Version, loose: Set<Line>): void {
    const gone = { ...old, lines: old.lines.map((line) => (loose.has(line as Line) ? undefined : line)) };
    claimRuns(words, gone, {
      index: sessionOf(author).written,
      isFree: (line) => line.by?.session === author.session && !line.removedBy,
      accepts: isDistinctive,
      onClaim(copy, at) {
        const { by } = old.lines[at] as Line;
        if ((by?.call ?? 0) < (copy.by?.call ?? 0)) copy.by = by;
      },
    });
  }

  async function replay(author: Author, edits: Edit[], typed: Set<number>): Promise<void> {
    const [made, taken] = [[] as Version[], [] as Place[][]];
    for (const { path, before, after, isBrought } of edits) {
      const old = before ? await addFoundVersion(path, before) : undefined;
      if (isBrought || before === null) {
        if (after) await addFoundVersion(path, after, (key) => (typed.has(key) ? author : undefined));
      } else if (after !== null) {
        const version = blank(path, after ?? new Int32Array());
        if (old) taken.push(carryOver(words, old, version));
        if (after) made.push(version);
      }
    }
    const [removed, session] = [taken.flat(), sessionOf(author)];
    const [index, loose] = [indexOf(removed), new Set(removed.map(lineAt))];
    for (const version of made) claimMoved(version, index, loose);
    for (const version of made) claimMoved(version, session.removed, session.loose, isDistinctive);
    const dropped = removed.filter((place) => loose.has(lineAt(place)));
    for (const place of dropped) {
      lineAt(place).removedBy = author.session;
      session.loose.add(lineAt(place));
      addPlace(session.removed, place);
    }
    const copied = dropped.filter(({ version, at }) => session.written.has(version.keys[at] as number));
    for (const old of new Set(copied.map(({ version }) => version))) creditOriginals(author, old, loose);
    for (const version of made) addVersion(version, () => author);
  }

  async function linesOf(path: string, keys: Int32Array): Promise<Line[]> {
    const { base, likeness } = closest(fileAt(path).versions, keys);
    // Another file may have been renamed over this one.
    const renamed = base && likeness < 0.5 ? await renamedFrom(path, keys) : undefined;
    return (await follow(path, keys, renamed ?? base)).lines.map((line) => line ?? {});
  }

  return { replay, linesOf };
}
