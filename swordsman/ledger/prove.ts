// Checkpoints and proofs for others. Each proof is verified before it leaves.
import { base64 } from '@scure/base';
import { CodedError } from '../../shared/errors.ts';
import { type Checkpoint, openCheckpoint, verifierKey } from '../../shared/formats/ledger/checkpoint.ts';
import { consistencyPath, type Hash, inclusionPath } from '../../shared/formats/ledger/merkle.ts';
import {
  CONSISTENCY_PROOF,
  type ConsistencyProof,
  INCLUSION_PROOF,
  type InclusionProof,
  verifyConsistency,
  verifyInclusion,
} from '../../shared/formats/ledger/proof.ts';
import { counted } from '../../shared/text.ts';
import { type Desk, originIn } from '../gate/gate.ts';
import { Damage } from './chain.ts';

export interface SignedCheckpoint {
  checkpoint: string;
  size: number;
  root: string;
  verifierKey: string;
}

const encoded = (path: Hash[]): string[] => path.map((hash) => base64.encode(hash));

export function signCheckpoint(desk: Desk): SignedCheckpoint {
  return {
    checkpoint: desk.checkpoint(),
    size: desk.history.size(),
    root: base64.encode(desk.history.root()),
    verifierKey: verifierKey(originIn(desk), desk.bearer.publicKeyHex),
  };
}

/** A checkpoint that this key signed. */
export function ownCheckpoint(note: unknown, publicKeyHex: string): Checkpoint {
  const opened = openCheckpoint(note);
  if (opened.checkpoint && opened.publicKeyHex === publicKeyHex) return opened.checkpoint;
  const fault = opened.fault ?? "The checkpoint is another key's.";
  throw new CodedError('bad_checkpoint', `${fault} Give one that this Swordsman printed, unchanged.`);
}

export function proveEntry({ history, checkpoint }: Desk, seq: number): InclusionProof {
  const size = history.size();
  if (seq < 1 || seq > size) {
    const has = counted(size, 'entry', 'entries');
    throw new CodedError('no_such_entry', `There is no entry ${seq}: the ledger has ${has}, numbered from 1.`);
  }
  const hashes = encoded(inclusionPath(seq - 1, size, history.rangeHash));
  const proof = { kind: INCLUSION_PROOF, checkpoint: checkpoint(), seq, entry: history.line(seq), hashes } as const;
  if (!verifyInclusion(proof).ok) throw new Damage(seq, `Entry ${seq}, or one near it, was changed.`);
  return proof;
}

export function proveSince({ history, bearer, checkpoint }: Desk, note: unknown): ConsistencyProof {
  const old = ownCheckpoint(note, bearer.publicKeyHex);
  const path = old.size <= history.size() ? consistencyPath(old.size, history.size(), history.rangeHash) : [];
  const proof = {
    kind: CONSISTENCY_PROOF,
    since: String(note),
    checkpoint: checkpoint(),
    hashes: encoded(path),
  } as const;
  if (verifyConsistency(proof).ok) return proof;
  throw new CodedError(
    'not_consistent',
    'The ledger does not extend that checkpoint: it was cut, restored from a backup or repaired. ' +
      'The owner should run "swordsman verify --checkpoint FILE".',
  );
}
