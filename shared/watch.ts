// What the hook and the Swordsman tell each other about a project's files, and the limits that both keep to.
import type { ChangedFile, Changes, Version } from './formats/account/changes.ts';
import { MIB } from './limits.ts';

/** A change to a file larger than this is listed, but the file's content is not saved. */
export const LARGEST_FILE: number = 5 * MIB;
/** The most files that are listed for one call. */
export const MOST_CHANGES = 5000;
/** The most bytes of one project that are saved in case a call changes them. Content that git holds does not count. */
export const LARGEST_PROJECT: number = 256 * MIB;
export const LARGEST_STORE: number = 1024 * MIB;
export const DAYS_KEPT = 30;

/** What a call may change, by the guard's reading of it. */
export interface Reach {
  /** True if the call runs code that the guard cannot inspect. Otherwise it changes only the paths in `named`. */
  anywhere: boolean;
  /** The absolute paths that it writes, moves or deletes. */
  named: string[];
  /** The epoch of the project's pool of saved files. It is included so that the hook need not ask for it separately. */
  pool?: { root: string; epoch: string | undefined } | undefined;
  /** The call runs a check, such as a test, so the hook records which tree it ran on. */
  isCheck?: boolean | undefined;
}

/** As `Version`, with the plain SHA-256 of the bytes if they were sent to be saved. */
export type SeenVersion = Omit<Version, 'content'> & { hash?: string | undefined };

export type SeenFile = Pick<ChangedFile, 'path' | 'ignored' | 'movedIn'> & {
  before?: SeenVersion | undefined;
  after?: SeenVersion | undefined;
};

export type SeenChanges = Omit<Changes, 'kind' | 'files'> & { files: SeenFile[] };

/** Files that a call would destroy. */
export interface Loss {
  /**
   * Which of the files at or under `path`: `all` of them, `changes` to those that git tracks, those that are
   * `untracked`, or `unversioned` ones, which are the untracked and the ignored.
   */
  takes: 'all' | 'changes' | 'untracked' | 'unversioned';
  path: string;
  /** If set, the loss covers the whole repository that contains `path`. */
  wholeRepository?: true | undefined;
  /** If set, the call may follow a symlink that is among the files. */
  followsLinks?: true | undefined;
}

/** The files of a `Loss` that are neither committed nor the agent's own saved work. Null if that cannot be told. */
export type AtStake = { names: string[]; count: number } | null;
