// Makes sure that someone has each file's exact bytes before a call can change them. For most files git does, and then
// they are fetched only if the file changes. The others go to the Swordsman.
import path from 'node:path';
import { MIB } from '../../shared/limits.ts';
import { LARGEST_FILE } from '../../shared/watch.ts';
import { blobOf, bytesOf, type Entry, isUnder, sha256Of } from './entry.ts';
import { blobSizes, filesWith, git, isAsStaged, readBlobs, readIndex, type Staged } from './git.ts';

/** Sends contents to be saved, and returns the epoch of the project's pool. */
export type Send = (contents: Buffer[]) => Promise<string>;

/** A file's name from the top folder, and its entry. The functions here fill in the entry. */
export type Named = [name: string, entry: Entry];

const BATCH_BYTES = MIB;
const BATCH_FILES = 200;
const SIZES_AT_ONCE = 5000;

function* batchesOf(files: Named[]): Generator<Named[]> {
  let [batch, bytes]: [Named[], number] = [[], 0];
  for (const file of files) {
    if (file[1].size > LARGEST_FILE) continue;
    batch.push(file);
    bytes += file[1].size;
    if (bytes < BATCH_BYTES && batch.length < BATCH_FILES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** The files of each repository, the innermost that holds them. */
function byRepository(files: Named[], repositories: string[]): Map<string, Named[]> {
  const innermostFirst = repositories.toSorted((a, b) => b.length - a.length);
  const groups = new Map(innermostFirst.map((top): [string, Named[]] => [top, []]));
  for (const file of files) groups.get(innermostFirst.find((top) => isUnder(file[0], top)) ?? '/')?.push(file);
  return groups;
}

/** What git says of one repository's files. */
export interface Tracked {
  index: Map<string, Staged>;
  /** Those that pass through a filter or an encoding, and so may differ from git's copy at the same size. */
  filtered: Set<string>;
  /** Whether git's copy may have other line ends. */
  mayDiffer(name: string): boolean;
}

export async function readTracked(top: string): Promise<Tracked | undefined> {
  const [index, filtered] = await Promise.all([readIndex(top), filesWith(top, ['filter', 'working-tree-encoding'])]);
  if (!index || !filtered) return undefined;
  // Rules that once converted a file may since have gone, so where it takes little time every size is checked.
  if (index.size <= SIZES_AT_ONCE) return { index, filtered, mayDiffer: () => true };
  const [ruled, setting] = await Promise.all([
    filesWith(top, ['text', 'eol', 'crlf', 'ident']),
    git(top, ['config', 'core.autocrlf']),
  ]);
  const convertsAll = !ruled || (setting !== undefined && setting.toString().trim() !== 'false');
  return { index, filtered, mayDiffer: (name) => convertsAll || ruled.has(name) };
}

/**
 * Finds the files whose exact bytes git has. Its copy counts only if the file is untouched since git read it, passes
 * through no filter, and is as long as that copy, which it would not be had its line endings been converted. Returns the
 * names of all the files that git tracks. `atRoot` is the top repository's answer, if it has been asked already.
 */
export async function findInGit(
  root: string,
  repositories: string[],
  files: Named[],
  { deadline, atRoot }: { deadline: number; atRoot?: Tracked | undefined },
): Promise<string[]> {
  const names: string[][] = [];
  for (const [folder, own] of [...byRepository(files, repositories)].reverse()) {
    if (names.length > 0 && performance.now() > deadline) break;
    const [top, prefix] = [path.join(root, folder), folder && `${folder}/`];
    const tracked = (folder === '' && atRoot) || (await readTracked(top));
    names.push(Array.from(tracked?.index.keys() ?? [], (name) => prefix + name));
    const doubtful: [Entry, string][] = [];
    for (const [name, entry] of own) {
      const inner = name.slice(prefix.length);
      const staged = tracked?.index.get(inner);
      const blob = staged && isAsStaged(entry, staged) ? staged.blob : undefined;
      if (!blob || tracked?.filtered.has(inner)) settle(entry, blob, false);
      else if (tracked?.mayDiffer(inner)) doubtful.push([entry, blob]);
      else settle(entry, blob, true);
    }
    for (let at = 0; at < doubtful.length && (at === 0 || performance.now() < deadline); at += SIZES_AT_ONCE) {
      const some = doubtful.slice(at, at + SIZES_AT_ONCE);
      const sizes = await blobSizes(
        top,
        some.map(([, blob]) => blob),
      );
      for (const [i, [entry, blob]] of some.entries()) settle(entry, blob, sizes?.[i] === entry.size);
    }
  }
  return names.flat();
}

function settle(entry: Entry, blob: string | undefined, isExact: boolean): void {
  entry.heldBy = isExact ? 'git' : 'nobody';
  entry[isExact ? 'blob' : 'converted'] = blob;
}

/** `read` gives each file's bytes. The first batch is sent however late it is. */
async function saveEach(
  files: Named[],
  read: (batch: Named[]) => Promise<(Buffer | undefined)[]>,
  send: Send,
  deadline: number,
): Promise<void> {
  for (const batch of batchesOf(files)) {
    const contents = await read(batch);
    const found = contents.filter((bytes) => bytes !== undefined);
    if (found.length > 0) await send(found);
    for (const [i, [, entry]] of batch.entries()) {
      const bytes = contents[i];
      if (bytes) Object.assign(entry, { heldBy: 'store', hash: sha256Of(bytes), blob: entry.blob ?? blobOf(bytes) });
    }
    if (performance.now() > deadline) return;
  }
}

export function saveFromDisk(root: string, files: Named[], send: Send, deadline: number): Promise<void> {
  const read = async (batch: Named[]) => batch.map(([name, entry]) => bytesOf(`${root}/${name}`, entry));
  return saveEach(files, read, send, deadline);
}

/** Saves git's copies of files that have since changed. */
export async function saveFromGit(
  root: string,
  repositories: string[],
  files: Named[],
  send: Send,
  deadline: number,
): Promise<void> {
  for (const [folder, own] of byRepository(files, repositories)) {
    async function read(batch: Named[]): Promise<(Buffer | undefined)[]> {
      const blobs = batch.map(([, { blob = '' }]) => blob);
      const found = await readBlobs(path.join(root, folder), blobs);
      // A copy of another length is not what was on the disk.
      return batch.map(([, { blob = '', size }]) => (found.get(blob)?.length === size ? found.get(blob) : undefined));
    }
    await saveEach(own, read, send, deadline);
  }
}
