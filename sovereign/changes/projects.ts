// Lets one hook event at a time use a project's state. A long-lived hook keeps the state in memory, with a watcher.
import fs from 'node:fs';
import path from 'node:path';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import { nameIn } from './entry.ts';
import type { Project } from './look.ts';
import { readState, type State, setEntry, withStateLock, writeState } from './state.ts';
import { startWatcher } from './watcher.ts';

const MOST_PROJECTS = 4;

/** The open projects, keyed by state file. The most recently used comes last. */
const projects = new Map<string, Project & { ino: number; isWatched?: boolean }>();
let queue: Promise<unknown> = Promise.resolve();

export const stateFile = (folder: string, root: string): string =>
  path.join(folder, `${sha256Of(root).slice(0, 24)}.jsonl`);

function drop(file: string): void {
  projects.get(file)?.watcher?.close();
  projects.delete(file);
}

function open(folder: string, root: string): Project {
  const file = stateFile(folder, root);
  const { ino } = fs.statSync(root);
  if (projects.get(file)?.ino !== ino) drop(file);
  const known = projects.get(file);
  const state = readState(file, known?.state);
  const leftOut = [nameIn(root, fs.realpathSync(path.dirname(folder))) ?? []].flat();
  const project = { ...known, root, ino, leftOut, state };
  // A process that opens a project twice is long-lived, so a watcher is worth starting.
  if (known && !known.isWatched) Object.assign(project, { isWatched: true, watcher: startWatcher(root, folder) });
  projects.delete(file);
  projects.set(file, project);
  if (projects.size > MOST_PROJECTS) drop(projects.keys().next().value as string);
  return project;
}

/**
 * Runs `work` on a project's state, and then saves it. Events run in order of arrival. `folder` holds the state files.
 */
export function withProject<T>(folder: string, root: string, work: (project: Project) => Promise<T>): Promise<T> {
  const file = stateFile(folder, root);
  async function run(): Promise<T> {
    try {
      const project = open(folder, root);
      const result = await work(project);
      writeState(file, project.state);
      return result;
    } catch (error) {
      // What is in memory may now be ahead of the file.
      drop(file);
      throw error;
    }
  }
  const done = queue.then(() => {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    return withStateLock(file, run);
  });
  queue = done.catch(() => {});
  return done;
}

/** The epoch changes when the Swordsman discards a project's saved files. Then no file counts as saved any longer. */
export function enterEpoch(state: State, epoch: string): void {
  if (state.notes.epoch === epoch) return;
  state.notes.epoch = epoch;
  for (const [name, entry] of state.entries) {
    if (entry.heldBy === 'store') setEntry(state, name, { ...entry, heldBy: undefined, own: undefined });
  }
}
