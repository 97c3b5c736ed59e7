/** A pattern in the notation of `patterns.ts`, a command that it matches, and one that it must not. */
export type Row = [pattern: string, matches: string, misses: string];

export interface Rule {
  action: 'ask' | 'deny';
  reason: string;
  safer?: string;
  /** A rule without patterns is raised by code that reads the arguments. */
  commands?: Row[];
  /** The owner's policy cannot relax it. */
  fixed?: boolean;
}

/** Rules by id. Ids appear in owners' policies, so they never change. */
export type Rules = Record<string, Rule>;

/** A set, written as words with spaces between them. */
export function setOf(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}
