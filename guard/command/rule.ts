export type Action = 'allow' | 'ask' | 'deny';

export interface Rule {
  action: 'ask' | 'deny';
  reason: string;
  safer?: string;
  /** Patterns, in the notation of `patterns.ts`. A rule without them is raised by code that reads the arguments. */
  commands?: string[];
  /** The owner's policy cannot relax it. */
  fixed?: true;
}

/** Rules by id. Ids appear in owners' policies, so they never change. */
export type Rules = Record<string, Rule>;

/** A set, written as words with spaces between them. */
export function setOf(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}
