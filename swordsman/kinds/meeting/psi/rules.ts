// The rules of a private intersection. Its four steps are offer, reply, finish and confirm. The slow arithmetic of each
// happens outside the lock, so its rules run twice: before it, and again in the signing itself.
import { randomBytes } from 'node:crypto';
import type { Guide } from '../../../../bake/guide.ts';
import { digestOf } from '../../../../shared/crypto.ts';
import { Refusal } from '../../../../shared/errors.ts';
import type { StampedKey } from '../../../../shared/formats/city/key.ts';
import type { Entry } from '../../../../shared/formats/ledger/entry.ts';
import {
  PSI_FINISH,
  PSI_OFFER,
  PSI_REPLY,
  psiFinishFormat,
  psiOfferFormat,
  psiReplyFormat,
} from '../../../../shared/formats/meeting/statement.ts';
import type { StatementOf } from '../../../../shared/formats/statement.ts';
import type { JsonObject } from '../../../../shared/json.ts';
import { counted } from '../../../../shared/text.ts';
import { msToIso } from '../../../../shared/time.ts';
import type { SwordsmanContext } from '../../../context.ts';
import type { Transaction, View } from '../../../gate/kind.ts';
import { signedHead } from '../../key/head.ts';
import {
  checkAddressed,
  checkFresh,
  counterpartFrom,
  envelope,
  MESSAGE_LIFE_MS,
  meetingPolicy,
} from '../counterpart.ts';
import {
  type Intersection,
  type OfferSecret,
  type Page,
  psiFinishKind,
  psiOfferKind,
  psiReplyKind,
  psiTags,
  type ReplySecret,
  type Step,
} from './kind.ts';
import { pagesByContent, pagesByElement } from './pages.ts';
import { answerSet, blindSet, checkPoints, confirmSet, type Output, unblindSet } from './sets.ts';

const SMALLEST_SET = 64;

type Gate = SwordsmanContext['gate'];
type Offer = StatementOf<typeof psiOfferFormat>;
type Reply = StatementOf<typeof psiReplyFormat>;
type Finish = StatementOf<typeof psiFinishFormat>;

function addressed({ now }: View, to: string, exchange: string): Pick<Offer, 'to' | 'exchange' | 'expiresAt'> {
  return { to, exchange, expiresAt: msToIso(now + MESSAGE_LIFE_MS) };
}

function checkSetSize({ policy }: View, size: number, whose: string): void {
  const most = meetingPolicy.of(policy).maxIntersectionSet;
  if (size <= most) return;
  const message = `${whose} set has ${size} items with its padding, and the policy allows ${most}.`;
  throw new Refusal('set_too_large', `${message} Only the owner can raise maxIntersectionSet.`);
}

/** Page elements are public, so each exchange lets a counterpart test a set's worth of guesses. */
function checkExchanges({ history, policy }: View, counterpart: string): void {
  const most = meetingPolicy.of(policy).maxExchangesPerCounterpart;
  if ([...history.tagged(psiTags.begun(counterpart))].length < most) return;
  const message = `The policy allows ${counted(most, 'exchange')} with one counterpart.`;
  throw new Refusal('exchange_limit', `${message} Only the owner can raise maxExchangesPerCounterpart.`);
}

interface OwnSet {
  key: StampedKey;
  match: Offer['match'];
  /** What the elements stand for, kept so that the result does not depend on a later head key or bake. */
  pages: Page[];
  elements: string[];
  /** With its padding: the next power of two. */
  size: number;
}

function ownSet(view: View, bake: () => Guide, match: Offer['match']): OwnSet {
  const key = signedHead(view);
  const pages = match ? pagesByContent(key, bake()) : pagesByElement(key);
  const elements = [...new Set(pages.map(({ element }) => element))];
  const size = 2 ** Math.ceil(Math.log2(Math.max(SMALLEST_SET, elements.length)));
  checkSetSize(view, size, 'Your');
  return { key, match, pages, elements, size };
}

/** Checks a counterpart's message, and returns our own last entry of its exchange, if any. */
function received(view: View, message: Offer | Reply | Finish): Entry | undefined {
  checkAddressed(message, view);
  checkFresh(view, message);
  for (const items of ['points' in message && message.points, 'tags' in message && message.tags]) {
    if (items) checkSetSize(view, items.length, "The counterpart's");
  }
  return view.history.newest(psiTags.exchange(message.signer, message.exchange));
}

/**
 * Refuses a step that was already taken. It carries the earlier entry, so that a lost message or result can be fetched
 * again.
 */
export class Replayed extends Refusal {
  readonly last: JsonObject;
  readonly found?: Intersection;

  constructor({ record }: Entry, found?: Intersection) {
    super('replayed', 'This step of the exchange was already taken. Nothing is computed twice.');
    this.last = record;
    this.found = found;
  }
}

/** The secret that was kept with our own earlier message of this kind, which `message` must answer. */
function answered<Secret>(view: View, message: Reply | Finish, kind: string): Secret {
  const last = received(view, message);
  if (last?.record.kind === PSI_FINISH) throw new Replayed(last, view.unseal<Intersection>(last.sealed as string));
  if (last?.record.kind !== kind || digestOf(last.record) !== message.answers || view.history.repairedSince(last)) {
    throw new Refusal('unknown_exchange', 'It answers no exchange that is open here. Start a new exchange.');
  }
  return view.unseal<Secret>(last.sealed as string);
}

