// Works out what an undo would write, given the files as they are now. It writes nothing itself.
import fs from 'node:fs';
import path from 'node:path';
import type { Change } from '../../shared/formats/account/changes.ts';
import type { Chosen, Edit } from '../../shared/undo.ts';
import { guardedTest } from '../run/project.ts';
import { bytesOf, entryOf, isFileOrLink, modeOf, parentOf, statsReader } from './entry.ts';
import { carryOver, type File, fileOf, isSameFile } from './merge.ts';

/** The temporary name of a file that is being written. It is fixed, so a crash leaves at most one in each folder. */
export const DRAFT = '.sovereign-undo.draft';

export interface Write {
  path: string;
  now: File | undefined;
  next: File | undefined;
  /** Someone has edited the file since, and those edits stay. */
  isMerged: boolean;
}

export const OBSTACLES = {
  conflict: 'it has been changed since, in the same place',
  unsaved: 'a version of it was not saved, or has been erased',
  unreadable: 'it cannot be read, or is now too large to be saved',
  blocked: 'a link, a folder or a file is in its way',
  outside: 'its name leads out of the project, or into .git',
  guarded: 'a sandbox keeps its agent from this file, so the change may be made up',
} as const;

export interface Plan {
  writes: Write[];
  /** If there is any obstacle, nothing may be written. */
  obstacles: { path: string; why: keyof typeof OBSTACLES }[];
  /** Files that a call moved in from a place that is not watched. Each may be the only copy, so it stays. */
  left: string[];
}

export const changeOf = ({ now, next }: Write): Change => (now ? (next ? 'modified' : 'deleted') : 'added');

/**
 * Whether a recorded name stays inside the project and outside `.git`. Anyone who can reach the Swordsman's socket can
 * record any name, so names are not trusted. Some file systems read `git~1` and `.git.` as `.git`.
 */
function isSafeName(name: string): boolean {
  const isOdd = (part: string): boolean => /^(\.{0,2}|(\.git|git~\d)[. ]*)$/i.test(part.replace(/\p{Cf}/gu, ''));
  return !name.split('/').some(isOdd) && !name.includes('\0') && !(path.sep === '\\' && /[\\:]/.test(name));
}

type StatsOf = ReturnType<typeof statsReader>;

/** Reads a file as it is now. Returns undefined if nothing is there, or if a folder is. */
export function fileAt(
  root: string,
  name: string,
  statsOf: StatsOf = statsReader(root),
): File | undefined | 'unreadable' {
  const stats = statsOf(name);
  if (!stats || stats.isDirectory()) return undefined;
  const bytes = isFileOrLink(stats) ? bytesOf(path.join(root, name), entryOf(stats)) : undefined;
  return bytes ? { mode: modeOf(stats), bytes } : 'unreadable';
}

/** Reverses one file's edits, which are given oldest first. Returns the write, or the obstacle to it. */
function takeBack(
  chosen: Chosen,
  name: string,
  edits: Edit[],
  statsOf: StatsOf,
): Write | Plan['obstacles'][number]['why'] {
  if (!isSafeName(name)) return 'outside';
  const steps = edits.map(({ before, after }) => [fileOf(after, chosen), fileOf(before, chosen)] as const);
  const now = fileAt(chosen.root, name, statsOf);
  let [next, isMerged] = [now, false];
  for (const [from, to] of steps.reverse()) {
    if (from === 'unsaved' || to === 'unsaved') return 'unsaved';
    if (next === 'unreadable') return next;
    isMerged ||= !isSameFile(from, next);
    const merged = carryOver(from, to, next);
    if (merged === 'conflict') return merged;
    next = merged;
  }
  return now === 'unreadable' || next === 'unreadable' ? 'unreadable' : { path: name, now, next, isMerged };
}

/** Whether the file's path, or that of a folder above it, is taken by something that the plan does not remove. */
function isBlocked(root: string, name: string, planned: Map<string, Write>, statsOf: StatsOf): boolean {
  const goes = (other: string): boolean => planned.has(other) && !planned.get(other)?.next;
  const empties = (other: string): boolean =>
    statsOf(other)?.isDirectory()
      ? fs.readdirSync(path.join(root, other)).every((inner) => inner === DRAFT || empties(`${other}/${inner}`))
      : goes(other);
  for (let parent = parentOf(name); parent; parent = parentOf(parent)) {
    const stats = statsOf(parent);
    if (planned.get(parent)?.next || (stats && !stats.isDirectory() && !goes(parent))) return true;
  }
  return Boolean(statsOf(name)?.isDirectory()) && !empties(name);
}

export function planOf(chosen: Chosen): Plan {
  const statsOf = statsReader(chosen.root);
  const byFile = new Map<string, Edit[]>();
  const left = new Set<string>();
  for (const edit of chosen.edits) {
    if (edit.movedIn) left.add(edit.path);
    // A file that was moved in is left where it is, so earlier edits at that path cannot be undone either.
    byFile.set(edit.path, edit.movedIn ? [] : [...(byFile.get(edit.path) ?? []), edit]);
  }
  const plan: Plan = { writes: [], obstacles: [], left: [...left] };
  for (const [name, all] of [...byFile].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const edits = all.filter(({ before, after }) => before || after);
    const found = edits.length > 0 ? takeBack(chosen, name, edits, statsOf) : undefined;
    if (typeof found === 'string') plan.obstacles.push({ path: name, why: found });
    else if (found && !isSameFile(found.now, found.next)) plan.writes.push(found);
  }
  // An edit from a sandbox is not undone on a file that the sandbox protects. Otherwise an agent could record that it
  // had deleted a git hook, with content of its own, and get the person to "restore" it.
  const confined = plan.writes.filter((write) => byFile.get(write.path)?.some((edit) => edit.confined));
  const isGuarded = confined.length > 0 ? guardedTest(chosen.root) : undefined;
  for (const { path: name } of confined) {
    if (isGuarded?.(path.join(chosen.root, name))) plan.obstacles.push({ path: name, why: 'guarded' });
  }
  const planned = new Map(plan.writes.map((write) => [write.path, write]));
  for (const { path: name, next } of plan.writes) {
    if (next && isBlocked(chosen.root, name, planned, statsOf)) plan.obstacles.push({ path: name, why: 'blocked' });
  }
  return plan;
}
