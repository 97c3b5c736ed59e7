// The messages between `sovereign blame` or `attest` and `swordsman commits`. A request cannot state a line's author or
// a check's result. `sovereign` only names a repository and supplies its objects, and the Swordsman works out the rest.
import type { Envelope } from './formats/commits/envelope.ts';
import type { Findings } from './formats/commits/statement.ts';

export const MOST_COMMITS = 1000;

/** `folders` are the top folders of the repository's worktrees. Contents are in base64. */
export type Opening = { folders: string[] } & ({ blame: { path: string; content: string } } | { attest: string[] });

/** A question that the Swordsman asks while it works. The answer is `Objects` or `Absent`. */
export type Question = { objects: string[] } | { absent: string[] };

/** Each object's type and content, in the order asked for. Null if git lacks it, or it is too large to compare. */
export type Objects = { objects: ([type: string, content: string] | null)[] };

/** The paths that the working tree no longer has. Their files may have been renamed. */
export type Absent = { absent: string[] };

/** The call that wrote a line, by its number in the ledger, and the ledger's name for its session. */
export interface Author {
  session: string;
  call: number;
}

export interface Blamed {
  /** One for each line. */
  authors: (Author | null)[];
  /** For each session, its short name and the client's own id for it. */
  names: Record<string, { session: string; sessionName: string }>;
  /** The last prompt before each call, keyed by the call's number. */
  prompts: Record<number, string>;
}

export interface Draft {
  commit: string;
  tree: string;
  findings: Findings;
}

/** `sovereign` answers this with the commits to `sign`, and the Swordsman then replies with `Signed`. */
export type Drafted = { signer: string; drafts: Draft[] };
export type Signed = { signed: { commit: string; seq: number; envelope: Envelope }[] };
