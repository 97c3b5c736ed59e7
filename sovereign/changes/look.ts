// One look at a project: finds what has changed since the last, saves it, and tells the calls that are under way.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type { Gap } from '../../shared/formats/account/changes.ts';
import { LARGEST_PROJECT } from '../../shared/watch.ts';
import {
  bytesOf,
  type Entry,
  entryOf,
  hasSameBytes,
  hasSameStats,
  isFileOrLink,
  isSame,
  isUnder,
  sha256Of,
  statsReader,
} from './entry.ts';
import { git } from './git.ts';
import { isRuleFile } from './ignores.ts';
import { findInGit, type Named, readTracked, type Send, saveFromDisk, type Tracked } from './save.ts';
import { scan, type Touched } from './scan.ts';
import { type State, setEntry } from './state.ts';
import type { Watcher } from './watcher.ts';

/** To read this many files takes about as long as to ask git about them. */
const WORTH_ASKING_GIT = 50;
/** How long a call waits for files that earlier looks had no time to save. */
const BACKLOG_MS = 250;
/** If a watcher reports more than this, it is as quick to look at everything. */
const MOST_PLACES = 1000;

export interface Project {
  root: string;
  /** Our own folders, should they lie in the project. */
  leftOut: string[];
  state: State;
  watcher?: Watcher | undefined;
}

export interface Look {
  /** Look at the whole project, and not only at what is named. */
  anywhere: boolean;
  named: string[];
  /** It is a session's first look at the whole project. */
  isFirst?: boolean;
  /** A call is about to run, so whatever it could change must be saved. */
  isBefore?: boolean;
  send: Send;
  deadline: number;
}

async function findTouched(project: Project, look: Look, atRoot: Tracked | undefined): Promise<Touched | Gap> {
  const { root, leftOut, state, watcher } = project;
  const { anywhere, named, isFirst, deadline } = look;
  const wasCounted = (name: string): boolean => state.entries.has(name) && !state.unwalked.has(name);
  if (!anywhere) return scan(state, { root, leftOut, places: named, named, deadline, counts: wasCounted });
  const changed = await watcher?.changed();
  // A new rule or a new repository changes which files count.
  const isWhole =
    !changed || changed.length > MOST_PLACES || isFirst || changed.some((name) => /(^|\/)\.git(ignore)?$/.test(name));
  const search = { root, leftOut, places: isWhole ? [''] : changed, named, deadline, watcher };
  let touched = scan(state, { ...search, counts: isFirst ? (name) => atRoot?.index.has(name) === true : wasCounted });
  if (typeof touched !== 'string' && !isFirst && [...touched.keys()].some(isRuleFile)) touched = scan(state, search);
  if (typeof touched === 'string') watcher?.unwatch('');
  return touched;
}

/** At a session's first look, git is asked which files it tracks, and where the user's own ignore rules are. */
async function askGit({ root, state }: Project): Promise<Tracked | undefined> {
  if (!fs.existsSync(`${root}/.git`)) return undefined;
  const [tracked, excludes] = await Promise.all([
    readTracked(root),
    git(root, ['config', '--path', 'core.excludesFile']),
  ]);
  state.notes.excludesFile = excludes?.toString().trim();
  return tracked;
}

/** Git tracks some files that its rules ignore. A walk does not find those. */
function addTracked({ root, state }: Project, tracked: string[], touched: Touched): void {
  const statsOf = statsReader(root);
  for (const name of tracked) {
    const known = touched.get(name) ?? state.entries.get(name);
    if (known?.despiteRules === 'named') touched.set(name, { ...known, despiteRules: 'tracked' });
    const stats = known || touched.has(name) ? undefined : statsOf(name);
    if (isFileOrLink(stats)) touched.set(name, { ...entryOf(stats), despiteRules: 'tracked' });
  }
}

/** The newest files that fit in what is left of the project's share. */
function newestWithin(files: Named[], { savedBytes }: State): Named[] {
  let room = LARGEST_PROJECT - savedBytes;
  return files
    .sort(([, a], [, b]) => b.mtime - a.mtime)
    .filter(([, { size }]) => {
      if (size > room) return false;
      room -= size;
      return true;
    });
}

