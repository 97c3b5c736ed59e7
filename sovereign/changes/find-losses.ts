// Finds which of the files that a call would destroy are neither committed nor the session's own saved work. A file
// counts as lost whenever there is any doubt.
import fs from 'node:fs';
import path from 'node:path';
import { classifyPath } from '../../guard/classify.ts';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import { projectOf } from '../../shared/host/project.ts';
import type { AtStake, Loss } from '../../shared/watch.ts';
import { blobOf, bytesOf, type Entry, entryOf, isFileOrLink, isUnder, nameIn, parentOf, statsReader } from './entry.ts';
import { git, gitList, isAsStaged, readIndex, type Staged } from './git.ts';
import { isGitsOwn, isRuleFile } from './ignores.ts';
import { enterEpoch, stateFile, withProject } from './projects.ts';
import type { WatchedCall } from './watch-calls.ts';

const TIMEOUT_MS = 2500;
const MOST_NAMES = 5;

/** What git knows about one repository. For a folder that is not a repository, the collections are empty. */
interface Repository {
  top: string;
  index: Map<string, Staged>;
  /** `head` has the blob id of each file in HEAD. `committed` is the set of those ids. */
  head: Map<string, string>;
  committed: Set<string>;
}

interface Inquiry {
  root: string;
  session: string;
  entries: Map<string, Entry>;
  repositoryAt(top: string): Promise<Repository>;
  checkDeadline(): void;
}

const hasGit = (top: string): boolean => fs.existsSync(path.join(top, '.git'));

function orThrow<T>(answer: T | undefined): T {
  if (answer === undefined) throw new RangeError('Git gave no answer.');
  return answer;
}

async function readRepository(top: string): Promise<Repository> {
  if (!hasGit(top)) return { top, index: new Map(), head: new Map(), committed: new Set() };
  // A repository with no commit has no HEAD to list.
  const [index, tree = []] = await Promise.all([readIndex(top), gitList(top, ['ls-tree', '-r', '-z', 'HEAD'])]);
  const head = new Map(tree.map((line) => [line.slice(line.indexOf('\t') + 1), line.split(/[ \t]/, 3)[2] ?? '']));
  return { top, index: orThrow(index), head, committed: new Set(head.values()) };
}

/**
 * Returns undefined if destroying this file would lose work. Otherwise returns the uncommitted blobs that can safely go
 * with it: none for a committed file, and the present and earlier versions for the session's own work.
 */
function disposableBlobs(inquiry: Inquiry, repository: Repository, name: string, now: Entry): string[] | undefined {
  const { top, index, head, committed } = repository;
  const [file, staged] = [path.join(top, name), index.get(name)];
  if (staged && staged.blob === head.get(name) && isAsStaged(now, staged)) return [];
  const bytes = bytesOf(file, now);
  if (!bytes) return undefined;
  const blob = blobOf(bytes, staged?.blob);
  const isExecutable = (now.mode & 0o100) !== 0;
  if (blob === head.get(name) && (process.platform === 'win32' || isExecutable === staged?.isExecutable)) return [];
  const known = inquiry.entries.get(nameIn(inquiry.root, file) ?? '');
  if (known?.own?.session !== inquiry.session || known.hash !== sha256Of(bytes)) return undefined;
  const { past } = known.own;
  if (past && !past.some((earlier) => committed.has(earlier))) return undefined;
  return [blob, ...(past ?? []), ...(staged && isAsStaged(now, staged) ? [staged.blob] : [])];
}

/** Lists every file below a folder without asking git. A nested repository's `.git` is listed as a single item. */
function* filesIn(inquiry: Inquiry, top: string, name: string): Generator<string> {
  inquiry.checkDeadline();
  const isFolder = !isGitsOwn(name) && fs.lstatSync(path.join(top, name)).isDirectory();
  if (!isFolder) yield name;
  else
    for (const inner of fs.readdirSync(path.join(top, name)))
      yield* filesIn(inquiry, top, path.posix.join(name, inner));
}

/**
 * Lists untracked files. A name that ends in `/` is a whole folder. Ignored build output is left out, since it can be
 * built again.
 */
async function untrackedIn(inquiry: Inquiry, top: string, under: string, withIgnored: boolean): Promise<string[]> {
  if (!hasGit(top)) return [...filesIn(inquiry, top, under)];
  const list = async (...flags: string[]): Promise<string[]> =>
    orThrow(
      await gitList(top, [
        '--literal-pathspecs',
        'ls-files',
        '-z',
        '--others',
        '--exclude-standard',
        ...flags,
        '--',
        under || '.',
      ]),
    );
  const [untracked, ignored] = await Promise.all([
    list(),
    withIgnored ? list('--ignored', '--directory', '--no-empty-directory') : [],
  ]);
  const places = { homes: [], projects: [top.replaceAll('\\', '/')], privateFolders: [] };
  const isOutput = (name: string): boolean =>
    classifyPath(`${places.projects[0]}/${name.replace(/\/$/, '')}`, places).output;
  // Git lists both the ignored files and the folder that holds them. Keep only the files.
  const innermost = ignored.filter((name, i) => !name.endsWith('/') || !ignored[i + 1]?.startsWith(name));
  return [...untracked, ...innermost.filter((name) => !isOutput(name))];
}

/**
 * The files that git would overwrite or remove to restore `name`. If a folder now has that name, they are all the files
 * in it. If a file now has the name of one of its parent folders, it is that file.
 */
