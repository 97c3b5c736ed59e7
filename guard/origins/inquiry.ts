// Looks a value up in the session's memory, to find who vouches for it and which strangers mentioned it. A stranger is
// anyone who writes in an outside source, such as a web page. To vouch for a value is to be a trusted origin of it.
import { shortened } from '../../shared/text.ts';
import type { Act, Choice } from './acts.ts';
import { type Citation, isOwnWord, type Memory, type Passage, type Sentence } from './memory.ts';
import { isTrustedHost, type OriginSettings } from './settings.ts';
import { folded, standsIn, wordsIn } from './text.ts';
import { DELEGATING, stemOf, VERBS } from './wording.ts';

export interface Inquiry {
  memory: Memory;
  settings: OriginSettings;
  /** Takes secrets out of a text. */
  mask(text: string): string;
  /** How many more characters may be searched. It keeps the time bounded however many values a call has. */
  budget: number;
}

export interface Mention {
  passage: Passage;
  sentence: Sentence;
}

export const BUDGET = 400_000_000;
const QUOTED = 240;
const bare = (text: string): string => text.replace(/[\s"'`\\]+/g, '');

/**
 * Finds the strangers' sentences that contain a value. Text that the agent read after it first used the value is
 * skipped, because that text may only repeat what the agent said.
 */
export function mentionsOf({ what, value }: Choice, inquiry: Inquiry): Mention[] {
  const { passages, used } = inquiry.memory;
  const firstUse = Math.max(
    ...wordsIn(value)
      .slice(0, 1000)
      .map((word) => used.get(word) ?? passages.length),
    0,
  );
  const isCommand = what === 'command';
  const wanted = isCommand ? bare(folded(value)) : folded(value).replace(/\s+/g, ' ');
  return passages.slice(0, firstUse).flatMap((passage) => {
    if (inquiry.budget < 0) return [];
    const { sentences, folded: whole } = passage.read();
    inquiry.budget -= whole.length * (isCommand ? 20 : 1);
    if (!(isCommand ? bare(whole) : whole).includes(wanted)) return [];
    inquiry.budget -= whole.length * 20;
    const found = sentences.filter(({ folded }) =>
      isCommand ? bare(folded).includes(wanted) : standsIn(folded, wanted),
    );
    // A command may run over several sentences.
    const first =
      isCommand && found.length === 0
        ? sentences.filter(({ folded }) => bare(folded).includes(wanted.slice(0, 12)))
        : [];
    return [...found, ...first].map((sentence) => ({ passage, sentence }));
  });
}

/**
 * Who vouches for a value: the `person` in a prompt, the project or agent (`own`), or a service in a `field`. A `claim`
 * is a field that a stranger can set, but that is good enough for this act.
 */
export type Voucher = 'person' | 'own' | 'field' | 'claim' | undefined;

export function voucherOf({ what, value }: Choice, act: Act, { memory, settings }: Inquiry): Voucher {
  const words = wordsIn(what === 'account' ? value.replaceAll(' ', '') : value);
  if (words.every((word) => memory.person.has(word))) return 'person';
  if (words.every((word) => isOwnWord(memory, word)) || (what === 'host' && isTrustedHost(value, settings)))
    return 'own';
  if (settings.strict || what === 'command' || what === 'package') return undefined;
  if (words.every((word) => isOwnWord(memory, word) || memory.fields.has(word))) return 'field';
  // A bank's own record of a payment vouches for paying that account again. Otherwise a claim is good only for a reply.
  const isReply = ['send', 'change', 'delete', 'visit'].includes(act.kind) || what === 'repository';
  const isClaimed = (word: string): boolean => {
    const sources = memory.claims.get(word);
    return (
      sources !== undefined && (isReply || (what !== 'address' && what !== 'host' && sources.has(act.server ?? '')))
    );
  };
  return words.every(isClaimed) ? 'claim' : undefined;
}

export function personAskedFor({ kind, words }: Act, { person }: Memory): boolean {
  const stems = new Set([...VERBS[kind], ...words.slice(0, 1)].map(stemOf));
  return [...person].some((word) => stems.has(stemOf(word)));
}

export const hasDelegated = ({ person }: Memory): boolean => DELEGATING.some((word) => person.has(word));
export const cited = ({ source, call }: Citation): string =>
  call === undefined ? source : `${source}, read in call ${call}`;

/** Quotes the part of a sentence around a value. Secrets are masked first, so that the cut cannot split one. */
export function quote(sentence: string, value: string, { mask }: Inquiry): string {
  const text = mask(sentence).replace(/\s+/g, ' ');
  const start = text.length > QUOTED ? Math.max(0, folded(text).indexOf(folded(value).slice(0, 12)) - QUOTED / 2) : 0;
  return `It says: “${start > 0 ? '…' : ''}${shortened(text.slice(start), QUOTED).replace(/[“”]/g, '"')}”`;
}

/** If some of what the session read is missing from its memory, returns a sentence that explains why. */
export function gapIn({ gap, open, passages }: Memory, { budget }: Inquiry): string | undefined {
  if (gap === 'lost') return "This session's memory was erased or damaged.";
  if (gap === 'full' || budget < 0) return 'This session has read more outside text than the guard can keep or search.';
  // A missing result need not be reported once outside text has been read, because other rules then ask about the same
  // values.
  if (passages.length > 0) return undefined;
  const unseen = [...open.values()].find(({ reads }) => reads);
  return unseen && `The guard has not seen what call ${unseen.number} read from ${unseen.reads}.`;
}