async function saveTouched(project: Project, look: Look, touched: Touched, atRoot: Tracked | undefined): Promise<void> {
  const { root, state } = project;
  const { anywhere, named, isFirst, isBefore, send } = look;
  const hasNews = touched.size > WORTH_ASKING_GIT || isFirst;
  const deadline = hasNews || !isBefore ? look.deadline : Math.min(look.deadline, performance.now() + BACKLOG_MS);
  const isNamed = (name: string): boolean => named.some((place) => isUnder(name, place));
  for (const name of isBefore ? state.unsaved : []) {
    if (!touched.has(name) && (anywhere || isNamed(name))) touched.set(name, { ...(state.entries.get(name) as Entry) });
  }
  const present = (): Named[] => [...touched].filter((file): file is Named => file[1] !== undefined);

  // A file that was read too soon after a write is read again, and mostly proves to be saved already.
  for (const [name, entry] of present()) {
    const known = state.entries.get(name);
    if (known?.heldBy !== 'store' || !hasSameStats(known, entry)) continue;
    const bytes = bytesOf(`${root}/${name}`, entry);
    if (bytes && sha256Of(bytes) === known.hash)
      Object.assign(entry, { heldBy: 'store', hash: known.hash, blob: known.blob });
  }
  const unasked = present().filter(([, { heldBy }]) => !heldBy);
  if (isFirst || (isBefore && unasked.length > WORTH_ASKING_GIT)) {
    const tracked = await findInGit(root, state.notes.repositories, unasked, { deadline, atRoot });
    if (isFirst) addTracked(project, tracked, touched);
  }
  const unsaved = present().filter(([, { heldBy }]) => heldBy !== 'git' && heldBy !== 'store');
  const others = unsaved.filter(([name]) => !isNamed(name));
  const wanted = [...unsaved.filter(([name]) => isNamed(name)), ...(isBefore ? newestWithin(others, state) : others)];
  await saveFromDisk(root, wanted, send, deadline);
}

const isAsItWas = (a: Entry, b: Entry): boolean =>
  hasSameStats(a, b) &&
  a.heldBy === b.heldBy &&
  a.hash === b.hash &&
  a.racy === b.racy &&
  a.despiteRules === b.despiteRules;

/** Returns why the look is incomplete, if it is. What is named is looked at in any case. */
export async function lookAt(project: Project, look: Look): Promise<Gap | undefined> {
  const { state } = project;
  const atRoot = look.isFirst ? await askGit(project) : undefined;
  const touched = await findTouched(project, look, atRoot);
  if (typeof touched === 'string') {
    if (look.anywhere) await lookAt(project, { ...look, anywhere: false, isFirst: false });
    return touched;
  }
  await saveTouched(project, look, touched, atRoot);

  const changed: [string, Entry | null][] = [];
  for (const [name, entry] of touched) {
    const known = state.entries.get(name);
    // A file that is still waiting to be saved need not be written down again.
    if (known && entry && isAsItWas(known, entry)) continue;
    const isUnchanged = isSame(known, entry);
    if (known && entry && hasSameBytes(known, entry))
      Object.assign(entry, { own: known.own, converted: entry.converted ?? known.converted });
    setEntry(state, name, entry);
    if (isUnchanged) continue;
    changed.push([name, known ?? null]);
  }
  if (changed.some(([name, known]) => (known ?? touched.get(name))?.despiteRules !== 'named'))
    state.notes.mark = randomUUID();
  for (const call of changed.length > 0 ? state.notes.open : []) {
    const mayChange = ([name]: [string, unknown]): boolean =>
      call.anywhere || call.named.some((place) => isUnder(name, place));
    // The later of two items wins, so a file keeps what it was before its first change.
    call.before = [...new Map([...changed.filter(mayChange), ...call.before])];
  }
  return undefined;
}
