// A relationship record: offer, countersign, and accept the countersigned record back.
import * as z from 'zod';
import { readDocument } from '../../../shared/arguments/document.ts';
import { Refusal } from '../../../shared/errors.ts';
import {
  commitmentOf,
  RELATIONSHIP,
  type Relationship,
  type RelationshipTerms,
  relationshipFault,
  relationshipFormat,
} from '../../../shared/formats/meeting/relationship.ts';
import { isObject, sameJson, without } from '../../../shared/json.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import { didOf, publicKeyFrom } from '../../../shared/signer.ts';
import { isShortLine } from '../../../shared/text.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import { exportJson } from '../../exports.ts';
import { type EntryOf, kind, type Transaction, type View } from '../../gate/kind.ts';
import type { Tag } from '../../ledger/history.ts';
import { headRecord } from '../key/head.ts';
import {
  CONSENT_NOTE,
  checkEither,
  checkFresh,
  counterpartFrom,
  fileArgument,
  isUntrusted,
  MESSAGE_LIFE_MS,
  meetingLane,
} from './counterpart.ts';
import { type Intersection, intersectionsWith } from './psi/kind.ts';

const MAX_PROVERB = 200;
const FOR_GOOD = 'Every later record of your key will list it, and that cannot be undone';

const ACTIONS = {
  offer: `Offer to sign a relationship with a counterpart. ${FOR_GOOD}`,
  countersign: `Countersign a relationship that a counterpart offers. ${FOR_GOOD}`,
  accept: 'Keep a relationship that was countersigned',
};

type Step = { step: keyof typeof ACTIONS; counterpart: string; intersection: string; [fact: string]: unknown };

export const relationshipKind = kind({
  name: 'vrc',
  format: relationshipFormat,
  ...meetingLane,
  consent: {
    wording: ({ step, ...facts }: Step) => ({ action: ACTIONS[step], facts }),
    // The owner approved these exact terms when offering them, so accepting the countersigned record needs no new
    // approval.
    needed: (subject, view) => subject.step !== 'accept' && isUntrusted(subject, view),
  },
  tags: {
    over: (intersection: string): Tag<EntryOf<Relationship>> => `vrc:${intersection}`,
    /** Records that have both signatures. */
    complete: (): Tag<EntryOf<Relationship>> => 'vrc-complete',
  },
});

const { over, complete } = relationshipKind.tags;

/** What the next key record lists: those of the last one, and every relationship in the ledger, oldest first. */
export function commitments(view: View): string[] {
  const held = [...view.history.tagged(complete())].reverse().map(({ record }) => commitmentOf(record));
  return [...new Set([...(headRecord(view)?.vrcs ?? []), ...held])];
}

function ownRecords({ history }: View, intersection: string): Relationship[] {
  return [...history.tagged(over(intersection))].map(({ record }) => record);
}

function checkUnrelated(view: View, intersection: string): void {
  const record = ownRecords(view, intersection).find(({ sigB }) => sigB);
  if (record) throw new Refusal('already_signed', 'This intersection has its record already.', { record });
}

function checkedStep(view: View, step: Step['step'], found: Intersection | undefined, proverb: string): Step {
  if (!found) {
    throw new Refusal(
      'no_intersection',
      'No such intersection was finished with that counterpart. Start with psi_blind.',
    );
  }
  if (!isShortLine(proverb, MAX_PROVERB)) {
    throw new Refusal('too_large', `proverb must be one line of at most ${MAX_PROVERB} characters. Shorten it.`);
  }
  const { counterpart, intersection, pages } = found;
  checkUnrelated(view, intersection);
  return { step, counterpart, 'pages in common': pages.length, intersection, proverb };
}

function offerRelationship(tx: Transaction, written: string, proverb: string, exchange?: string): Relationship {
  const counterpart = counterpartFrom(written, tx);
  const found = intersectionsWith(tx, counterpart).find((one) => (exchange ?? one.exchange) === one.exchange);
  const subject = checkedStep(tx, 'offer', found, proverb);
  const parties: [string, string] = [tx.identity.publicKeyHex, publicKeyFrom(counterpart) as string];
  const body: RelationshipTerms = {
    kind: RELATIONSHIP,
    parties,
    intersection: subject.intersection,
    proverb,
    issued: msToIso(tx.now),
  };
  return tx.sign(relationshipKind, { body, subject, tags: [over(subject.intersection)] }).record;
}

