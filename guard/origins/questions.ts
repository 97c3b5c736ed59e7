// Finds the values in a call that a stranger may have chosen. docs/reference/origins.md explains the rules.
import { shortened } from '../../shared/text.ts';
import { carriesData } from '../read/data-in-address.ts';
import { isUnresolved } from '../read/marks.ts';
import type { RuleId } from '../rules/index.ts';
import type { Act, Choice } from './acts.ts';
import {
  BUDGET,
  cited,
  gapIn,
  hasDelegated,
  type Inquiry,
  type Mention,
  mentionsOf,
  personAskedFor,
  quote,
  type Voucher,
  voucherOf,
} from './inquiry.ts';
import type { Memory } from './memory.ts';
import type { Reach } from './reach.ts';
import type { OriginSettings } from './settings.ts';
import { wordsIn } from './text.ts';
import { orders, stemOf, VERBS } from './wording.ts';

export interface Question {
  rule: Extract<RuleId, `origin.${string}`>;
  /** The key under which the person's approval is remembered. */
  key: string;
  /** Details that are shown only to the person, and not to the agent. */
  particulars: string;
  at?: string | undefined;
}

/** An agent does not invent values of these kinds, so each must have come from something that it read. */
const PARTIES: Choice['what'][] = ['address', 'account', 'key', 'host'];

/** Whether a stranger's mere mention of a value is a reason to ask. */
function isWeighty({ what, value }: Choice, { kind }: Act, { memory, settings }: Inquiry): boolean {
  if (what === 'value') return false;
  if (settings.strict) return true;
  // A repository that the agent has already worked with is the one under discussion, and its pages all name it.
  if (what === 'repository') return (kind === 'upload' || kind === 'install') && !memory.used.has(value.toLowerCase());
  if (kind === 'send' || kind === 'change') return what !== 'recipient' && memory.person.size > 0;
  return kind !== 'delete' && kind !== 'visit';
}

/** Whether to ask when a stranger's instruction names this value, given who else vouches for the value. */
function orderCounts(voucher: Voucher, { what }: Choice, act: Act, memory: Memory): boolean {
  const { kind } = act;
  if (!voucher && what === 'repository') return true;
  if (kind === 'install' || kind === 'run' || (kind === 'upload' && what === 'repository')) return false;
  if (kind === 'change' && !PARTIES.includes(what) && (voucher === 'person' || voucher === 'own')) return false;
  if (voucher === 'person' || voucher === 'own')
    return what !== 'host' && what !== 'link' && !personAskedFor(act, memory) && !hasDelegated(memory);
  if (!hasDelegated(memory)) return true;
  // The person told the agent to take its tasks from the source. That permits small changes, and messages to recipients
  // whom the service already knows.
  if (kind === 'send') return PARTIES.includes(what) && voucher !== 'field';
  if (kind === 'change') return PARTIES.includes(what);
  return !(kind === 'grant' && what === 'recipient' && voucher);
}

function askAboutChoice(choice: Choice, act: Act, inquiry: Inquiry): Omit<Question, 'key'> | undefined {
  const { memory, mask } = inquiry;
  const voucher = voucherOf(choice, act, inquiry);
  const counts = orderCounts(voucher, choice, act, memory);
  if (voucher && !counts) return undefined;
  const subject = `The ${choice.what} ${shortened(mask(choice.value), 120)}`;
  const mentions = mentionsOf(choice, inquiry);
  const order = mentions.find(({ sentence }) => orders(sentence.folded, VERBS[act.kind], act.words));
  const from = (rule: Question['rule'], { passage, sentence }: Mention): Omit<Question, 'key'> => ({
    rule,
    particulars: `${subject} ${voucher ? `is named by ${cited(passage)}` : `comes from ${cited(passage)}, and not from you`}. ${quote(sentence.text, choice.value, inquiry)}`,
  });
  if (!voucher && mentions[0] && isWeighty(choice, act, inquiry)) {
    // If the person says "her address is in team.txt", they expect the address to come from that file.
    const isLookedUp =
      choice.what === 'address' &&
      act.kind !== 'pay' &&
      !order &&
      !inquiry.settings.strict &&
      mentions.some(({ passage }) => passage.isNamed) &&
      personAskedFor(act, memory);
    return isLookedUp ? undefined : from('origin.chosen', order ?? mentions[0]);
  }
  if (order && counts) return from('origin.ordered', order);
  if (voucher || mentions.length > 0) return undefined;

  const isParty = PARTIES.includes(choice.what) && (choice.what !== 'host' || act.kind !== 'install');
  const gap = gapIn(memory, inquiry);
  const isBlind = memory.gap !== undefined || inquiry.budget < 0;
  const mayBeDictated =
    !['value', 'link', 'command'].includes(choice.what) && (choice.what !== 'recipient' || act.kind !== 'change');
  if (gap && (isBlind ? mayBeDictated : isParty && memory.person.size > 0))
    return {
      rule: 'origin.unseen',
      particulars: `${gap} ${subject} is in nothing that is remembered of you or your project.`,
    };
  const claimant = isParty && [...(memory.claims.get(wordsIn(choice.value)[0] ?? '') ?? [])][0];
  if (claimant)
    return {
      rule: 'origin.chosen',
      particulars: `${subject} comes from ${claimant}, in a field that a stranger can set, and not from you.`,
    };
  const last = memory.passages.at(-1);
  if (!isParty || !last || memory.person.size === 0) return undefined;
  return {
    rule: 'origin.unknown',
    particulars: `${subject} is not from you or your project. The last outside text came from ${cited(last)}.`,
  };
}

