// The rules of an attestation: the Swordsman's signed word that one thing is true of its ledger and head key.

import { digestOf } from '../../../shared/crypto.ts';
import { Refusal } from '../../../shared/errors.ts';
import { stepsOf } from '../../../shared/formats/city/key.ts';
import { ATTESTATION, type Predicate, type Statement } from '../../../shared/formats/meeting/statement.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { Desk, View } from '../../gate/gate.ts';
import { headRecord } from '../key/head.ts';
import { signedHead } from '../key/sign.ts';
import { stating, termsWith } from './terms.ts';

export interface AttestationRequest {
  predicate: Predicate;
  audience: string;
  nonce: string;
  ttlSeconds: number;
}

function holds(view: View, predicate: Predicate): boolean {
  const record = headRecord(view);
  if (!record) return false;
  switch (predicate.name) {
    case 'evolved_since':
      return Number(isoToMs(record.at)) >= Number(isoToMs(predicate.since));
    case 'min_walks':
      return record.walks >= predicate.walks;
    case 'page_walked':
      return stepsOf(signedHead(view))
        .flat()
        .some(({ site, slug, unbaked }) => !unbaked && slug === predicate.slug && (predicate.site ?? site) === site);
  }
}

export function attest(
  desk: Desk,
  { predicate, audience, nonce, ttlSeconds }: AttestationRequest,
): Statement<typeof ATTESTATION> {
  const { name, ...operands } = predicate;
  if (!desk.policy.predicatesAllowed.includes(name)) {
    throw new Refusal(
      'predicate_not_allowed',
      `The policy does not allow ${name}. Only the owner can add it to predicatesAllowed.`,
    );
  }
  const tag = `attestation:${digestOf([audience, nonce])}`;
  const earlier = desk.history.newest(tag);
  if (earlier) {
    throw new Refusal('replayed', 'This nonce was already answered for this audience.', {
      attestation: earlier.record,
    });
  }
  if (!holds(desk, predicate))
    throw new Refusal('predicate_false', `${name} is not true of the head key, so it is not attested.`);

  const facts = { audience, predicate: name, ...operands, nonce, 'good for seconds': ttlSeconds };
  const terms = termsWith(desk, 'attestation', audience, { action: 'Attest one fact about your City Key', facts });
  const expiresAt = msToIso(desk.now + ttlSeconds * 1000);
  return desk.sign({ ...terms, tags: [tag], ...stating(desk, ATTESTATION, { audience, nonce, expiresAt, predicate }) });
}
