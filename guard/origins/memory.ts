// What a session remembers of who said what. It is built from a list of entries, which the caller keeps.
import { keepAtMost } from '../../shared/lazy.ts';
import type { KnownSecret } from '../../shared/secrets/known.ts';
import { folded, sentencesIn } from './text.ts';

/** Where and when something was read. */
export interface Citation {
  /** Such as `forum.example.org` or `the MCP server mail`. */
  source: string;
  /** The number of the call that read it. */
  call: number | undefined;
}

/** Records that the guard has judged a call. */
export interface CallEntry {
  type: 'call';
  id: string;
  number: number;
  /** The outside source that the call will read, if any. */
  reads?: string | undefined;
  /** The keys of the questions that were raised. If the call then runs, the person has approved them. */
  asked?: string[] | undefined;
}

/** Records that a call has run. Each list of words holds only those that are new to the session. */
export interface ResultEntry {
  type: 'result';
  id: string;
  /** The call did not fail. If the person was asked about it, they must therefore have said yes. */
  ran: boolean;
  /** The words of the call's own arguments. */
  used: string[];
  /** The words that nobody vouched for, if the call may have stored them where they can be read back. */
  stored: string[];
  trusted: string[];
  outside?: Outside | undefined;
  secrets?: KnownSecret[] | undefined;
  /** The result showed a file or a value that may be secret, but the secret values could not be picked out. */
  unknownSecret?: true | undefined;
  /** Part of the result was too large to remember. */
  cut?: true | undefined;
}

/** The part of a result that came from a source where strangers can write. */
export interface Outside {
  source: string;
  /** True if the person's prompt named the page or file that was read. */
  isNamed: boolean;
  prose: string[];
  fields: string[];
  claims: string[];
  /** The files in which the call saved what it read. */
  savedAs: string[];
  /** A sentence that speaks to the agent. */
  addressing?: string | undefined;
}

export type Entry =
  | CallEntry
  | ResultEntry
  /** Only the words are kept, in alphabetical order, since the owner may have chosen not to record prompts. */
  | { type: 'prompt'; words: string[] }
  | { type: 'gap'; why: 'lost' | 'full' };

export interface Sentence {
  text: string;
  folded: string;
}

/** The prose of one result. */
export interface Passage extends Citation, Pick<Outside, 'isNamed'> {
  /** Splits the prose into sentences on first use, because most sessions never need them. */
  read(): { sentences: Sentence[]; folded: string };
}

export interface Memory {
  /** The words of the person's prompts. The set is empty where there are no prompts, as in the proxy. */
  person: Set<string>;
  /** The words of trusted results. */
  trusted: Set<string>;
  fields: Set<string>;
  /** The words of fields that a stranger can set, each with the sources that it came from. */
  claims: Map<string, Set<string>>;
  passages: Passage[];
  /** Each word in the agent's own calls, with the number of passages that the agent had read before first using it. */
  used: Map<string, number>;
  /** Words that the agent may have stored. A later result cannot vouch for them, since it may only read them back. */
  stored: Set<string>;
  saved: Map<string, Citation>;
  addressed?: Citation & { sentence: string };
  /** The calls that have no result yet. */
  open: Map<string, CallEntry>;
  agreed: Set<string>;
  /** The secret values that have appeared in results. */
  secrets: KnownSecret[];
  hasUnknownSecret: boolean;
  gap?: 'lost' | 'full';
  /** How many characters are held. */
  size: { prose: number; words: number };
}

/** Limits in characters. Strangers' prose has its own limit, so that it cannot crowd out what the person says. */
export const LIMITS = { prose: 6_000_000, proseOfOneResult: 1_000_000, words: 4_000_000 };
const MOST_OPEN = 1000;

export const emptyMemory = (): Memory => ({
  person: new Set(),
  trusted: new Set(),
  fields: new Set(),
  claims: new Map(),
  passages: [],
  used: new Map(),
  stored: new Set(),
  saved: new Map(),
  open: new Map(),
  agreed: new Set(),
  secrets: [],
  hasUnknownSecret: false,
  size: { prose: 0, words: 0 },
});

export const lengthOf = (texts: string[]): number => texts.reduce((sum, { length }) => sum + length + 1, 0);

function passageOf({ prose, isNamed }: Outside, citation: Citation): Passage {
  let known: ReturnType<Passage['read']> | undefined;
  function read(): ReturnType<Passage['read']> {
    const sentences = prose.flatMap(sentencesIn).map((text) => ({ text, folded: folded(text) }));
    return { sentences, folded: sentences.map((sentence) => sentence.folded).join('\n') };
  }
  return { ...citation, isNamed, read: () => (known ??= read()) };
}

function addOutside(memory: Memory, outside: Outside, call: number | undefined): void {
  const { source, prose, fields, claims, savedAs, addressing } = outside;
  if (prose.length > 0) memory.passages.push(passageOf(outside, { source, call }));
  for (const word of fields) memory.fields.add(word);
  for (const word of claims) memory.claims.set(word, (memory.claims.get(word) ?? new Set<string>()).add(source));
  for (const path of savedAs) memory.saved.set(path, { source, call });
  if (addressing !== undefined) memory.addressed = { source, call, sentence: addressing };
  memory.size.prose += lengthOf(prose) + lengthOf(fields) + lengthOf(claims);
}

function addResult(memory: Memory, entry: ResultEntry): void {
  const call = memory.open.get(entry.id);
  memory.open.delete(entry.id);
  if (entry.ran) for (const key of call?.asked ?? []) memory.agreed.add(key);
  for (const word of entry.used) if (!memory.used.has(word)) memory.used.set(word, memory.passages.length);
  for (const word of entry.stored) memory.stored.add(word);
  for (const word of entry.trusted) memory.trusted.add(word);
  for (const secret of entry.secrets ?? []) memory.secrets.push(secret);
  memory.size.words += lengthOf(entry.used) + lengthOf(entry.stored) + lengthOf(entry.trusted);
  memory.hasUnknownSecret ||= entry.unknownSecret === true;
  if (entry.outside) addOutside(memory, entry.outside, call?.number);
  if (entry.cut) memory.gap ??= 'full';
}

export function remember(memory: Memory, entry: Entry): void {
  if (entry.type === 'gap') memory.gap ??= entry.why;
  else if (entry.type === 'prompt') for (const word of entry.words) memory.person.add(word);
  else if (entry.type === 'result') addResult(memory, entry);
  else {
    memory.open.set(entry.id, entry);
    keepAtMost(memory.open, MOST_OPEN);
  }
}

/**
 * Whether the word came from the person, from a trusted result, or from the agent before it had read any outside text.
 */
export function isOwnWord({ person, trusted, used, gap }: Memory, word: string): boolean {
  return person.has(word) || trusted.has(word) || (!gap && used.get(word) === 0);
}
