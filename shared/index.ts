// The package's main export: the verifiers. They touch no file and cannot sign.

export { type Calibrated, type CalibrateOptions, calibrateAnswers } from './decisions/calibrate.ts';
export { type PruneOptions, pruneState } from './decisions/prune.ts';
export { type DecisionRequest, type Fingerprint, fingerprintRequest } from './decisions/request.ts';
export { CodedError, Refusal } from './errors.ts';
export { asCityKey, type CityKey, type Derivation, deriveKey, kappaOf } from './formats/city/key.ts';
export type { KeyRecord, KeyRecordOptions } from './formats/city/record.ts';
export { type Document, documentFromBytes } from './formats/document.ts';
export type { EvidenceRecord } from './formats/evidence/record.ts';
export type { FailureCode } from './formats/format.ts';
export type { KeyHistory } from './formats/keys/history.ts';
export type { ConsistencyProof, InclusionOptions, InclusionProof } from './formats/ledger/proof.ts';
export { parseWitnessPolicy, type Witnessed, type WitnessPolicy } from './formats/ledger/witness-policy.ts';
export type { AttestationOptions } from './formats/meeting/statement.ts';
export type { Trust, TrustedSigner, VerifyOptions } from './formats/trust.ts';
export { parseTrustFile } from './formats/trust-file.ts';
export type { Standing, Verdict } from './formats/verdict.ts';
export {
  type AttestationVerdict,
  type CardVerdict,
  type CheckpointVerdict,
  type ConsistencyVerdict,
  type EvidenceVerdict,
  type InclusionVerdict,
  type KeyRecordVerdict,
  type ReceiptVerdict,
  type RelationshipVerdict,
  verifyAttestation,
  verifyCard,
  verifyCheckpoint,
  verifyConsistency,
  verifyEvidence,
  verifyEvidenceChain,
  verifyInclusion,
  verifyKeyRecord,
  verifyL1Receipt,
  verifyReceipt,
  verifyRelationship,
} from './formats/verifiers.ts';
export { type DocumentOptions, type DocumentVerdict, type VerdictByKind, verifyDocument } from './formats/verify.ts';