function countersign(tx: Transaction, offer: Relationship): Relationship {
  const { parties, intersection, proverb, issued } = offer;
  checkFresh(tx, { at: issued });
  const found = intersectionsWith(tx, didOf(parties[0])).find((one) => one.intersection === intersection);
  const subject = checkedStep(tx, 'countersign', found, proverb);
  // If both parties have made an offer, countersigning both would leave two records. The offer of the smaller public
  // key wins.
  const isOpen = ({ issued }: Relationship): boolean => tx.now - Number(isoToMs(issued)) < MESSAGE_LIFE_MS;
  if (parties[1] < parties[0] && ownRecords(tx, intersection).some(isOpen)) {
    throw new Refusal(
      'offers_crossed',
      'You have both made an offer, and yours stands. Have the counterpart countersign it.',
    );
  }
  return tx.sign(relationshipKind, { body: offer, subject, tags: [over(intersection), complete()] }).record;
}

function accept(tx: Transaction, record: Relationship): Relationship {
  const { parties, intersection, proverb, issued } = record;
  checkUnrelated(tx, intersection);
  if (!ownRecords(tx, intersection).some((offer) => sameJson(offer, without(record, 'sigB')))) {
    throw new Refusal('no_intersection', 'This ledger holds no such offer. Make one with vrc_issue.');
  }
  // An offer expires, so that the counterpart cannot hold on to it and make it binding long after the owner approved
  // it.
  checkFresh(tx, { at: issued }, 'Start a new exchange with psi_blind, and offer again.');
  const subject: Step = { step: 'accept', counterpart: didOf(parties[1]), intersection, proverb };
  return tx.append(relationshipKind, { record, subject, tags: [over(intersection), complete()] }).record;
}

/** Countersigns an offer to this identity, or accepts our own offer once it is countersigned. */
function completeRelationship(tx: Transaction, value: unknown): Relationship {
  const fault = relationshipFault(value);
  if (fault)
    throw new Refusal('bad_message', `record does not verify. ${fault} Use the file as the counterpart sent it.`);
  const record = value as Relationship;
  const place = record.parties.indexOf(tx.identity.publicKeyHex);
  if (place === 0 && record.sigB) return accept(tx, record);
  if (place === 1 && !record.sigB) return countersign(tx, record);
  if (place === 1) checkUnrelated(tx, record.intersection);
  throw new Refusal(
    'wrong_recipient',
    'record is not waiting for this Swordsman. Give it to the party whose turn it is.',
  );
}

export const vrcIssue = tool({
  name: 'vrc_issue',
  description:
    'Sign a relationship over a finished intersection. With counterpart, writes an offer. With record, countersigns ' +
    `their offer, or keeps your own once they have countersigned it. ${CONSENT_NOTE}`,
  input: z.object({
    counterpart: z.string().optional().describe('Their did:key, to make an offer'),
    proverb: z.string().default('').describe('One line that you will both sign'),
    exchange: z.string().optional().describe('Default: the latest with them'),
    record: fileArgument('An offer or a countersigned record').optional(),
  }),
  annotations: APPENDS,
  signs: true,
  async run({ counterpart, proverb, exchange, record: given }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    checkEither('counterpart or record', counterpart, given);
    const theirs = given === undefined ? undefined : readDocument(given, 'record', settings).value;
    const record = await gate.transact((tx) =>
      counterpart === undefined
        ? completeRelationship(tx, theirs)
        : offerRelationship(tx, counterpart, proverb, exchange),
    );
    const isComplete = record.sigB !== undefined;
    const next =
      isObject(theirs) && theirs.sigB ? undefined : 'Send the file to the counterpart, for vrc_issue {record}.';
    return {
      record,
      complete: isComplete,
      commitment: isComplete ? commitmentOf(record) : null,
      path: exportJson(settings, 'vrc', record),
      next,
    };
  },
});
