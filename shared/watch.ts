// What the hook and the Swordsman tell each other about a project's files, and the limits that both keep to.
import type { ChangedFile, Changes, Version } from './formats/account/changes.ts';
import { MIB } from './limits.ts';

/** A larger file is listed, and not saved. */
export const LARGEST_FILE: number = 5 * MIB;
/** The most files that are listed for one call. */
export const MOST_CHANGES = 5000;
/** The most that is saved of one project's files in case a call changes them. What git holds does not count. */
export const LARGEST_PROJECT: number = 256 * MIB;
export const LARGEST_STORE: number = 1024 * MIB;
export const DAYS_KEPT = 30;

/** What a call may change, by the guard's reading of it. */
export interface Reach {
  /** It runs code that the guard cannot see into. Otherwise it changes only what it names. */
  anywhere: boolean;
  /** The absolute paths that it writes, moves or deletes. */
  named: string[];
  /** The epoch of the pool of saved files for the call's project, which spares the hook asking for it. */
  pool?: { root: string; epoch: string | undefined } | undefined;
  /** It runs a check, so the hook notes which tree that ran on. */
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
  /** It stands for the whole repository that holds `path`. */
  wholeRepository?: true | undefined;
  /** The call may go through a link that is among them. */
  followsLinks?: true | undefined;
}

/** The files of a `Loss` that are neither committed nor the agent's own saved work. Null if that cannot be told. */
export type AtStake = { names: string[]; count: number } | null;
