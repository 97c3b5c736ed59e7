// What `sovereign diff`, `undo` and `redo` exchange with `swordsman changes`, which alone can read the saved files.
import type { Gap, MovedRef, Version } from './formats/account/changes.ts';

export type Action = 'undo' | 'redo';

/**
 * Selects the agents' changes. With no session, call or time, it selects the project's last session that changed
 * anything.
 */
export interface Choice {
  /** The top folder of the project that the command was typed in. */
  project: string;
  purpose: 'diff' | Action;
  session?: string | undefined;
  call?: number[] | undefined;
  since?: number | undefined;
  until?: number | undefined;
  /** Absolute paths of files or folders. */
  paths?: string[] | undefined;
  except?: string[] | undefined;
}

/** One file's change, by one call or by several with nobody else's edit between them. */
export interface Edit {
  path: string;
  before?: Version | undefined;
  after?: Version | undefined;
  /** The ledger numbers of the calls that made the change. */
  calls: number[];
  movedIn?: true | undefined;
  /** The change was reported from inside a sandbox, where the agent could have made it up. */
  confined?: boolean | undefined;
}

export interface Edits {
  /** Oldest first. */
  edits: Edit[];
  /** File contents in base64, keyed by `Version.content`. A missing one was never saved, or has been erased. */
  contents: Record<string, string>;
}

/** What the chosen calls did, or may have done, that their edits do not show. */
export interface Caveats {
  gaps: [call: number, gap: Gap][];
  /** `unreported` calls could write but never reported an outcome. The details of `erased` calls are gone. */
  unreported: number[];
  erased: number[];
  overlapped: number[];
  refs: MovedRef[];
  /** Files and projects outside this one that they changed, and the hosts and servers that they sent data to. */
  outside: string[];
  sentTo: string[];
}

export interface Chosen extends Edits {
  root: string;
  caveats: Caveats;
  /** If set, the edits were made by the undo or redo with this number, and are to be reverted. */
  of?: number | undefined;
  /**
   * If set, the undo or redo with this number was interrupted. The edits are its reverse, so reverting them finishes
   * it.
   */
  finishes?: number | undefined;
}

/** What an undo or a redo is about to write. Each edit goes from what the file is to what it will be. */
export interface Writes extends Edits {
  /** The changes that this reverts, including those that needed no write. */
  undone: [call: number, path: string][];
}
