// What passes between the Swordsman and the thread that follows lines. Nothing in this folder sees a key.
import type { Author, Objects } from '../../shared/commits.ts';
import type { TracedFile } from '../../shared/formats/commits/statement.ts';

/** A version of a file in the store. It has no name if its bytes were not saved. */
export interface Saved {
  session: string;
  name: string | undefined;
  size: number;
}

export interface RecordedChange {
  author: Author;
  /** The commit that was checked out when the call began. */
  head: string | undefined;
  /** Each path is from the top of the repository. */
  files: { path: string; before: Saved | undefined; after: Saved | undefined; movedIn: true | undefined }[];
  /**
   * The call merged, checked out or copied, so it may not have written the new text. `command` is given only in that
   * case.
   */
  brings: boolean;
  command: string | undefined;
}

export interface Supplies {
  /** The contents are still deflated, so that less is copied between threads. */
  contents(list: Saved[]): Promise<(Uint8Array | undefined)[]>;
  objects(ids: string[]): Promise<Objects['objects']>;
  absent(paths: string[]): Promise<string[]>;
}

export interface Traced {
  commit: string;
  tree: string;
  files: TracedFile[];
  unreadFiles: number;
  /** The sessions that wrote the commit's new lines, removed its old ones, or changed its files in any other way. */
  sessions: string[];
}

export interface Jobs {
  blame(input: { changes: RecordedChange[]; path: string; content: string }): Promise<(Author | null)[]>;
  trace(input: { changes: RecordedChange[]; commits: string[] }): Promise<Traced[]>;
  publicHosts(sources: string[]): Promise<string[]>;
}

export type FromThread =
  { id: number; need: keyof Supplies; list: unknown[] } | { result: unknown } | { code: string; why: string };

export type ToThread = { name: keyof Jobs; input: unknown } | { id: number; answer: unknown };
