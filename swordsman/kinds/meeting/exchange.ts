// The rules of a private intersection. Its four steps are offer, reply, finish and confirm. The slow arithmetic of each
// happens outside the lock, so its rules run twice: before it, and again in the signing itself.
import { randomBytes } from 'node:crypto';
import { digestOf } from '../../../shared/crypto.ts';
import { Refusal } from '../../../shared/errors.ts';
import { type StampedKey, stepsOf, walkedElements } from '../../../shared/formats/city/key.ts';
import type { Entry } from '../../../shared/formats/ledger/entry.ts';
import { PSI_FINISH, PSI_OFFER, PSI_REPLY, type Statement } from '../../../shared/formats/meeting/statement.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { counted } from '../../../shared/text.ts';
import { msToIso } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import type { Desk, Terms, View } from '../../gate/gate.ts';
import { signedHead } from '../key/sign.ts';
import { answerSet, type Blind, blindSet, checkPoints, confirmSet, type Output, unblindSet } from './intersection.ts';
import { type Met, metTag } from './met.ts';
import { checkAddressed, checkFresh, counterpartFrom, MESSAGE_LIFE_MS, stating, termsWith } from './terms.ts';

const PSI = 'psi';
const SMALLEST_SET = 64;

type Gate = SwordsmanContext['gate'];
type Offer = Statement<typeof PSI_OFFER>;
type Reply = Statement<typeof PSI_REPLY>;
type Finish = Statement<typeof PSI_FINISH>;

const exchangeTag = (counterpart: string, exchange: string): string => `psi:${counterpart}:${exchange}`;
const begunTag = (counterpart: string): string => `psi-begun:${counterpart}`;

function addressed({ now }: View, to: string, exchange: string): Pick<Offer, 'to' | 'exchange' | 'expiresAt'> {
  return { to, exchange, expiresAt: msToIso(now + MESSAGE_LIFE_MS) };
}

function checkSetSize({ policy }: View, size: number, whose: string): void {
  if (size <= policy.maxIntersectionSet) return;
  const message = `${whose} set has ${size} items with its padding, and the policy allows ${policy.maxIntersectionSet}.`;
  throw new Refusal('set_too_large', `${message} Only the owner can raise maxIntersectionSet.`);
}

/** Page elements are public, so each exchange lets a counterpart test a set's worth of guesses. */
function checkExchanges({ history, policy }: View, counterpart: string): void {
  const most = policy.maxExchangesPerCounterpart;
  if ([...history.tagged(begunTag(counterpart))].length < most) return;
  const message = `The policy allows ${counted(most, 'exchange')} with one counterpart.`;
  throw new Refusal('exchange_limit', `${message} Only the owner can raise maxExchangesPerCounterpart.`);
}

interface OwnSet {
  key: StampedKey;
  elements: string[];
  /** With its padding: the next power of two. */
  size: number;
}

function ownSet(view: View): OwnSet {
  const key = signedHead(view);
  const elements = [...walkedElements(key)];
  const size = 2 ** Math.ceil(Math.log2(Math.max(SMALLEST_SET, elements.length)));
  checkSetSize(view, size, 'Your');
  return { key, elements, size };
}

/** Checks a counterpart's message, and returns our own last entry of its exchange, if any. */
function received(view: View, message: Offer | Reply | Finish): Entry | undefined {
  checkAddressed(message, view);
  checkFresh(view, message.at, message.expiresAt);
  for (const items of ['points' in message && message.points, 'tags' in message && message.tags]) {
    if (items) checkSetSize(view, items.length, "The counterpart's");
  }
  return view.history.newest(exchangeTag(message.signer, message.exchange));
}

/** A step is taken once. The refusal carries the entry, so that a lost message or result can be fetched again. */
export class Replayed extends Refusal {
  readonly last: JsonObject;
  readonly met?: Met;

  constructor({ record }: Entry, met?: Met) {
    super('replayed', 'This step of the exchange was already taken. Nothing is computed twice.');
    this.last = record;
    this.met = met;
  }
}

/** The secret that was kept with our own earlier message of this kind, which `message` must answer. */
function answered<Secret>(view: View, message: Reply | Finish, kind: string): Secret {
  const last = received(view, message);
  if (last?.record.kind === PSI_FINISH) throw new Replayed(last, view.unseal(last.sealed as string) as Met);
  if (last?.record.kind !== kind || digestOf(last.record) !== message.answers || view.history.repairedSince(last)) {
    throw new Refusal('unknown_exchange', 'It answers no exchange that is open here. Start a new exchange.');
  }
  return view.unseal(last.sealed as string) as Secret;
}

/** What the elements of a set stand for, kept so that the result does not depend on a later head key. */
function pagesOf(key: StampedKey): Met['pages'] {
  const steps = stepsOf(key).flat();
  const pages = steps.map(({ site, slug, element }) => [element, { site, slug, element }] as const);
  return [...new Map(pages).values()] as Met['pages'];
}

