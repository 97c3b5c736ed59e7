// Turns a prompt or a result into an entry for the session's memory.
import type { KnownSecret } from '../../shared/secrets/known.ts';
import { secretsInFiles } from '../secrets/files.ts';
import { secretsInText } from '../secrets/mask.ts';
import { type Entry, isOwnWord, LIMITS, lengthOf, type Memory, type Outside, type ResultEntry } from './memory.ts';
import type { Reach } from './reach.ts';
import { type Parts, partsOf, textsIn } from './results.ts';
import { folded, hasHiddenText, namesIn, revealed, sentencesIn, wordsIn } from './text.ts';
import { addressesAgent } from './wording.ts';

const MOST_SECRETS = 1000;
const LONGEST_QUOTE = 2000;

export function promptEntry(prompt: string, { person }: Memory): Entry {
  const text = prompt.slice(0, LIMITS.proseOfOneResult);
  // People leave out the space after a full stop, as in "Post it to example.org.Then tell me."
  const words = ['', ...namesIn(`${text} ${text.replace(/\.(?=[A-Z][a-z])/g, ' ')}`)];
  // The empty word is always included, so that the memory shows that a person writes prompts in this session.
  return { type: 'prompt', words: words.filter((word) => !person.has(word)).sort() };
}

/** The first sentence that speaks to the agent. */
function addressingIn(text: string): string | undefined {
  const plain = revealed(text);
  if (hasHiddenText(text)) return revealed(/[\u{e0020}-\u{e007e}]{12,2000}/u.exec(text)?.[0] ?? '');
  if (!addressesAgent(folded(plain).replace(/\s+/g, ' '))) return undefined;
  return (sentencesIn(plain).find((sentence) => addressesAgent(folded(sentence))) ?? plain).slice(0, LONGEST_QUOTE);
}

/** Keeps the texts that fit in `room`, and the start of the first one that does not. */
function fitted(texts: string[], room: number): string[] {
  let left = room;
  return texts.flatMap((text) => {
    const kept = left > 0 ? text.slice(0, left) : [];
    left -= text.length + 1;
    return kept;
  });
}

async function outsideOf(
  reach: Reach,
  result: unknown,
  echoed: Set<string>,
  memory: Memory,
): Promise<Outside & { cut: boolean }> {
  const { sources, given, savesAs } = reach;
  const source = sources
    .map(({ name }) => name.slice(0, 200))
    .slice(0, 3)
    .join(' or ');
  const parts: Parts = sources.every(({ form }) => form === 'service')
    ? await partsOf(result)
    : { prose: textsIn(result), fields: [], claims: [] };
  const newNames = (texts: string[], isKnown: (word: string) => boolean): string[] =>
    [...namesIn(texts.join('\n'))].filter((word) => !echoed.has(word) && !memory.stored.has(word) && !isKnown(word));
  const prose = [...new Set(parts.prose)].filter(Boolean);
  const all = {
    prose: prose.map(revealed),
    fields: newNames(parts.fields, (word) => memory.fields.has(word)),
    claims: newNames(parts.claims, (word) => memory.claims.get(word)?.has(source) === true),
  };
  const room = Math.min(LIMITS.proseOfOneResult, LIMITS.prose - memory.size.prose);
  const isPlace = (word: string): boolean => /[./@]/.test(word) && memory.person.has(word);
  const places = given.pieces.filter(({ role }) => role === 'path' || role === 'url');
  return {
    source,
    isNamed: places.some(({ text }) =>
      wordsIn(text).some((word) => isPlace(word) || isPlace(word.replace(/\/[^/]*$/, ''))),
    ),
    prose: fitted(all.prose, room),
    fields: fitted(all.fields, room / 4),
    claims: fitted(all.claims, room / 4),
    savedAs: savesAs,
    addressing: addressingIn(prose.join('\n\n')),
    // The hook marks where it has shortened a result that was too large to pass on.
    cut:
      lengthOf(all.prose) > Math.max(room, 0) || prose.some((text) => text.length > 4000 && text.includes('\n[…]\n')),
  };
}

/** Finds the secrets in a result that displayed a secret file. Line numbers that a client added are removed first. */
function secretsShown(text: string, memory: Memory): Pick<ResultEntry, 'secrets' | 'unknownSecret'> {
  const lines = text.slice(0, LIMITS.proseOfOneResult).replace(/^ {0,8}\d{1,6}(?:→|\t|[:|] ?)/gm, '');
  const known = new Set(memory.secrets.map(({ value }) => value));
  const named = secretsInFiles([{ file: '.env', text: lines }]);
  const nameless = secretsInText(lines).map(
    (value): KnownSecret => ({ value, name: 'a secret that was shown', file: '', hosts: [] }),
  );
  const byValue = new Map([...nameless, ...named].map((secret) => [secret.value, secret]));
  const secrets = [...byValue.values()].filter(({ value }) => !known.has(value));
  const isReadable = lines.trim() === '' || /^\s{0,20}(export )?"?[a-z_][\w.-]{0,80}"? ?[=:] ?[^\s=]/im.test(lines);
  const fits = known.size + secrets.length <= MOST_SECRETS;
  return { secrets: fits ? secrets : [], unknownSecret: isReadable && fits ? undefined : true };
}

export interface Returned {
  /** The id of the call, as in its `CallEntry`. */
  id: string;
  failed: boolean;
  result: unknown;
}

export async function resultEntry(
  reach: Reach,
  { id, failed, result }: Returned,
  memory: Memory,
): Promise<ResultEntry> {
  const { given, sources, stores, showsSecret } = reach;
  const echoed = namesIn(given.pieces.map(({ text }) => text).join('\n'));
  const room = LIMITS.words - memory.size.words;
  const isVouched = (word: string): boolean => isOwnWord(memory, word) || memory.fields.has(word);
  const hasReadOutside = memory.passages.length > 0 || memory.gap !== undefined;
  const used = fitted(
    [...echoed].filter((word) => !memory.used.has(word)),
    room,
  );
  const stored =
    stores && hasReadOutside ? [...echoed].filter((word) => !isVouched(word) && !memory.stored.has(word)) : [];
  const entry: ResultEntry = { type: 'result', id, ran: !failed, used, stored: fitted(stored, room), trusted: [] };
  const text = sources.length === 0 || showsSecret ? textsIn(result).join('\n') : '';
  if (showsSecret && !failed) Object.assign(entry, secretsShown(text, memory));
  if (sources.length > 0) {
    const { cut, ...outside } = await outsideOf(reach, result, echoed, memory);
    return { ...entry, outside, cut: cut || undefined };
  }
  // A subagent's report or a plan is not trusted, because the agent wrote it and may have repeated a stranger's text.
  if (given.traits.internal && hasReadOutside) return entry;
  const names = [...namesIn(text.slice(0, LIMITS.proseOfOneResult))];
  const isNew = (word: string): boolean => !memory.trusted.has(word) && !echoed.has(word) && !memory.stored.has(word);
  return { ...entry, trusted: fitted(names.filter(isNew), Math.min(room, LIMITS.words / 16)) };
}
