// What the hook remembers of a project between events, since most clients start a process for each. It is a file of JSON
// lines: a header, and then for each event the entries that changed. It holds names and hashes, and no contents.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errnoOf } from '../../shared/errors.ts';
import type { Gap } from '../../shared/formats/account/changes.ts';
import { ifPresent, withFile } from '../../shared/host/files.ts';
import { LARGEST_FILE } from '../../shared/watch.ts';
import type { Entry } from './entry.ts';

const FORMAT = 'sovereign-suite.watch/1';
const LOCK_TIMEOUT_MS = 2000;
/** Longer than a client lets any hook run. */
const LOCK_STALE_MS = 30_000;

/** A call that has begun, and whose end has not been reported. */
export interface OpenCall {
  id: string;
  session: string;
  startedAt: number;
  anywhere: boolean;
  /** From the project's top folder. */
  named: string[];
  /** What each file was before its first change since the call began. Null if it was not there. */
  before: [name: string, entry: Entry | null][];
  overlapped?: true | undefined;
}

export interface Notes {
  /** The Swordsman's epoch when the files that are `heldBy: 'store'` were saved. */
  epoch?: string | undefined;
  /** A random value that is replaced whenever a watched file is found to have changed. */
  mark: string;
  /** The newest sessions for which the whole project was looked at. */
  sessions: string[];
  /** The top folder of each repository in the project. */
  repositories: string[];
  excludesFile?: string | undefined;
  /** The project was too large or too slow to scan, so calls do not wait for another full scan until this time. */
  paused?: { gap: Gap; until: number } | undefined;
  /** The session whose first look ran out of time. Its next call may wait longer. */
  retryFor?: string | undefined;
  open: OpenCall[];
}

export interface State {
  /**
   * The state file's first line. It has a random id, which shows whether the file has since been erased or rewritten.
   */
  header: string;
  /** Change these only through `setEntry`. */
  entries: Map<string, Entry>;
  notes: Notes;
  /** `unsaved` has the files that still need saving. `unwalked` has those that are watched despite an ignore rule. */
  unsaved: Set<string>;
  unwalked: Set<string>;
  savedBytes: number;
  unwritten: Set<string>;
  /** `length` is how many bytes of the state file have been read. `firstLength` is the length of its first event. */
  length: number;
  firstLength: number;
}

const newState = (header: string): State => ({
  header,
  entries: new Map(),
  notes: { mark: randomUUID(), sessions: [], repositories: [], open: [] },
  unsaved: new Set(),
  unwalked: new Set(),
  savedBytes: 0,
  unwritten: new Set(),
  length: 0,
  firstLength: 0,
});

function apply(state: State, name: string, entry: Entry | null | undefined): void {
  const stored = (given?: Entry | null): number => (given?.heldBy === 'store' ? given.size : 0);
  state.savedBytes += stored(entry) - stored(state.entries.get(name));
  if (entry) state.entries.set(name, entry);
  else state.entries.delete(name);
  const isUnsaved = entry && entry.heldBy !== 'git' && entry.heldBy !== 'store' && entry.size <= LARGEST_FILE;
  state.unsaved[isUnsaved ? 'add' : 'delete'](name);
  state.unwalked[entry?.despiteRules ? 'add' : 'delete'](name);
}

export function setEntry(state: State, name: string, entry: Entry | undefined): void {
  apply(state, name, entry);
  state.unwritten.add(name);
}

const newHeader = (): string => `${JSON.stringify({ kind: FORMAT, id: randomUUID() })}\n`;

/** Brings `known` up to date with what other processes have added. A file that cannot be understood is started afresh. */
export function readState(file: string, known?: State): State {
  const read = (fd: number, start: number, end: number): string => {
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.toString('utf8', 0, fs.readSync(fd, bytes, 0, bytes.length, start));
  };
  try {
    return withFile(file, 'r', (fd) => {
      const header = read(fd, 0, newHeader().length);
      if (JSON.parse(header).kind !== FORMAT) throw new RangeError('Another release wrote it.');
      const state = known?.header === header ? known : { ...newState(header), length: header.length };
      const { size } = fs.fstatSync(fd);
      const lines = read(fd, state.length, size).split('\n');
      if (lines.pop()) throw new RangeError('A crash cut its last line.');
      for (const line of lines) {
        const { entries, notes }: { entries: [string, Entry | null][]; notes: Notes } = JSON.parse(line);
        for (const [name, entry] of entries) apply(state, name, entry);
        state.notes = notes;
        state.firstLength ||= line.length;
      }
      state.length = size;
      return state;
    });
  } catch {
    return newState('');
  }
}

/** Appends the changed entries as one line. Once the file has about doubled in size, it is rewritten instead. */
export function writeState(file: string, state: State): void {
  const isRewrite = state.header === '' || state.length > 2 * state.firstLength + 256 * 1024;
  const entries = isRewrite
    ? [...state.entries]
    : Array.from(state.unwritten, (name) => [name, state.entries.get(name)]);
  const line = `${JSON.stringify({ entries, notes: state.notes })}\n`;
  state.unwritten.clear();
  if (isRewrite) {
    state.header = newHeader();
    fs.writeFileSync(`${file}.draft`, state.header + line, { mode: 0o600 });
    fs.renameSync(`${file}.draft`, file);
    [state.length, state.firstLength] = [state.header.length, line.length];
  } else fs.appendFileSync(file, line, { mode: 0o600 });
  state.length += Buffer.byteLength(line);
}

function isAbandoned(lock: string): boolean {
  try {
    if (Math.abs(Date.now() - fs.statSync(lock).mtimeMs) > LOCK_STALE_MS) return true;
    const pid = Number(fs.readFileSync(lock, 'utf8'));
    return pid > 0 && !process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) === 'ESRCH';
  }
}

/** One process at a time looks at a project, so that each change is found once. */
export async function withStateLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  const lock = `${file}.lock`;
  for (const deadline = performance.now() + LOCK_TIMEOUT_MS; ; await sleep(5)) {
    try {
      fs.writeFileSync(lock, String(process.pid), { flag: 'wx', mode: 0o600 });
      break;
    } catch (error) {
      if (errnoOf(error) !== 'EEXIST' || performance.now() > deadline) throw error;
      if (isAbandoned(lock)) ifPresent(() => fs.unlinkSync(lock));
    }
  }
  try {
    return await work();
  } finally {
    ifPresent(() => fs.unlinkSync(lock));
  }
}