function inTheWay(inquiry: Inquiry, top: string, name: string, statsOf: ReturnType<typeof statsReader>): string[] {
  const stats = statsOf(name);
  if (stats) return stats.isDirectory() ? [...filesIn(inquiry, top, name)] : [name];
  return name.includes('/') && !statsOf(parentOf(name))?.isDirectory()
    ? inTheWay(inquiry, top, parentOf(name), statsOf)
    : [];
}

async function atStake(
  inquiry: Inquiry,
  { takes, path: given, wholeRepository, followsLinks }: Loss,
): Promise<string[]> {
  const file = path.resolve(given);
  const checkout = projectOf(takes === 'all' ? path.dirname(file) : file);
  const top = checkout.repository && nameIn(inquiry.root, checkout.root) !== undefined ? checkout.root : inquiry.root;
  const under = wholeRepository ? '' : orThrow(nameIn(top, file));
  const statsOf = statsReader(top);
  if (nameIn(top, file) === undefined || (takes === 'all' ? !statsOf(under) : !hasGit(top)) || isGitsOwn(under))
    throw new RangeError('It is nothing that we can look at.');
  // On a disk that ignores letter case, `SRC` deletes `src`, but git would report no files under `SRC`.
  if (
    statsOf(under) &&
    !statsOf(under)?.isSymbolicLink() &&
    nameIn(top, fs.realpathSync.native(path.join(top, under))) !== under
  )
    throw new RangeError('The disk spells it otherwise.');

  const repository = await inquiry.repositoryAt(top);
  const { index, head, committed } = repository;
  const tracked = [...new Set([...index.keys(), ...head.keys()])].filter((name) => isUnder(name, under));
  const submodules = new Set(tracked.filter((name) => index.get(name)?.isSubmodule));
  const lost = new Set<string>();
  let names: string[];
  if (takes === 'changes') {
    if (submodules.size > 0 && (await git(top, ['config', 'submodule.recurse'])))
      throw new RangeError('It reaches further.');
    names = tracked.flatMap((name) => (submodules.has(name) ? [] : inTheWay(inquiry, top, name, statsOf)));
  } else {
    // If a .gitignore has uncommitted changes, the call may restore it first, and so delete files that are ignored now.
    const isChanged = (name: string): boolean => {
      const stats = statsOf(name);
      return !stats || disposableBlobs(inquiry, repository, name, entryOf(stats))?.length !== 0;
    };
    const withIgnored = takes !== 'untracked' || [...index.keys()].filter(isRuleFile).some(isChanged);
    names = [...(takes === 'all' ? tracked : []), ...(await untrackedIn(inquiry, top, under, withIgnored))];
    // Git does not report a repository that was created inside a folder which it already tracks, so look for those.
    const folders = new Set(takes === 'all' ? [under] : []);
    for (const name of takes === 'all' ? tracked : []) {
      for (let at = parentOf(name); isUnder(at, under) && !folders.has(at); at = parentOf(at)) folders.add(at);
    }
    for (const folder of folders) if (hasGit(path.join(top, folder))) lost.add(path.posix.join(folder, '.git'));
  }

  const disposable = new Set<string>();
  for (const name of new Set(names)) {
    inquiry.checkDeadline();
    const stats = statsOf(name.replace(/\/$/, ''));
    // A name that is not valid UTF-8 cannot be looked up again.
    if (!stats && !name.includes('\ufffd')) continue;
    const isPlain = isFileOrLink(stats) && !(followsLinks && stats.isSymbolicLink());
    const blobs = isPlain ? disposableBlobs(inquiry, repository, name, entryOf(stats)) : undefined;
    if (blobs) for (const blob of blobs) disposable.add(blob);
    else lost.add(name);
  }
  // A version that was staged and then edited again exists only in the index, so resetting the index loses it.
  for (const name of takes === 'changes' ? tracked : []) {
    const staged = index.get(name);
    if (staged && (staged.inConflict || !(committed.has(staged.blob) || disposable.has(staged.blob)))) lost.add(name);
  }
  return [...lost].map(
    (name) => (nameIn(inquiry.root, path.join(top, name)) ?? name) + (name.endsWith('/') ? '/' : ''),
  );
}

/**
 * The entries that the hook has for this project. Files that the Swordsman has since discarded no longer count as
 * saved, and the map is empty if the Swordsman saves no files.
 */
async function savedEntries(call: WatchedCall, root: string): Promise<Map<string, Entry>> {
  if (!fs.existsSync(stateFile(call.folder, root))) return new Map();
  return withProject(call.folder, root, async ({ state }) => {
    enterEpoch(state, await call.send(root, []));
    return state.entries;
  }).catch(() => new Map());
}

/** Each loss is the JSON of a `Loss`. `root` is the folder that is watched, and nothing outside it is looked at. */
export async function findLosses(call: WatchedCall, root: string | undefined, losses: string[]): Promise<AtStake[]> {
  if (!root) return [];
  const deadline = performance.now() + TIMEOUT_MS;
  const repositories = new Map<string, Promise<Repository>>();
  const inquiry: Inquiry = {
    root,
    session: call.session,
    entries: await savedEntries(call, root),
    repositoryAt: (top) => repositories.get(top) ?? orThrow(repositories.set(top, readRepository(top)).get(top)),
    checkDeadline() {
      if (performance.now() > deadline) throw new RangeError('It took too long.');
    },
  };
  const found: AtStake[] = [];
  for (const loss of losses) {
    if (found.length > 0 && performance.now() > deadline) break;
    const names = await atStake(inquiry, JSON.parse(loss)).catch(() => undefined);
    found.push(names ? { names: names.sort().slice(0, MOST_NAMES), count: names.length } : null);
  }
  return found;
}
