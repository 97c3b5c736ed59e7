// The relationship record (`agentprivacy.vrc/1`): two parties' signatures over what they found in common.
import { digestOf, hexSignatureHolds, isDigest, isHex } from '../../crypto.ts';
import { canonical, isObject } from '../../json.ts';
import { didOf, pinnedKey } from '../../signer.ts';
import { isoToMs } from '../../time.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';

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

const MEMBERS = ['kind', 'parties', 'intersection', 'proverb', 'issued', 'sigA', 'sigB'];

export function relationshipText({ kind, parties, intersection, proverb, issued }: RelationshipTerms): string {
  return canonical({ kind, parties, intersection, proverb, issued });
}

/** What later key records list in `vrcs`. It covers both signatures, so only a holder of the record can tell it. */
export function commitmentOf(record: Relationship): string {
  return digestOf(record);
}

/** Why a value is neither a good offer nor a good record, or undefined if it is one of them. */
export function relationshipFault(value: unknown): string | undefined {
  if (!isObject(value) || value.kind !== RELATIONSHIP) return `It is not an ${RELATIONSHIP} record.`;
  if (Object.keys(value).some((name) => !MEMBERS.includes(name))) return 'It has a member that nobody signed.';
  const { parties, intersection, proverb, issued, sigA, sigB } = value;
  const [a, b] = Array.isArray(parties) && parties.length === 2 ? parties : [];
  if (!isHex(a, 32) || !isHex(b, 32) || a === b) return 'parties is not two different public keys.';
  if (!isDigest(intersection) || typeof proverb !== 'string' || isoToMs(issued) === undefined) {
    return 'Its intersection, proverb or issued is malformed.';
  }
  const text = relationshipText(value as RelationshipTerms);
  if (!hexSignatureHolds(a, text, sigA)) return "The first party's signature does not hold.";
  return sigB === undefined || hexSignatureHolds(b, text, sigB)
    ? undefined
    : "The second party's signature does not hold.";
}

export interface RelationshipVerdict extends Verdict {
  parties?: string[];
  proverb?: string;
  issued?: string;
  commitment?: string;
}

/** Both parties must have signed. A pinned signer may be either. */
export function verifyRelationship(value: unknown, options: VerifyOptions = {}): RelationshipVerdict {
  const pin = pinnedKey(options.signer);
  const fault = relationshipFault(value);
  if (fault) return verdict(fault, undefined, pin);
  const record = value as Relationship;
  const { parties, proverb, issued, sigB } = record;
  if (sigB === undefined) return verdict('It is only an offer: the second party has not signed.', parties[0], pin);
  const result = verdict(undefined, pin === parties[1] ? pin : parties[0], pin);
  return { ...result, parties: parties.map(didOf), proverb, issued, commitment: commitmentOf(record) };
}
