// A verifier for each format, for callers that have already parsed a document and know its kind.
import { type CardFacts, cardFormat } from './city/card.ts';
import { type KeyRecordFacts, type KeyRecordOptions, keyRecordFormat } from './city/record.ts';
import { type ReceiptFacts, receiptFormatOf } from './delta/receipts.ts';
import { type CallFacts, evidenceFormat } from './evidence/ccs.ts';
import { type ChainFacts, evidenceChainFormat } from './evidence/chain.ts';
import { l1Format } from './evidence/l1.ts';
import type { Format } from './format.ts';
import { type CheckpointFacts, checkpointFormat } from './ledger/checkpoint.ts';
import {
  type ConsistencyFacts,
  consistencyFormat,
  type InclusionFacts,
  type InclusionOptions,
  inclusionFormat,
} from './ledger/proof.ts';
import { type ReportFacts, type ReportOptions, reportFormat } from './ledger/report.ts';
import { type RelationshipFacts, relationshipFormat } from './meeting/relationship.ts';
import { type AttestationFacts, type AttestationOptions, attestationFormat } from './meeting/statement.ts';
import type { VerifyOptions } from './trust.ts';
import type { Verdict } from './verdict.ts';
import { verifyAs } from './verify.ts';

export type KeyRecordVerdict = Verdict & KeyRecordFacts;
export type CardVerdict = Verdict & CardFacts;
export type CheckpointVerdict = Verdict & CheckpointFacts;
export type InclusionVerdict = Verdict & InclusionFacts;
export type ConsistencyVerdict = Verdict & ConsistencyFacts;
export type ReportVerdict = Verdict & ReportFacts;
export type ReceiptVerdict = Verdict & ReceiptFacts;
export type EvidenceVerdict = Verdict & CallFacts & ChainFacts;
export type RelationshipVerdict = Verdict & RelationshipFacts;
export type AttestationVerdict = Verdict & AttestationFacts;

type Verifier<Result, Options = VerifyOptions> = (value: unknown, options?: Options) => Result;

function verifierOf<Facts extends object, Options extends VerifyOptions>(
  format: Format<Facts, Options>,
): Verifier<Verdict & Facts, Options> {
  return (value, options = {} as Options) => verifyAs(format, { value }, options);
}

/** Checks a record's signature, its signer, and any key that it is said to sign. */
export const verifyKeyRecord: Verifier<KeyRecordVerdict, KeyRecordOptions> = verifierOf(keyRecordFormat);
export const verifyCard: Verifier<CardVerdict> = verifierOf(cardFormat);
export const verifyCheckpoint: Verifier<CheckpointVerdict> = verifierOf(checkpointFormat);
export const verifyInclusion: Verifier<InclusionVerdict, InclusionOptions> = verifierOf(inclusionFormat);
export const verifyConsistency: Verifier<ConsistencyVerdict> = verifierOf(consistencyFormat);
export const verifyReport: Verifier<ReportVerdict, ReportOptions> = verifierOf(reportFormat);
export const verifyEvidence: Verifier<EvidenceVerdict> = verifierOf(evidenceFormat);
export const verifyL1Receipt: Verifier<EvidenceVerdict> = verifierOf(l1Format);
export const verifyEvidenceChain: Verifier<EvidenceVerdict> = verifierOf(evidenceChainFormat);
/** Both parties must have signed. A pinned signer may be either. */
export const verifyRelationship: Verifier<RelationshipVerdict> = verifierOf(relationshipFormat);
export const verifyAttestation: Verifier<AttestationVerdict, AttestationOptions> = verifierOf(attestationFormat);

/** Checks a receipt of any of the four kinds, or a saved tool result that holds one. */
export const verifyReceipt: Verifier<ReceiptVerdict> = (value, options = {}) =>
  verifyAs(receiptFormatOf(value), { value }, options);
