// The package's main export: the verifiers. They touch no file and cannot sign.

export { type Calibrated, type CalibrateOptions, calibrateAnswers } from './decisions/calibrate.ts';
export { type PruneOptions, pruneState } from './decisions/prune.ts';
export { type DecisionRequest, type Fingerprint, fingerprintRequest } from './decisions/request.ts';
export { CodedError, Refusal } from './errors.ts';
export { type CardVerdict, verifyCard } from './formats/city/card.ts';
export { asCityKey, type CityKey, type Derivation, deriveKey, kappaOf } from './formats/city/key.ts';
export {
  type KeyRecord,
  type KeyRecordOptions,
  type KeyRecordVerdict,
  verifyKeyRecord,
} from './formats/city/record.ts';
export { type ReceiptVerdict, verifyReceipt } from './formats/delta/verify.ts';
export { type Document, documentFromBytes } from './formats/document.ts';
export type { EvidenceRecord } from './formats/evidence/record.ts';
export {
  type EvidenceVerdict,
  verifyEvidence,
  verifyEvidenceChain,
  verifyL1Receipt,
} from './formats/evidence/verify.ts';
export { type CheckpointVerdict, verifyCheckpoint } from './formats/ledger/checkpoint.ts';
export {
  type ConsistencyProof,
  type ConsistencyVerdict,
  type InclusionOptions,
  type InclusionProof,
  type InclusionVerdict,
  verifyConsistency,
  verifyInclusion,
} from './formats/ledger/proof.ts';
export { type RelationshipVerdict, verifyRelationship } from './formats/meeting/relationship.ts';
export { type AttestationOptions, type AttestationVerdict, verifyAttestation } from './formats/meeting/statement.ts';
export type { Verdict, VerifyOptions } from './formats/verdict.ts';
export { type DocumentOptions, type DocumentVerdict, verifyDocument } from './formats/verify.ts';
