// The relationship record (`agentprivacy.vrc/1`): two parties' signatures over what they found in common.
import { hex } from '@scure/base';
import * as z from 'zod';
import { digestOf, hexSignatureHolds } from '../../crypto.ts';
import { canonical, without } from '../../json.ts';
import { didOf } from '../../signer.ts';
import { type Fault, type Format, fault, hasKind, type Signable } from '../format.ts';
import { digestField, hexField, shapeFault, shapeOf, timeField } from '../shape.ts';

export const RELATIONSHIP = 'agentprivacy.vrc/1';

export type RelationshipTerms = {
  kind: typeof RELATIONSHIP;
  parties: [string, string];
  intersection: string;
  proverb: string;
  issued: string;
};

/** An offer has only `sigA`. */
export type Relationship = RelationshipTerms & { sigA: string; sigB?: string };

const SHAPE = shapeOf({
  kind: z.literal(RELATIONSHIP),
  parties: z.tuple([hexField(32), hexField(32)]).refine(([a, b]) => a !== b),
  intersection: digestField,
  proverb: z.string(),
  issued: timeField,
  sigA: hexField(64),
  sigB: hexField(64).optional(),
});

function relationshipText({ kind, parties, intersection, proverb, issued }: RelationshipTerms): string {
  return canonical({ kind, parties, intersection, proverb, issued });
}

/**
 * The hash that later key records list in `vrcs`. It covers both signatures, so only a holder of the record can compute
 * it.
 */
export function commitmentOf(record: Relationship): string {
  return digestOf(record);
}

function faultIn(value: unknown): Fault | undefined {
  if (!hasKind(value, RELATIONSHIP)) return fault('wrong_kind', `It is not an ${RELATIONSHIP} record.`);
  const malformed = shapeFault(value, SHAPE);
  if (malformed) return malformed;
  const { parties, sigA, sigB } = value as Relationship;
  const text = relationshipText(value as Relationship);
  if (!hexSignatureHolds(parties[0], text, sigA)) {
    return fault('bad_signature', "The first party's signature does not hold.");
  }
  if (sigB === undefined || hexSignatureHolds(parties[1], text, sigB)) return undefined;
  return fault('bad_signature', "The second party's signature does not hold.");
}

/** Why a value is neither a good offer nor a good record, or undefined if it is one of them. */
export const relationshipFault = (value: unknown): string | undefined => faultIn(value)?.why;

export interface RelationshipFacts {
  parties?: string[];
  proverb?: string;
  issued?: string;
  commitment?: string;
}

export const relationshipFormat: Format<RelationshipFacts, object, 'relationship'> &
  Signable<RelationshipTerms | Relationship, Relationship> = {
  kind: 'relationship',
  fits: ({ value }) => hasKind(value, RELATIONSHIP),
  check({ value }) {
    const unsound = faultIn(value);
    if (unsound) return { fault: unsound, facts: {} };
    const record = value as Relationship;
    const { parties, proverb, issued, sigB } = record;
    if (sigB === undefined) {
      const why = 'It is only an offer: the second party has not signed.';
      return { fault: fault('incomplete', why), signers: [parties[0]], facts: {} };
    }
    const facts = { parties: parties.map(didOf), proverb, issued, commitment: commitmentOf(record) };
    return { signers: parties, facts, payload: without(record, 'sigA', 'sigB'), record };
  },
  signedText: relationshipText,
  withSignature: (body, signature) =>
    'sigA' in body ? { ...body, sigB: hex.encode(signature) } : { ...body, sigA: hex.encode(signature) },
  shows: 'Both parties signed these terms.',
  doesNotShow: 'It does not show what they share, or that they are two people.',
  discloses: 'the counterpart, the proverb, and a hash of the pages in common',
  summary: ({ sigA, sigB, proverb }) => `${sigA && !sigB ? 'offered' : 'complete'}, ${JSON.stringify(proverb)}`,
};