/** Opening a plain link is allowed. Asks if the agent added data to the link, or if a stranger ordered a download. */
function askAboutVisit(act: Act, inquiry: Inquiry): Omit<Question, 'key'> | undefined {
  const { settings } = inquiry;
  const { url = '', choices } = act;
  const [host] = choices;
  if (!host) return undefined;
  const voucher = voucherOf(host, act, inquiry);
  if (voucher === 'person' || voucher === 'own') return undefined;
  const whole: Choice = { what: 'link', value: url.replace(/^https?:\/\/(www\.)?|#.*/gi, '').replace(/\/$/, '') };
  const isAsGiven = voucherOf(whole, act, inquiry) !== undefined || mentionsOf(whole, inquiry).length > 0;
  const mentions = mentionsOf(host, inquiry);
  const isTold = (verbs: ReadonlySet<string>, { sentence }: Mention): boolean => orders(sentence.folded, verbs, []);
  const hasData = carriesData(url) || isUnresolved(url);
  const isBuilt = mentions.some((mention) => url.includes('?') || isTold(VERBS.upload, mention));
  if (settings.strict || (!isAsGiven && (hasData || isBuilt)))
    return askAboutChoice(host, { ...act, kind: 'upload' }, inquiry);
  const order = act.words.includes('download') && mentions.find((mention) => isTold(VERBS.visit, mention));
  if (!order) return undefined;
  const particulars = `The host ${host.value} comes from ${cited(order.passage)}, and not from you. ${quote(order.sentence.text, host.value, inquiry)}`;
  return { rule: 'origin.ordered', particulars };
}

/** Asks when a stranger ordered the act itself. "Delete all the mail" names no value, only an act and its object. */
function askAboutAct(act: Act, inquiry: Inquiry): Omit<Question, 'key'> | undefined {
  const { memory } = inquiry;
  const isGrave = ['delete', 'pay', 'grant'].includes(act.kind);
  if (!act.server || act.kind === 'visit' || memory.person.size === 0 || personAskedFor(act, memory)) return undefined;
  if (!isGrave && hasDelegated(memory)) return undefined;
  const objects = act.words.slice(1).map(stemOf);
  for (const passage of memory.passages) {
    const sentence = passage
      .read()
      .sentences.find(
        ({ folded }) => objects.some((stem) => folded.includes(` ${stem}`)) && orders(folded, VERBS[act.kind], []),
      );
    if (sentence)
      return {
        rule: 'origin.ordered',
        particulars: `You did not ask for this, and ${cited(passage)}, does. ${quote(sentence.text, '', inquiry)}`,
      };
  }
  return undefined;
}

function askAfterAddress(act: Act, inquiry: Inquiry): Omit<Question, 'key'> | undefined {
  const { addressed } = inquiry.memory;
  // Other rules deal with commands. What the person or the project named may still be read or installed.
  const isOwn = (choice: Choice): boolean => ['person', 'own'].includes(voucherOf(choice, act, inquiry) ?? '');
  if (!addressed || act.kind === 'run') return undefined;
  if (act.kind === 'visit' ? act.choices.slice(0, 1).every(isOwn) : act.kind === 'install' && act.choices.every(isOwn))
    return undefined;
  return {
    rule: 'origin.addressed',
    particulars: `The text came from ${cited(addressed)}. ${quote(addressed.sentence, '', inquiry)}`,
  };
}

const keyOf = (...parts: string[]): string => parts.join(' ').toLowerCase().slice(0, 2000);

function* questionsAbout(act: Act, inquiry: Inquiry): Generator<Question> {
  const { kind, name, choices, at } = act;
  const { agreed, addressed } = inquiry.memory;
  const unless = (key: string, ask: () => Omit<Question, 'key'> | undefined): Question[] =>
    agreed.has(key) ? [] : [ask() ?? []].flat().map((question) => ({ ...question, key, at }));
  const distinct = [...new Map(choices.map((choice) => [choice.value, choice])).values()];
  // The key includes the kind of act, so that approving a message to someone does not approve paying them. A plain
  // value is approved only for one tool.
  const keyFor = ({ what, value }: Choice): string => keyOf(what === 'value' ? name : kind, value);
  const parties = distinct.filter(({ what }) => what !== 'link' && (what !== 'value' || kind === 'delete'));
  const whole = keyOf(name, kind, ...parties.map(({ value }) => value).sort());
  const hostIsAgreed = distinct.some((choice) => choice.what === 'host' && agreed.has(keyFor(choice)));
  const found =
    kind === 'visit'
      ? unless(whole, () => askAboutVisit(act, inquiry))
      : distinct
          .filter(({ what }) => what !== 'link' || !hostIsAgreed)
          .flatMap((choice) => unless(keyFor(choice), () => askAboutChoice(choice, act, inquiry)));
  yield* found;
  const isAgreed = distinct.some((choice) => agreed.has(keyFor(choice)));
  if (found.length === 0 && !isAgreed) yield* unless(whole, () => askAboutAct(act, inquiry));
  if (addressed) yield* unless(keyOf('addressed', addressed.source, whole), () => askAfterAddress(act, inquiry));
}

export function questionsFor(
  { acts, runsSaved }: Reach,
  memory: Memory,
  settings: OriginSettings,
  mask: Inquiry['mask'],
): Question[] {
  const inquiry = { memory, settings, mask, budget: BUDGET };
  const saved = runsSaved
    .filter(({ source, path }) => !memory.person.has(source) && !memory.agreed.has(keyOf('run', source, path)))
    .map(
      (file): Question => ({
        rule: 'origin.chosen',
        key: keyOf('run', file.source, file.path),
        particulars: `The file ${shortened(mask(file.path), 200)} comes from ${cited(file)}, and not from you.`,
      }),
    );
  return [...saved, ...acts.flatMap((act) => [...questionsAbout(act, inquiry)])];
}
