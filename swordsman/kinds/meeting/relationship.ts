// The rules of a relationship record: offer, countersign, and accept the countersigned record back.
import { Refusal } from '../../../shared/errors.ts';
import {
  commitmentOf,
  RELATIONSHIP,
  type Relationship,
  type RelationshipTerms,
  relationshipFault,
  relationshipText,
} from '../../../shared/formats/meeting/relationship.ts';
import { sameJson, without } from '../../../shared/json.ts';
import { didOf, publicKeyFrom } from '../../../shared/signer.ts';
import { isShortLine } from '../../../shared/text.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { Desk, Terms, View } from '../../gate/gate.ts';
import { headRecord } from '../key/head.ts';
import { type Met, meetingsWith } from './met.ts';
import { checkFresh, counterpartFrom, MESSAGE_LIFE_MS, termsWith } from './terms.ts';

const VRC = 'vrc';
/** Borne by the entries of records that have both signatures. */
const COMPLETE = 'vrc-complete';
const MAX_PROVERB = 200;
const FOR_GOOD = 'Every later record of your key will list it, and that cannot be undone';

const termsTag = (intersection: string): string => `vrc:${intersection}`;

/** What the next key record lists: those of the last one, and every relationship in the ledger, oldest first. */
export function commitments(view: View): string[] {
  const held = [...view.history.tagged(COMPLETE)].reverse().map(({ record }) => commitmentOf(record as Relationship));
  return [...new Set([...(headRecord(view)?.vrcs ?? []), ...held])];
}

function ownRecords({ history }: View, intersection: string): Relationship[] {
  return [...history.tagged(termsTag(intersection))].map(({ record }) => record as Relationship);
}

function checkUnrelated(view: View, intersection: string): void {
  const record = ownRecords(view, intersection).find(({ sigB }) => sigB);
  if (record) throw new Refusal('already_signed', 'This intersection has its record already.', { record });
}

function signing(view: View, action: string, met: Met | undefined, proverb: string): Terms & { met: Met } {
  if (!met) {
    throw new Refusal(
      'no_intersection',
      'No such intersection was finished with that counterpart. Start with psi_blind.',
    );
  }
  if (!isShortLine(proverb, MAX_PROVERB)) {
    throw new Refusal('too_large', `proverb must be one line of at most ${MAX_PROVERB} characters. Shorten it.`);
  }
  const { counterpart, intersection, pages } = met;
  checkUnrelated(view, intersection);
  const facts = { counterpart, 'pages in common': pages.length, intersection, proverb };
  return { ...termsWith(view, VRC, counterpart, { action: `${action}. ${FOR_GOOD}`, facts }), met };
}

export function offerRelationship(desk: Desk, written: string, proverb: string, exchange?: string): Relationship {
  const counterpart = counterpartFrom(written, desk);
  const found = meetingsWith(desk, counterpart).find((met) => (exchange ?? met.exchange) === met.exchange);
  const { met, ...terms } = signing(desk, 'Offer to sign a relationship with a counterpart', found, proverb);
  const parties: [string, string] = [desk.bearer.publicKeyHex, publicKeyFrom(counterpart) as string];
  const offer: RelationshipTerms = {
    kind: RELATIONSHIP,
    parties,
    intersection: met.intersection,
    proverb,
    issued: msToIso(desk.now),
  };
  return desk.sign({
    ...terms,
    tags: [termsTag(met.intersection)],
    text: relationshipText(offer),
    record: (signature) => ({ ...offer, sigA: signature.toString('hex') }),
  });
}

function countersign(desk: Desk, offer: Relationship): Relationship {
  const { parties, intersection, proverb, issued } = offer;
  checkFresh(desk, issued);
  const found = meetingsWith(desk, didOf(parties[0])).find((met) => met.intersection === intersection);
  const { met: _, ...terms } = signing(desk, 'Countersign a relationship that a counterpart offers', found, proverb);
  // If each has made an offer, countersigning both would leave two records. The smaller key's offer stands.
  const isOpen = ({ issued }: Relationship): boolean => desk.now - Number(isoToMs(issued)) < MESSAGE_LIFE_MS;
  if (parties[1] < parties[0] && ownRecords(desk, intersection).some(isOpen)) {
    throw new Refusal(
      'offers_crossed',
      'You have both made an offer, and yours stands. Have the counterpart countersign it.',
    );
  }
  return desk.sign({
    ...terms,
    tags: [termsTag(intersection), COMPLETE],
    text: relationshipText(offer),
    record: (signature) => ({ ...offer, sigB: signature.toString('hex') }),
  });
}

/** The owner consented to these very terms in offering them, so taking the record back needs no more. */
function accept(desk: Desk, record: Relationship): Relationship {
  const { parties, intersection, proverb } = record;
  checkUnrelated(desk, intersection);
  if (!ownRecords(desk, intersection).some((offer) => sameJson(offer, without(record, 'sigB')))) {
    throw new Refusal('no_intersection', 'This ledger holds no such offer. Make one with vrc_issue.');
  }
  const counterpart = didOf(parties[1]);
  const operation = {
    action: 'Keep a relationship that was countersigned',
    facts: { counterpart, intersection, proverb },
  };
  const terms = termsWith(desk, VRC, counterpart, operation, [counterpart]);
  return desk.sign({ ...terms, tags: [termsTag(intersection), COMPLETE], record: () => record });
}

/** Countersigns an offer to this bearer, or accepts the bearer's own offer once it is countersigned. */
export function completeRelationship(desk: Desk, value: unknown): Relationship {
  const fault = relationshipFault(value);
  if (fault)
    throw new Refusal('bad_message', `record does not verify. ${fault} Use the file as the counterpart sent it.`);
  const record = value as Relationship;
  const place = record.parties.indexOf(desk.bearer.publicKeyHex);
  if (place === 0 && record.sigB) return accept(desk, record);
  if (place === 1 && !record.sigB) return countersign(desk, record);
  if (place === 1) checkUnrelated(desk, record.intersection);
  throw new Refusal(
    'wrong_recipient',
    'record is not waiting for this Swordsman. Give it to the party whose turn it is.',
  );
}
