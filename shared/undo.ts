// What `sovereign diff`, `undo` and `redo` exchange with `swordsman changes`, which alone can read the saved files.
import type { Gap, MovedRef, Version } from './formats/account/changes.ts';

export type Action = 'undo' | 'redo';

/** Which of the agents' changes are meant. With no session, call or time, it is the project's last session that made any. */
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
  /** Their numbers in the ledger. */
  calls: number[];
  movedIn?: true | undefined;
  /** A sandbox told of it, and its agent could have made it up. */
  confined?: boolean | undefined;
}

export interface Edits {
  /** Oldest first. */
  edits: Edit[];
  /** In base64, by the names that the versions give. One that is not here was not saved, or has been erased. */
  contents: Record<string, string>;
}

/** What the chosen calls did, or may have done, that their edits do not show. */
export interface Caveats {
  gaps: [call: number, gap: Gap][];
  /** Calls that could write and never reported their end, and calls whose details are gone. */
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
  /** The edits are those of this earlier undo or redo, and are to be taken back. */
  of?: number | undefined;
  /** The edits are the reverse of this undo or redo, which was cut short. Taking them back finishes it. */
  finishes?: number | undefined;
}

/** What an undo or a redo is about to write. Each edit goes from what the file is to what it will be. */
export interface Writes extends Edits {
  /** The changes that are thereby taken back, including those that needed no write. */
  undone: [call: number, path: string][];
}
