// Gives one event at a time the use of a project's state. A long-lived hook keeps it in memory, with a watcher.
import fs from 'node:fs';
import path from 'node:path';
import { nameIn, sha256Of } from './entry.ts';
import type { Project } from './look.ts';
import { readState, type State, setEntry, withStateLock, writeState } from './state.ts';
import { startWatcher } from './watcher.ts';

const MOST_PROJECTS = 4;

/** By their states' files, the one that was used last coming last. */
const projects = new Map<string, Project & { ino: number; isWatched?: boolean }>();
let turn: Promise<unknown> = Promise.resolve();

export const stateFile = (folder: string, root: string): string =>
  path.join(folder, `${sha256Of(Buffer.from(root)).slice(0, 24)}.jsonl`);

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
  // A process that comes back to a project is a long-lived one.
  if (known && !known.isWatched) Object.assign(project, { isWatched: true, watcher: startWatcher(root, folder) });
  projects.delete(file);
  projects.set(file, project);
  if (projects.size > MOST_PROJECTS) drop(projects.keys().next().value as string);
  return project;
}

/** Events take their turns in the order in which they came. `folder` is the one in which the hook keeps its notes. */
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
  const done = turn.then(() => {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    return withStateLock(file, run);
  });
  turn = done.catch(() => {});
  return done;
}

/** A new epoch means that the Swordsman has thrown away what it was sent. */
export function enterEpoch(state: State, epoch: string): void {
  if (state.notes.epoch === epoch) return;
  state.notes.epoch = epoch;
  for (const [name, entry] of state.entries) {
    if (entry.heldBy === 'store') setEntry(state, name, { ...entry, heldBy: undefined, own: undefined });
  }
}