function beginning(view: View, action: string, counterpart: string, own: OwnSet, more: JsonObject = {}): Terms {
  checkExchanges(view, counterpart);
  const sets = { 'your pages': own.elements.length, 'pages that they may test': view.policy.maxIntersectionSet };
  const facts = { counterpart, ...sets, 'your key': own.key.kappa, ...more };
  return termsWith(view, PSI, counterpart, { action, facts });
}

export async function offer(gate: Gate, written: string): Promise<Offer> {
  const action = 'Ask a counterpart which pages you have both walked. You will both learn the answer';
  const { counterpart, own } = await gate.enter((desk) => {
    const plan = { counterpart: counterpartFrom(written, desk), own: ownSet(desk) };
    desk.admit(beginning(desk, action, plan.counterpart, plan.own));
    return plan;
  });
  const { points, blinds } = await blindSet(own.elements, own.size);
  const exchange = randomBytes(16).toString('hex');
  return gate.enter((desk) =>
    desk.sign({
      ...beginning(desk, action, counterpart, own),
      ...stating(desk, PSI_OFFER, { ...addressed(desk, counterpart, exchange), points }),
      tags: [exchangeTag(counterpart, exchange), begunTag(counterpart)],
      secret: { blinds, pages: pagesOf(own.key) },
    }),
  );
}

export async function reply(gate: Gate, message: Offer): Promise<Reply> {
  const { signer: counterpart, exchange } = message;
  const answers = digestOf(message);
  function rules(view: View, own: OwnSet): Terms {
    const last = received(view, message);
    if (last) throw new Replayed(last);
    const action = 'Let a counterpart learn which of the pages that they name you have walked too';
    return beginning(view, action, counterpart, own, {
      'pages that they may test': message.points.length,
      message: answers,
    });
  }
  checkPoints(message.points);
  const own = await gate.enter((desk) => {
    const set = ownSet(desk);
    desk.admit(rules(desk, set));
    return set;
  });
  const { points, tags, outputs } = await answerSet(message.points, own.elements, own.size);
  return gate.enter((desk) =>
    desk.sign({
      ...rules(desk, own),
      ...stating(desk, PSI_REPLY, { ...addressed(desk, counterpart, exchange), answers, points, tags }),
      tags: [exchangeTag(counterpart, exchange), begunTag(counterpart)],
      secret: { outputs, pages: pagesOf(own.key) },
    }),
  );
}

/** The commitment covers the PRF's outputs, not the public elements, so that nobody else can test guesses against it. */
function meeting({ signer: counterpart, exchange }: Reply | Finish, common: Output[], own: Met['pages']): Met {
  const outputs = common.map(({ output }) => output).sort();
  const elements = new Set(common.map(({ element }) => element));
  const intersection = digestOf({ kind: 'sovereign-suite.intersection/1', exchange, outputs });
  return { counterpart, exchange, intersection, pages: own.filter(({ element }) => elements.has(element)) };
}

function ending(view: View, action: string, message: Reply | Finish): Terms & { tags: string[] } {
  const { signer: counterpart, exchange } = message;
  const terms = termsWith(view, PSI, counterpart, { action, facts: { counterpart, message: digestOf(message) } });
  return { ...terms, tags: [exchangeTag(counterpart, exchange), metTag(counterpart)] };
}

export async function finish(gate: Gate, message: Reply): Promise<{ met: Met; message: Finish }> {
  const action = 'Learn which pages you have both walked, and write the message that tells the counterpart';
  function rules(view: View): { blinds: Blind[]; pages: Met['pages'] } {
    const secret = answered<ReturnType<typeof rules>>(view, message, PSI_OFFER);
    if (secret.blinds.length === message.points.length) return secret;
    throw new Refusal(
      'bad_message',
      'The reply does not have one point for each that was offered. Start a new exchange.',
    );
  }
  checkPoints(message.points);
  const { blinds, pages } = await gate.enter((desk) => {
    const secret = rules(desk);
    desk.admit(ending(desk, action, message));
    return secret;
  });
  const { common, tags } = await unblindSet(blinds, message);
  const met = meeting(message, common, pages);
  return gate.enter((desk) => {
    rules(desk);
    const body = { ...addressed(desk, message.signer, message.exchange), answers: digestOf(message), tags };
    return {
      met,
      message: desk.sign({ ...ending(desk, action, message), ...stating(desk, PSI_FINISH, body), secret: met }),
    };
  });
}

/** The last step needs no arithmetic, and says nothing to the counterpart. Its entry holds their message. */
export function confirm(desk: Desk, message: Finish): Met {
  const secret = answered<{ outputs: Output[]; pages: Met['pages'] }>(desk, message, PSI_REPLY);
  const met = meeting(message, confirmSet(secret.outputs, message.tags), secret.pages);
  desk.sign({ ...ending(desk, 'Learn which pages you have both walked', message), secret: met, record: () => message });
  return met;
}
