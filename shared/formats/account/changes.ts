// What a call changed in its project, as its outcome's details hold it. docs/reference/changes.md explains how that is found.

export const CHANGES = 'sovereign-suite.changes/1';

export type Change = 'added' | 'modified' | 'deleted';

/** The mode of a symbolic link, whose content is where it leads. A file's mode is its permission bits. */
export const LINK_MODE = 0o120000;

/** A file as it was at one moment. */
export interface Version {
  mode: number;
  size: number;
  /**
   * The name of its bytes in the store. It is a keyed hash, so it cannot confirm a guess. Absent if they were not
   * saved.
   */
  content?: string | undefined;
}

export interface ChangedFile {
  /** From the project's top folder, with `/` between names, and with secrets masked. */
  path: string;
  change: Change;
  before?: Version | undefined;
  after?: Version | undefined;
  /** If masking changed `path`, the name under which the store has the real path. */
  truePath?: string | undefined;
  /** Git ignores it. It is listed because the call named it. */
  ignored?: true | undefined;
  /** It is older than the call, which moved it here from somewhere that is not watched. */
  movedIn?: true | undefined;
}

/** `HEAD`, or a full name such as `refs/heads/main`. Each side is a commit, or for `HEAD` also a branch's full name. */
export interface MovedRef {
  name: string;
  before?: string | undefined;
  after?: string | undefined;
}

/** Why a call may have changed more than is listed. */
export const GAPS = {
  unwatched: 'a home folder, or a folder that is no project, is never watched',
  large: 'the project has too many files',
  slow: 'looking at the project took too long',
  failed: 'the project could not be looked at',
  unseen: 'the project was not looked at before the call',
  many: 'it changed more files than are listed for one call',
} as const;
export type Gap = keyof typeof GAPS;

export interface Changes {
  kind: typeof CHANGES;
  /** The top folder that was watched. */
  root: string;
  files: ChangedFile[];
  /** The commit that was checked out when the call began. */
  head?: string | undefined;
  refs?: MovedRef[] | undefined;
  gap?: Gap | undefined;
  /** Another session had a call under way in the same project, so a change may be that one's. */
  overlapped?: true | undefined;
  /** Only for a check during which no file was written: the id that git would give the working tree. */
  tree?: string | undefined;
  /**
   * Random ids of the project's state before and after the call. Equal marks mean that no watched file changed in
   * between.
   */
  marks?: [before: string, after: string] | undefined;
}

/** What several calls did to one file, taken together. Undefined if they made it and then deleted it. */
export function netChange(first: Change, last: Change): Change | undefined {
  if (first === 'added') return last === 'deleted' ? undefined : 'added';
  return last === 'deleted' ? 'deleted' : 'modified';
}
