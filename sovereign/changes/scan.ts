// Finds the files whose timestamps, size or mode have changed. It reads no file's content.
import fs from 'node:fs';
import type { Gap } from '../../shared/formats/account/changes.ts';
import { listFolder } from '../../shared/host/files.ts';
import { type Entry, entryOf, hasSameStats, isFileOrLink, isUnder, parentOf, statsReader } from './entry.ts';
import { ignoreRules, isGitsOwn, usualExcludesFile } from './ignores.ts';
import type { State } from './state.ts';
import type { Watcher } from './watcher.ts';

const MOST_FILES = 200_000;
/** A project with no more files than this is always scanned in full, even after the deadline. */
const FEW_FILES = 2000;

export interface Search {
  root: string;
  /** The files and folders to look at, from the top folder. The empty name is the whole project. */
  places: string[];
  /** Files that calls name. They are watched even if an ignore rule covers them. */
  named: string[];
  /** The suite's own folders, if they are inside the project. They are never watched. */
  leftOut: string[];
  deadline: number;
  watcher?: Watcher | undefined;
  /** Whether a file is already known to be watched. This saves matching it against the ignore rules, which is slow. */
  counts?(name: string): boolean;
}

/** Each file that may have changed, with undefined for one that has gone. */
export type Touched = Map<string, Entry | undefined>;

/** Drops each path that is inside another path of the list. */
function outermost(places: string[]): string[] {
  const all = new Set(places);
  const isInner = (name: string): boolean => name !== '' && (all.has(parentOf(name)) || isInner(parentOf(name)));
  return [...all].filter((name) => !isInner(name));
}

export function scan(state: State, search: Search): Touched | Gap {
  const { root, places, named, leftOut, deadline, watcher, counts } = search;
  const { entries, notes } = state;
  const rules = ignoreRules(root, notes.excludesFile ?? usualExcludesFile());
  const statsOf = statsReader(root);
  const inWalkedFolder = (name: string) => fs.lstatSync(`${root}/${name}`, { throwIfNoEntry: false });
  const touched: Touched = new Map();
  const seen = new Set<string>();
  const isOurs = (name: string): boolean => isGitsOwn(name) || leftOut.some((folder) => isUnder(name, folder));
  const isWalked = (name: string, isFolder: boolean): boolean =>
    name === '' || (isWalked(parentOf(name), true) && !rules.isIgnored(name, isFolder));

  /**
   * Compares one file with its entry. `byWalk` means that the walk reached it, so it is not ignored or behind a link.
   */
  function check(name: string, byWalk = false): void {
    seen.add(name);
    const known = entries.get(name);
    try {
      const stats = byWalk ? inWalkedFolder(name) : statsOf(name);
      if (!isFileOrLink(stats)) return void (known && touched.set(name, undefined));
      const entry = entryOf(stats);
      if (!byWalk && !(counts?.(name) ? isWalked(parentOf(name), true) : isWalked(name, false)))
        entry.despiteRules = known?.despiteRules ?? (known?.heldBy === 'git' ? 'tracked' : 'named');
      const isAsKnown = known && !known.racy && known.despiteRules === entry.despiteRules && hasSameStats(known, entry);
      if (!isAsKnown) touched.set(name, entry);
    } catch {
      // A file that we are not allowed to read must not be reported as deleted.
    }
  }

  const folders: string[] = [];
  const starts = outermost(places).filter((name) => !isOurs(name));
  /** Paths that may be folders, from which known files may have been deleted. */
  const emptied = starts.filter((name) => (watcher ? watcher.unwatch(name) || name === '' : !entries.has(name)));
  for (const name of starts) {
    const isFolder = statsOf(name)?.isDirectory() ?? false;
    if (isFolder && isWalked(name, true)) folders.push(name);
    if (entries.has(name) || (!isFolder && isWalked(name, false))) check(name);
  }

  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    if (seen.size > MOST_FILES) return 'large';
    if (seen.size + folders.length > FEW_FILES && performance.now() > deadline) return 'slow';
    watcher?.watch(folder);
    const items = listFolder(`${root}/${folder}`);
    if (!items.some(({ name }) => name === '.git' || name === '.gitignore')) rules.hasNone(folder);
    for (const item of items) {
      const name = folder ? `${folder}/${item.name}` : item.name;
      if (item.name === '.git') notes.repositories = [...new Set([...notes.repositories, folder])];
      else if (item.isDirectory()) {
        if (!rules.isIgnored(name, true) && !isOurs(name)) folders.push(name);
      } else if (counts?.(name) || !rules.isIgnored(name, false)) check(name, true);
    }
  }

  const isMissed = (name: string): boolean => emptied.some((place) => isUnder(name, place)) && !seen.has(name);
  const missed = emptied.length > 0 ? [...entries.keys()].filter(isMissed) : [];
  for (const name of [...missed, ...state.unwalked, ...named]) if (!seen.has(name) && !isOurs(name)) check(name);
  return touched;
}
