// Finds which of the files that a call would destroy are neither committed nor the session's own saved work.
// Whatever cannot be told for sure is at stake.
import fs from 'node:fs';
import path from 'node:path';
import { classifyPath } from '../../guard/classify.ts';
import { projectOf } from '../../shared/host/project.ts';
import type { AtStake, Loss } from '../../shared/watch.ts';
import {
  blobOf,
  bytesOf,
  type Entry,
  entryOf,
  isFileOrLink,
  isUnder,
  nameIn,
  parentOf,
  sha256Of,
  statsReader,
} from './entry.ts';
import { git, gitList, isAsStaged, readIndex, type Staged } from './git.ts';
import { isGitsOwn, isRuleFile } from './ignores.ts';
import { enterEpoch, stateFile, withProject } from './projects.ts';
import type { WatchedCall } from './watch-calls.ts';

const PATIENCE_MS = 2500;
const MOST_NAMES = 5;

/** What git knows of one repository. A folder without git has an empty one. */
interface Repository {
  top: string;
  index: Map<string, Staged>;
  /** The blob of each file in HEAD, and all those blobs. */
  head: Map<string, string>;
  committed: Set<string>;
}

interface Inquiry {
  root: string;
  session: string;
  entries: Map<string, Entry>;
  repositoryAt(top: string): Promise<Repository>;
  keepTime(): void;
}

const hasGit = (top: string): boolean => fs.existsSync(path.join(top, '.git'));

function sure<T>(answer: T | undefined): T {
  if (answer === undefined) throw new RangeError('Git gave no answer.');
  return answer;
}

async function readRepository(top: string): Promise<Repository> {
  if (!hasGit(top)) return { top, index: new Map(), head: new Map(), committed: new Set() };
  // A repository with no commit has no HEAD to list.
  const [index, tree = []] = await Promise.all([readIndex(top), gitList(top, ['ls-tree', '-r', '-z', 'HEAD'])]);
  const head = new Map(tree.map((line) => [line.slice(line.indexOf('\t') + 1), line.split(/[ \t]/, 3)[2] ?? '']));
  return { top, index: sure(index), head, committed: new Set(head.values()) };
}

/** The blobs that can go with no loss: the file's present one and, for the session's own work, those that led to it. */
function spareBlobs(inquiry: Inquiry, repository: Repository, name: string, now: Entry): string[] | undefined {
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

/** Every file in a folder that git does not track. A repository inside it is given as its `.git`. */
function* filesIn(inquiry: Inquiry, top: string, name: string): Generator<string> {
  inquiry.keepTime();
  const isFolder = !isGitsOwn(name) && fs.lstatSync(path.join(top, name)).isDirectory();
  if (!isFolder) yield name;
  else
    for (const inner of fs.readdirSync(path.join(top, name)))
      yield* filesIn(inquiry, top, path.posix.join(name, inner));
}

/** Names that end in `/` are whole folders. Ignored build output is left out, since a tool makes it again. */
async function othersIn(inquiry: Inquiry, top: string, under: string, withIgnored: boolean): Promise<string[]> {
  if (!hasGit(top)) return [...filesIn(inquiry, top, under)];
  const list = async (...flags: string[]): Promise<string[]> =>
    sure(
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
  // Git also lists a folder that merely holds ignored files, beside those files.
  const innermost = ignored.filter((name, i) => !name.endsWith('/') || !ignored[i + 1]?.startsWith(name));
  return [...untracked, ...innermost.filter((name) => !isOutput(name))];
}

/** Restoring a tracked file also removes a folder that stands in its place, or a file that stands in its folder's. */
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
  const under = wholeRepository ? '' : sure(nameIn(top, file));
  const statsOf = statsReader(top);
  if (nameIn(top, file) === undefined || (takes === 'all' ? !statsOf(under) : !hasGit(top)) || isGitsOwn(under))
    throw new RangeError('It is nothing that we can look at.');
  // Git takes a name in another letter case for another file, and some disks do not.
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
    // The same call may first put back rules under which fewer files are ignored.
    const isChanged = (name: string): boolean => {
      const stats = statsOf(name);
      return !stats || spareBlobs(inquiry, repository, name, entryOf(stats))?.length !== 0;
    };
    const withIgnored = takes !== 'untracked' || [...index.keys()].filter(isRuleFile).some(isChanged);
    names = [...(takes === 'all' ? tracked : []), ...(await othersIn(inquiry, top, under, withIgnored))];
    // Git does not list a repository that was begun in a folder which it already tracks.
    const folders = new Set(takes === 'all' ? [under] : []);
    for (const name of takes === 'all' ? tracked : []) {
      for (let at = parentOf(name); isUnder(at, under) && !folders.has(at); at = parentOf(at)) folders.add(at);
    }
    for (const folder of folders) if (hasGit(path.join(top, folder))) lost.add(path.posix.join(folder, '.git'));
  }

  const spare = new Set<string>();
  for (const name of new Set(names)) {
    inquiry.keepTime();
    const stats = statsOf(name.replace(/\/$/, ''));
    // A name that is not valid UTF-8 cannot be looked up again.
    if (!stats && !name.includes('\ufffd')) continue;
    const isPlain = isFileOrLink(stats) && !(followsLinks && stats.isSymbolicLink());
    const blobs = isPlain ? spareBlobs(inquiry, repository, name, entryOf(stats)) : undefined;
    if (blobs) for (const blob of blobs) spare.add(blob);
    else lost.add(name);
  }
  // What was staged and then changed again is in the index alone.
  for (const name of takes === 'changes' ? tracked : []) {
    const staged = index.get(name);
    if (staged && (staged.inConflict || !(committed.has(staged.blob) || spare.has(staged.blob)))) lost.add(name);
  }
  return [...lost].map(
    (name) => (nameIn(inquiry.root, path.join(top, name)) ?? name) + (name.endsWith('/') ? '/' : ''),
  );
}

/** The files that the session has saved, unless the Swordsman has since thrown them away or records nothing. */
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
  const deadline = performance.now() + PATIENCE_MS;
  const repositories = new Map<string, Promise<Repository>>();
  const inquiry: Inquiry = {
    root,
    session: call.session,
    entries: await savedEntries(call, root),
    repositoryAt: (top) => repositories.get(top) ?? sure(repositories.set(top, readRepository(top)).get(top)),
    keepTime() {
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
