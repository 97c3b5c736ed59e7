// Makes sure that a copy of each file exists before a call can change it. Git already has most files, and its copy is
// fetched only if the file changes. The other files are sent to the Swordsman.
import path from 'node:path';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import { MIB } from '../../shared/limits.ts';
import { LARGEST_FILE } from '../../shared/watch.ts';
import { blobOf, bytesOf, type Entry, isUnder } from './entry.ts';
import { blobSizes, filesWith, git, isAsStaged, readBlobs, readIndex, type Staged } from './git.ts';

/** Sends contents to the Swordsman to be saved. Returns the epoch, which changes whenever it discards saved files. */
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

/** Groups files by the innermost repository that contains them. */
function byRepository(files: Named[], repositories: string[]): Map<string, Named[]> {
  const innermostFirst = repositories.toSorted((a, b) => b.length - a.length);
  const groups = new Map(innermostFirst.map((top): [string, Named[]] => [top, []]));
  for (const file of files) groups.get(innermostFirst.find((top) => isUnder(file[0], top)) ?? '/')?.push(file);
  return groups;
}

/** What git says of one repository's files. */
export interface Tracked {
  index: Map<string, Staged>;
  /** Files that git passes through a filter or an encoding. They may differ from git's copy even if the sizes match. */
  filtered: Set<string>;
  /** Whether git's copy may have other line ends. */
  mayDiffer(name: string): boolean;
}

export async function readTracked(top: string): Promise<Tracked | undefined> {
  const [index, filtered] = await Promise.all([readIndex(top), filesWith(top, ['filter', 'working-tree-encoding'])]);
  if (!index || !filtered) return undefined;
  // Git may have converted a file under a rule that has since been removed. So in a small repository every size is
  // checked.
  if (index.size <= SIZES_AT_ONCE) return { index, filtered, mayDiffer: () => true };
  const [ruled, setting] = await Promise.all([
    filesWith(top, ['text', 'eol', 'crlf', 'ident']),
    git(top, ['config', 'core.autocrlf']),
  ]);
  const convertsAll = !ruled || (setting !== undefined && setting.toString().trim() !== 'false');
  return { index, filtered, mayDiffer: (name) => convertsAll || ruled.has(name) };
}

/**
 * Marks the entries whose exact bytes git has. That is so if the file is unchanged since git read it, passes through no
 * filter, and has the same size as git's copy (converted line endings would change the size). Returns the names of all
 * tracked files. `atRoot` is what git said of the top repository, if it has been asked already.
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
      if (!blob || tracked?.filtered.has(inner)) noteGitCopy(entry, blob, false);
      else if (tracked?.mayDiffer(inner)) doubtful.push([entry, blob]);
      else noteGitCopy(entry, blob, true);
    }
    for (let at = 0; at < doubtful.length && (at === 0 || performance.now() < deadline); at += SIZES_AT_ONCE) {
      const some = doubtful.slice(at, at + SIZES_AT_ONCE);
      const sizes = await blobSizes(
        top,
        some.map(([, blob]) => blob),
      );
      for (const [i, [entry, blob]] of some.entries()) noteGitCopy(entry, blob, sizes?.[i] === entry.size);
    }
  }
  return names.flat();
}

function noteGitCopy(entry: Entry, blob: string | undefined, isExact: boolean): void {
  entry.heldBy = isExact ? 'git' : 'nobody';
  entry[isExact ? 'blob' : 'converted'] = blob;
}

/** Sends files in batches until the deadline. The first batch is always sent, even if the deadline has passed. */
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
      // If git's copy has a different size, it is not what was on the disk.
      return batch.map(([, { blob = '', size }]) => (found.get(blob)?.length === size ? found.get(blob) : undefined));
    }
    await saveEach(own, read, send, deadline);
  }
}
