// One look at a project. It finds what has changed since the last look, saves the new contents, and adds the changes to
// each call that is still running.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type { Gap } from '../../shared/formats/account/changes.ts';
import { sha256Of } from '../../shared/host/node-crypto.ts';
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
  statsReader,
} from './entry.ts';
import { git } from './git.ts';
import { isRuleFile } from './ignores.ts';
import { findInGit, type Named, readTracked, type Send, saveFromDisk, type Tracked } from './save.ts';
import { scan, type Touched } from './scan.ts';
import { type State, setEntry } from './state.ts';
import type { Watcher } from './watcher.ts';

/** Up to this many files, reading them is quicker than asking git whether it has copies. */
const WORTH_ASKING_GIT = 50;
/** How long a call waits for files that earlier looks had no time to save. */
const BACKLOG_MS = 250;
/** If the watcher reports more changed paths than this, scanning the whole project is just as quick. */
const MOST_PLACES = 1000;

export interface Project {
  root: string;
  /** The suite's own folders, if they are inside the project. They are never watched. */
  leftOut: string[];
  state: State;
  watcher?: Watcher | undefined;
}

export interface Look {
  /** Look at the whole project, and not only at what is named. */
  anywhere: boolean;
  named: string[];
  /** Whether this is the session's first look at the whole project. */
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
  // A changed .gitignore or a new repository changes which files are watched, so everything is scanned again.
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

/** Adds the files that git tracks although an ignore rule covers them, since the scan skips those. */
function addTracked({ root, state }: Project, tracked: string[], touched: Touched): void {
  const statsOf = statsReader(root);
  for (const name of tracked) {
    const known = touched.get(name) ?? state.entries.get(name);
    if (known?.despiteRules === 'named') touched.set(name, { ...known, despiteRules: 'tracked' });
    const stats = known || touched.has(name) ? undefined : statsOf(name);
    if (isFileOrLink(stats)) touched.set(name, { ...entryOf(stats), despiteRules: 'tracked' });
  }
}

/** The newest files that fit in what is left of the project's storage limit. */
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
  const hasManyChanges = touched.size > WORTH_ASKING_GIT || isFirst;
  const deadline =
    hasManyChanges || !isBefore ? look.deadline : Math.min(look.deadline, performance.now() + BACKLOG_MS);
  const isNamed = (name: string): boolean => named.some((place) => isUnder(name, place));
  for (const name of isBefore ? state.unsaved : []) {
    if (!touched.has(name) && (anywhere || isNamed(name))) touched.set(name, { ...(state.entries.get(name) as Entry) });
  }
  const present = (): Named[] => [...touched].filter((file): file is Named => file[1] !== undefined);

  // A `racy` file is read again. If its hash is unchanged, as it usually is, it need not be sent again.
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

const isSameEntry = (a: Entry, b: Entry): boolean =>
  hasSameStats(a, b) &&
  a.heldBy === b.heldBy &&
  a.hash === b.hash &&
  a.racy === b.racy &&
  a.despiteRules === b.despiteRules;

/** Returns the reason if the look is incomplete. Even then, the files that the call names are looked at. */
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
    // An entry that has not changed, as for a file that still waits to be saved, is not written to the state again.
    if (known && entry && isSameEntry(known, entry)) continue;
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
    // In a Map the later item wins, so each file keeps the version from before its first change.
    call.before = [...new Map([...changed.filter(mayChange), ...call.before])];
  }
  return undefined;
}
