// Finds the project that a folder belongs to. A project is a repository together with all its worktrees.
import fs from 'node:fs';
import path from 'node:path';
import { listFolder, readChecked } from './files.ts';

export interface Checkout {
  /** The top folder of this worktree. */
  root: string;
  /** The top folder of the main worktree, which names the project. It is absent outside a repository. */
  repository?: string | undefined;
}

/** The path in one of git's one-line files, or undefined if there is no such file. */
function pathIn(file: string, prefix = ''): string | undefined {
  try {
    const text = readChecked(file, (stats) => {
      if (!stats.isFile() || stats.size > 8192) throw new RangeError('This is no file that git wrote.');
    }).toString();
    return text.startsWith(prefix) ? path.resolve(path.dirname(file), text.slice(prefix.length).trim()) : undefined;
  } catch {
    return undefined;
  }
}

const isSameFile = (a: string, b: string): boolean => fs.existsSync(a) && fs.realpathSync(a) === fs.realpathSync(b);

/**
 * Finds a worktree's main repository. Anyone can write a `.git` file that points at a trusted repository, so it is
 * believed only if that repository points back at the worktree.
 */
function repositoryOf(root: string): string {
  const marker = path.join(root, '.git');
  const own = fs.statSync(marker).isFile() ? pathIn(marker, 'gitdir:') : undefined;
  const back = own && pathIn(path.join(own, 'gitdir'));
  if (!own || !back || path.basename(path.dirname(own)) !== 'worktrees' || !isSameFile(back, marker)) return root;
  const common = path.dirname(path.dirname(own));
  // A bare repository has no main worktree, and goes by its own folder.
  return path.basename(common) === '.git' ? path.dirname(common) : common;
}

/** The checkout whose top folder this is, if it is one. */
export function checkoutAt(folder: string): Checkout | undefined {
  return fs.existsSync(path.join(folder, '.git')) ? { root: folder, repository: repositoryOf(folder) } : undefined;
}

/** The nearest checkout that holds a folder. A folder outside any repository is a project by itself. */
export function projectOf(folder: string): Checkout {
  if (!path.isAbsolute(folder)) return { root: folder };
  const start = path.resolve(folder);
  for (let at = start; ; at = path.dirname(at)) {
    const checkout = checkoutAt(at);
    if (checkout || at === path.dirname(at)) return checkout ?? { root: start };
  }
}

/** The top folder of each of a repository's worktrees, the main one first. */
export function worktreesOf(repository: string): string[] {
  const lists = ['.git/worktrees', 'worktrees'].map((name) => path.join(repository, name));
  const list = lists.find((folder) => fs.existsSync(folder));
  const markers = list ? listFolder(list).flatMap(({ name }) => pathIn(path.join(list, name, 'gitdir')) ?? []) : [];
  const isOwn = (top: string): boolean => isSameFile(checkoutAt(top)?.repository ?? '', repository);
  return [repository, ...markers.map((marker) => path.dirname(marker)).filter(isOwn)];
}
