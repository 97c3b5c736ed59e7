// Chooses the recorded changes that bear on some files, fetches their contents, and replays them.
import { inflateRawSync } from 'node:zlib';
import { CodedError } from '../../shared/errors.ts';
import { MIB } from '../../shared/limits.ts';
import { newAuthorship } from './authorship.ts';
import type { RecordedChange, Saved, Supplies } from './job.ts';
import type { Line } from './match.ts';
import type { Repository } from './objects.ts';
import { newVocabulary } from './text.ts';

/**
 * The most bytes to read for the files that were asked about, for files that no longer exist, and for other files from
 * which lines may have been moved.
 */
const MOST_BYTES = { wanted: 512 * MIB, gone: 64 * MIB, others: 16 * MIB };
const AT_ONCE = 32;

export interface History {
  /** Whether a file at this path could hold a recorded line. */
  mayKnow(path: string): boolean;
  /** Whether a change to this path was recorded without its contents, or they have been erased since. */
  lacks(path: string): boolean;
  /** Undefined for a binary file. */
  linesOf(path: string, content: Uint8Array): Promise<Line[] | undefined>;
}

interface Recorded {
  contents: Map<string, Saved>;
  first: RecordedChange;
  /** A call deleted it, and none made it again. */
  isDeleted: boolean;
}

/** Groups the changes by path, with the most recently changed first. */
function byPath(changes: RecordedChange[]): Map<string, Recorded> {
  const paths = new Map<string, Recorded>();
  for (const change of changes) {
    for (const { path, before, after } of change.files) {
      const { contents = new Map<string, Saved>(), first = change } = paths.get(path) ?? {};
      for (const saved of [before, after]) if (saved?.name) contents.set(saved.name, saved);
      paths.delete(path);
      paths.set(path, { contents, first, isDeleted: !after });
    }
  }
  return new Map([...paths].reverse());
}

/** The lines that a command spells out: those of a here-document, and what it echoes into a file. */
function typedIn(command = ''): string[] {
  const echoed = command.matchAll(/\b(?:echo|printf) +(?:'([^']{1,2000})'|"([^"]{1,2000})"|([^'"|;&>\n]{1,2000})) *>/g);
  const texts = Array.from(echoed, ([, ...forms]) => forms.join('').split('\\n'));
  return [...command.split('\n').slice(1), ...texts.flat()].flatMap((text) => text.split('\n'));
}

export async function loadHistory(
  changes: RecordedChange[],
  paths: string[],
  supplies: Supplies,
  repository: Repository,
): Promise<History> {
  const [recorded, wanted, words] = [byPath(changes), new Set(paths), newVocabulary()];
  const contentsOf = (path: string): Saved[] => [...(recorded.get(path)?.contents.values() ?? [])];
  const sizeOf = (path: string): number => contentsOf(path).reduce((sum, { size }) => sum + size, 0);
  function within(bytes: number, candidates: string[]): string[] {
    let room = bytes;
    return candidates.filter((path) => {
      const fits = sizeOf(path) <= room;
      if (fits) room -= sizeOf(path);
      return fits;
    });
  }
  if (within(MOST_BYTES.wanted, [...wanted]).length < wanted.size)
    throw new CodedError(
      'too_large',
      `The recorded versions of those files hold over ${MOST_BYTES.wanted / MIB} MiB. Try fewer commits.`,
    );

  const absent = new Set(await supplies.absent([...recorded.keys()]));
  const gone = within(
    MOST_BYTES.gone,
    [...recorded.keys()].filter((path) => absent.has(path)),
  );
  const touching = changes.filter(({ files }) => files.some(({ path }) => wanted.has(path)));
  const sessions = new Set(touching.map(({ author }) => author.session));
  // Moved lines come from some other file. Prefer the files that the same call changed, then the session's most recent
  // ones.
  const near = [...touching, ...changes.filter(({ author }) => sessions.has(author.session)).reverse()];
  const others = new Set(
    near.flatMap(({ files }) => files.map(({ path }) => path)).filter((path) => !wanted.has(path)),
  );
  const chosen = new Set([...wanted, ...gone, ...within(MOST_BYTES.others, [...others])]);

  const keys = new Map<string | undefined, Int32Array | undefined>();
  const needed = [...chosen].flatMap(contentsOf);
  const fetch = (at: number) => supplies.contents(needed.slice(at, at + AT_ONCE));
  // The next batch is decrypted while this one is read.
  for (let [at, next] = [0, fetch(0)]; at < needed.length; at += AT_ONCE) {
    const batch = next;
    next = fetch(at + AT_ONCE);
    for (const [i, bytes] of (await batch).entries()) {
      const { name, size } = needed[at + i] as Saved;
      // A buffer of the file's own size is filled in one piece, and never copied.
      if (bytes && !keys.has(name)) keys.set(name, words.keysOf(inflateRawSync(bytes, { chunkSize: size + 64 })));
    }
  }

  /**
   * The files that `path` may have been renamed from. One that existed at the same time as `path` was copied, not
   * renamed.
   */
  async function formerNames(path: string): Promise<string[]> {
    const names = gone.filter((name) => name !== path && !recorded.get(name)?.isDeleted);
    const heads = names.map((name) => recorded.get(name)?.first.head);
    const coexisted = await Promise.all(heads.map((head) => head && repository.hasFile(head, path)));
    return names.filter((_, i) => !coexisted[i]);
  }

  const authorship = newAuthorship(words, formerNames);
  const lacking = new Set<string>();
  const read = (saved: Saved | undefined): Int32Array | undefined | null => saved && (keys.get(saved.name) ?? null);
  for (const { author, files, brings, command } of changes) {
    const edits = files
      .filter(({ path }) => chosen.has(path))
      .map(({ path, before, after, movedIn }) => ({
        path,
        before: read(before),
        after: read(after),
        isBrought: brings || !!movedIn,
      }));
    for (const { path, before, after } of edits) if (before === null || after === null) lacking.add(path);
    const typed = typedIn(command).map(words.keyOf).filter(words.weightOf);
    await authorship.replay(author, edits, new Set(typed));
  }

  return {
    mayKnow: (path) => recorded.has(path) || gone.length > 0,
    lacks: (path) => lacking.has(path),
    async linesOf(path, content) {
      const found = words.keysOf(content);
      return found && authorship.linesOf(path, found);
    },
  };
}