/** Removes duplicates, since a page that is matched by content has two elements. */
const distinct = (pages: Page[]): Page[] => [
  ...new Map(pages.map((page) => [`${page.site}/${page.slug}`, page])).values(),
];

function beginning(view: View, step: Step['step'], counterpart: string, own: OwnSet, more: JsonObject = {}): Step {
  checkExchanges(view, counterpart);
  const sets = {
    ...(own.match && { 'matched by': 'their words, so a counterpart can test guesses at what a page says' }),
    'your pages': own.match ? distinct(own.pages).length : own.elements.length,
    'pages that they may test': meetingPolicy.of(view.policy).maxIntersectionSet,
  };
  return { step, counterpart, ...sets, 'your key': own.key.kappa, ...more };
}

export async function offer({ gate, bake }: SwordsmanContext, written: string, match: Offer['match']): Promise<Offer> {
  const { counterpart, own } = await gate.transact((tx) => {
    const plan = { counterpart: counterpartFrom(written, tx), own: ownSet(tx, bake, match) };
    tx.admit(psiOfferKind, beginning(tx, 'offer', plan.counterpart, plan.own));
    return plan;
  });
  const { points, blinds } = await blindSet(own.elements, own.size);
  const exchange = randomBytes(16).toString('hex');
  const { record } = await gate.transact((tx) =>
    tx.sign(psiOfferKind, {
      subject: beginning(tx, 'offer', counterpart, own),
      body: {
        ...envelope(tx, psiOfferFormat),
        ...addressed(tx, counterpart, exchange),
        ...(match && { match }),
        points,
      },
      tags: [psiTags.exchange(counterpart, exchange), psiTags.begun(counterpart)],
      secret: { blinds, pages: own.pages },
    }),
  );
  return record;
}

export async function reply({ gate, bake }: SwordsmanContext, message: Offer): Promise<Reply> {
  const { signer: counterpart, exchange } = message;
  const answers = digestOf(message);
  function rules(view: View, own: OwnSet): Step {
    const last = received(view, message);
    if (last) throw new Replayed(last);
    return beginning(view, 'reply', counterpart, own, {
      'pages that they may test': message.points.length,
      message: answers,
    });
  }
  checkPoints(message.points);
  const own = await gate.transact((tx) => {
    const set = ownSet(tx, bake, message.match);
    tx.admit(psiReplyKind, rules(tx, set));
    return set;
  });
  const { points, tags, outputs } = await answerSet(message.points, own.elements, own.size);
  const { record } = await gate.transact((tx) =>
    tx.sign(psiReplyKind, {
      subject: rules(tx, own),
      body: { ...envelope(tx, psiReplyFormat), ...addressed(tx, counterpart, exchange), answers, points, tags },
      tags: [psiTags.exchange(counterpart, exchange), psiTags.begun(counterpart)],
      secret: { outputs, pages: own.pages },
    }),
  );
  return record;
}

/** The commitment covers the PRF's outputs, not the public elements, so that nobody else can test guesses against it. */
function intersectionOf(
  { signer: counterpart, exchange }: Reply | Finish,
  common: Output[],
  own: Page[],
): Intersection {
  const outputs = common.map(({ output }) => output).sort();
  const elements = new Set(common.map(({ element }) => element));
  const intersection = digestOf({ kind: 'sovereign-suite.intersection/1', exchange, outputs });
  return { counterpart, exchange, intersection, pages: distinct(own.filter(({ element }) => elements.has(element))) };
}

function ending(step: Step['step'], message: Reply | Finish): { subject: Step; tags: string[] } {
  const { signer: counterpart, exchange } = message;
  const subject = { step, counterpart, message: digestOf(message) };
  return { subject, tags: [psiTags.exchange(counterpart, exchange), psiTags.finished(counterpart)] };
}

export async function finish(gate: Gate, message: Reply): Promise<{ found: Intersection; message: Finish }> {
  function rules(view: View): OfferSecret {
    const secret = answered<OfferSecret>(view, message, PSI_OFFER);
    if (secret.blinds.length === message.points.length) return secret;
    throw new Refusal(
      'bad_message',
      'The reply does not have one point for each that was offered. Start a new exchange.',
    );
  }
  checkPoints(message.points);
  const { blinds, pages } = await gate.transact((tx) => {
    const secret = rules(tx);
    tx.admit(psiFinishKind, ending('finish', message).subject);
    return secret;
  });
  const { common, tags } = await unblindSet(blinds, message);
  const found = intersectionOf(message, common, pages);
  return gate.transact((tx) => {
    rules(tx);
    const body = {
      ...envelope(tx, psiFinishFormat),
      ...addressed(tx, message.signer, message.exchange),
      answers: digestOf(message),
      tags,
    };
    return {
      found,
      message: tx.sign(psiFinishKind, { ...ending('finish', message), body, secret: found }).record,
    };
  });
}

/** The last step needs no slow arithmetic and sends no message. Its ledger entry holds the counterpart's message. */
export function confirm(tx: Transaction, message: Finish): Intersection {
  const secret = answered<ReplySecret>(tx, message, PSI_REPLY);
  const found = intersectionOf(message, confirmSet(secret.outputs, message.tags), secret.pages);
  tx.append(psiFinishKind, { ...ending('confirm', message), record: message, secret: found });
  return found;
}
