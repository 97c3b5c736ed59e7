// Replays recorded changes, and so learns who wrote each line. In doubt a line is nobody's: it is worse to name an agent
// for a person's line than to call an agent's unknown.
import type { Author } from '../../shared/commits.ts';
import { addPlace, carryOver, claimRuns, type Index, type Line, type Place, type Run, type Version } from './match.ts';
import type { Vocabulary } from './text.ts';

/** One file's part in a call. A side is undefined if there was no file, and null if it cannot be read as lines. */
export interface Edit {
  path: string;
  before: Int32Array | undefined | null;
  after: Int32Array | undefined | null;
  /** Its new text need not be the call's own. */
  isBrought: boolean;
}

export interface Authorship {
  /** `typed` are the keys of lines that the call spelt out, which are its own even among text that it brought. */
  replay(author: Author, edits: Edit[], typed: Set<number>): Promise<void>;
  /** The lines of a file as it is in a commit or on the disk, at any time. */
  linesOf(path: string, keys: Int32Array): Promise<Line[]>;
}

/** So many letters and digits are unlikely to be written twice by chance. Git uses the same number for moved lines. */
const TELLING = 20;

const isTelling = ({ weight, length }: Run): boolean => weight >= (length > 1 ? TELLING / 2 : TELLING);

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
    // Git takes half to be a rename too. Brackets and blank lines alone make none.
    const own = new Set(keys);
    return likeness >= 0.5 && base?.keys.some((key) => own.has(key) && words.weightOf(key) > 0) ? base : undefined;
  }

  /** Lines that `loose` holds go wherever they turn up again. */
  function claimMoved(target: Version, index: Index, loose: Set<Line>, accepts = (_: Run): boolean => true): void {
    claimRuns(words, target, {
      index,
      accepts,
      isFree: (line) => loose.has(line),
      onClaim: (line) => loose.delete(line),
    });
  }

  /** Traces a version that no call is known to have written. What it leaves undefined was never seen before. */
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
      const accepts = (run: Run): boolean => run.context > 0 || isTelling(run);
      claimRuns(words, version, {
        index: fileAt(name).written,
        isFree,
        accepts,
        onClaim: (line) => present?.add(line),
      });
    }
    return version;
  }

  /** The lines that are still without a past become `author`'s, or nobody's. */
  function settle(version: Version, authorOf: (key: number) => Author | undefined = () => undefined): Version {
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

  /** A version that a call found, or that git gave it. */
  async function meet(
    path: string,
    keys: Int32Array,
    authorOf?: (key: number) => Author | undefined,
  ): Promise<Version> {
    const { versions } = fileAt(path);
    const same = versions.findLast((version) => version.keys === keys);
    if (same && same === versions.at(-1)) return same;
    return settle(same ?? (await follow(path, keys, versions.at(-1))), authorOf);
  }

  /** An agent often moves code by writing it in its new place first. Taking out the original shows that it was a move. */
  function disownCopies(author: Author, old: Version, loose: Set<Line>): void {
    const gone = { ...old, lines: old.lines.map((line) => (loose.has(line as Line) ? undefined : line)) };
    claimRuns(words, gone, {
      index: sessionOf(author).written,
      isFree: (line) => line.by?.session === author.session && !line.removedBy,
      accepts: isTelling,
      onClaim(copy, at) {
        const { by } = old.lines[at] as Line;
        if ((by?.call ?? 0) < (copy.by?.call ?? 0)) copy.by = by;
      },
    });
  }

  async function replay(author: Author, edits: Edit[], typed: Set<number>): Promise<void> {
    const [made, taken] = [[] as Version[], [] as Place[][]];
    for (const { path, before, after, isBrought } of edits) {
      const old = before ? await meet(path, before) : undefined;
      if (isBrought || before === null) {
        if (after) await meet(path, after, (key) => (typed.has(key) ? author : undefined));
      } else if (after !== null) {
        const version = blank(path, after ?? new Int32Array());
        if (old) taken.push(carryOver(words, old, version));
        if (after) made.push(version);
      }
    }
    const [removed, session] = [taken.flat(), sessionOf(author)];
    const [index, loose] = [indexOf(removed), new Set(removed.map(lineAt))];
    for (const version of made) claimMoved(version, index, loose);
    for (const version of made) claimMoved(version, session.removed, session.loose, isTelling);
    const dropped = removed.filter((place) => loose.has(lineAt(place)));
    for (const place of dropped) {
      lineAt(place).removedBy = author.session;
      session.loose.add(lineAt(place));
      addPlace(session.removed, place);
    }
    const copied = dropped.filter(({ version, at }) => session.written.has(version.keys[at] as number));
    for (const old of new Set(copied.map(({ version }) => version))) disownCopies(author, old, loose);
    for (const version of made) settle(version, () => author);
  }

  async function linesOf(path: string, keys: Int32Array): Promise<Line[]> {
    const { base, likeness } = closest(fileAt(path).versions, keys);
    // Another file may have been renamed over this one.
    const renamed = base && likeness < 0.5 ? await renamedFrom(path, keys) : undefined;
    return (await follow(path, keys, renamed ?? base)).lines.map((line) => line ?? {});
  }

  return { replay, linesOf };
}
