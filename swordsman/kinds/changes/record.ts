// Turns the changes that the hook saw into the record that is stored with the call's outcome.
import { CHANGES, type ChangedFile, type Changes, type Version } from '../../../shared/formats/account/changes.ts';
import type { KnownSecret } from '../../../shared/secrets/known.ts';
import type { SeenChanges, SeenVersion } from '../../../shared/watch.ts';
import { maskTexts } from '../../secrets/sharing.ts';
import { contentName, keepContent, type Store, writeContent } from './store.ts';

/**
 * A step's details are limited to 1 MiB after compression. About half of this list is hex, which compresses to half its
 * size.
 */
const LONGEST_LIST = 1_000_000;
/** About what a file takes in the list, apart from its path. */
const FILE_LENGTH = 150;

/** The files that fit in one step. */
function trimToFit(seen: SeenChanges): SeenChanges {
  let room = LONGEST_LIST;
  const files = seen.files.filter(({ path }) => {
    room -= FILE_LENGTH + Buffer.byteLength(path);
    return room >= 0;
  });
  return { ...seen, files, gap: files.length < seen.files.length ? 'many' : seen.gap };
}

/**
 * Masks secrets in file and branch names. Returns a function, to be called under the lock, that keeps the contents for
 * the session and builds the record.
 */
export async function prepareChanges(
  given: SeenChanges,
  secrets: KnownSecret[],
): Promise<(store: Store, session: string) => Changes> {
  const { root, files, refs, ...rest } = trimToFit(given);
  const names = [
    ...files.map(({ path }) => path),
    ...(refs ?? []).flatMap(({ name, before = '', after = '' }) => [name, before, after]),
  ];
  const masks = await maskTexts(names, secrets);
  const masked = new Map(names.map((name, i) => [name, masks[i] ?? '']));
  const mask = (name: string): string => masked.get(name) ?? '';
  // A commit id may look like a token but must stay whole, so only ref names are masked.
  const maskSide = (side?: string): string | undefined => (side?.startsWith('refs/') ? mask(side) : side);

  return (store, session) => {
    function kept(seen: SeenVersion | undefined): Version | undefined {
      const name = seen?.hash && contentName(store, root, seen.hash);
      const content = name && keepContent(store, session, root, name) ? name : undefined;
      return seen && { mode: seen.mode, size: seen.size, content };
    }
    const changed = files.map(
      ({ path, before, after, ...marks }): ChangedFile => ({
        path: mask(path),
        change: before ? (after ? 'modified' : 'deleted') : 'added',
        before: kept(before),
        after: kept(after),
        truePath: mask(path) === path ? undefined : writeContent(store, session, root, Buffer.from(path)),
        ...marks,
      }),
    );
    changed.sort((a, b) => (a.path < b.path ? -1 : 1));
    const moved = refs?.map(({ name, before, after }) => ({
      name: mask(name),
      before: maskSide(before),
      after: maskSide(after),
    }));
    return { kind: CHANGES, root, files: changed, refs: moved, ...rest };
  };
}

/** The record for a call that may have written files, but for which the hook reported nothing. */
export const unseenChanges = (root = ''): Changes => ({ kind: CHANGES, root, files: [], gap: 'unseen' });
