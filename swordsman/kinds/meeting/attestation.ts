// An attestation: the Swordsman's signed word that one thing is true of its ledger and head key.

import * as z from 'zod';
import { digestOf } from '../../../shared/crypto.ts';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { stepsOf } from '../../../shared/formats/city/key.ts';
import {
  attestationFormat,
  audienceSchema,
  nonceSchema,
  type Predicate,
} from '../../../shared/formats/meeting/statement.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import { exportJson } from '../../exports.ts';
import { kind, type Transaction, type View } from '../../gate/kind.ts';
import { headRecord, signedHead } from '../key/head.ts';
import { CONSENT_NOTE, envelope, isUntrusted, meetingLane, meetingPolicy, PREDICATES } from './counterpart.ts';

interface AttestationRequest {
  predicate: Predicate;
  audience: string;
  nonce: string;
  ttlSeconds: number;
}

export const attestationKind = kind({
  name: 'attestation',
  format: attestationFormat,
  ...meetingLane,
  consent: {
    wording: ({ audience, predicate: { name, ...operands }, nonce, ttlSeconds }: AttestationRequest) => ({
      action: 'Attest one fact about your City Key',
      facts: { audience, predicate: name, ...operands, nonce, 'good for seconds': ttlSeconds },
    }),
    needed: ({ audience }, view) => isUntrusted({ counterpart: audience }, view),
  },
  tags: { challenge: (audience: string, nonce: string) => `attestation:${digestOf([audience, nonce])}` },
});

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

function attest(tx: Transaction, request: AttestationRequest): object {
  const { predicate, audience, nonce, ttlSeconds } = request;
  const { name } = predicate;
  if (!meetingPolicy.of(tx.policy).predicatesAllowed.includes(name)) {
    throw new Refusal(
      'predicate_not_allowed',
      `The policy does not allow ${name}. Only the owner can add it to predicatesAllowed.`,
    );
  }
  const tag = attestationKind.tags.challenge(audience, nonce);
  const earlier = tx.history.newest(tag);
  if (earlier) {
    throw new Refusal('replayed', 'This nonce was already answered for this audience.', {
      attestation: earlier.record,
    });
  }
  if (!holds(tx, predicate))
    throw new Refusal('predicate_false', `${name} is not true of the head key, so it is not attested.`);

  const expiresAt = msToIso(tx.now + ttlSeconds * 1000);
  const body = { ...envelope(tx, attestationFormat), audience, nonce, expiresAt, predicate };
  return tx.sign(attestationKind, { body, subject: request, tags: [tag] }).record;
}

const predicateInput = z.object({
  predicate: z.enum(PREDICATES),
  since: z.string().optional().describe('For evolved_since: an ISO time'),
  walks: z.int().min(1).optional().describe('For min_walks'),
  slug: z.string().min(1).max(256).optional().describe('For page_walked'),
  site: z.string().max(256).optional(),
  audience: audienceSchema.describe('Who asked: their did or origin'),
  nonce: nonceSchema.describe('Their challenge'),
  ttlSeconds: z.int().min(1).max(86_400).default(300),
});

function predicateFrom({ predicate: name, since, walks, slug, site }: z.output<typeof predicateInput>): Predicate {
  const from = isoToMs(since);
  if (name === 'evolved_since' && from !== undefined) return { name, since: msToIso(from) };
  if (name === 'min_walks' && walks !== undefined) return { name, walks };
  if (name === 'page_walked' && slug !== undefined) return { name, ...(site && { site }), slug };
  throw new CodedError(
    'bad_input',
    'evolved_since needs since (an ISO time), min_walks needs walks, and page_walked needs slug.',
  );
}

export const proofPredicate = tool({
  name: 'proof_predicate',
  description: `Attest one fact about the head key to one audience. It is the Swordsman's word, not a zero-knowledge proof. ${CONSENT_NOTE}`,
  input: predicateInput,
  annotations: APPENDS,
  signs: true,
  async run(input, { gate, settings }: SwordsmanContext) {
    const attestation = await gate.transact((tx) => attest(tx, { ...input, predicate: predicateFrom(input) }));
    return { attestation, path: exportJson(settings, 'attestation', attestation) };
  },
});
