// The package's main export: the verifiers. They touch no file and cannot sign.
export { type CardVerdict, verifyCard } from './city/card.ts';
export { asCityKey, type CityKey, type Derivation, deriveKey, kappaOf } from './city/key.ts';
export { type KeyRecord, type KeyRecordOptions, type KeyRecordVerdict, verifyKeyRecord } from './city/record.ts';
export { type Calibrated, type CalibrateOptions, calibrateAnswers } from './decisions/calibrate.ts';
export { type PruneOptions, pruneState } from './decisions/prune.ts';
export { type DecisionRequest, type Fingerprint, fingerprintRequest } from './decisions/request.ts';
export { type ReceiptVerdict, verifyReceipt } from './delta/verify.ts';
export { type Document, documentFromBytes } from './document.ts';
export { CodedError, Refusal } from './errors.ts';
export type { EvidenceRecord } from './guard/evidence/record.ts';
export { type EvidenceVerdict, verifyEvidence, verifyEvidenceChain, verifyL1Receipt } from './guard/evidence/verify.ts';
export { type CheckpointVerdict, verifyCheckpoint } from './ledger/checkpoint.ts';
export {
  type ConsistencyProof,
  type ConsistencyVerdict,
  type InclusionOptions,
  type InclusionProof,
  type InclusionVerdict,
  verifyConsistency,
  verifyInclusion,
} from './ledger/proof.ts';
export { type RelationshipVerdict, verifyRelationship } from './trust/relationship.ts';
export { type AttestationOptions, type AttestationVerdict, verifyAttestation } from './trust/statement.ts';
export type { Verdict, VerifyOptions } from './verdict.ts';
export { type DocumentOptions, type DocumentVerdict, verifyDocument } from './verify.ts';
