// Checkpoints and proofs for others. Each proof is verified before it leaves.

import { base64 } from '@scure/base';
import * as z from 'zod';
import { readDocument } from '../../shared/arguments/document.ts';
import { CodedError, Refusal } from '../../shared/errors.ts';
import { isGuessableLine } from '../../shared/formats/evidence/guessable.ts';
import { ANY_TIME, type KeyHistory } from '../../shared/formats/keys/history.ts';
import { type Keys, placeOf, soleKey } from '../../shared/formats/keys/keys.ts';
import { type Checkpoint, noteIn, openCheckpoint, verifierKey } from '../../shared/formats/ledger/checkpoint.ts';
import { consistencyPath, type Hash, inclusionPath } from '../../shared/formats/ledger/merkle.ts';
import {
  CONSISTENCY_PROOF,
  type ConsistencyProof,
  INCLUSION_PROOF,
  type InclusionProof,
} from '../../shared/formats/ledger/proof.ts';
import { verifyConsistency, verifyInclusion } from '../../shared/formats/verifiers.ts';
import { APPENDS, tool, verbatim } from '../../shared/mcp/tool.ts';
import { countedEntries } from '../../shared/text.ts';
import type { SwordsmanContext } from '../context.ts';
import { exportJson, fitsReply } from '../exports.ts';
import { originIn } from '../gate/gate.ts';
import { carriedKeys, resultKeys } from '../gate/key-changes.ts';
import type { Transaction } from '../gate/kind.ts';
import { Damage } from '../ledger/chain.ts';

export interface SignedCheckpoint {
  checkpoint: string;
  size: number;
  root: string;
  verifierKey: string;
  /** Present once the signer has changed keys. */
  keyHistory?: KeyHistory;
}

const encoded = (path: Hash[]): string[] => path.map((hash) => base64.encode(hash));

export function signCheckpoint(tx: Transaction): SignedCheckpoint {
  return {
    checkpoint: tx.checkpoint(),
    size: tx.history.size(),
    root: base64.encode(tx.history.root()),
    verifierKey: verifierKey(originIn(tx), tx.identity.publicKeyHex),
    ...resultKeys(tx),
  };
}

/** A checkpoint that one of these keys signed. */
export function ownCheckpoint(note: unknown, keys: Keys): Checkpoint {
  const opened = openCheckpoint(note, (first) => (placeOf(keys, first) < 0 ? soleKey(first) : keys));
  if (opened.checkpoint && placeOf(keys, opened.publicKeyHex) >= 0) return opened.checkpoint;
  const fault = opened.fault ?? "The checkpoint is another key's.";
  throw new CodedError('bad_checkpoint', `${fault} Give one that this Swordsman printed, unchanged.`);
}

/** Against a new checkpoint, or else the earlier one that is given. */
export function proveEntry(tx: Transaction, seq: number, earlier?: { note: string; size: number }): InclusionProof {
  const { history, checkpoint } = tx;
  const size = earlier?.size ?? history.size();
  if (seq < 1 || seq > size) {
    const has = countedEntries(size);
    throw new CodedError('no_such_entry', `There is no entry ${seq}: the ledger has ${has}, numbered from 1.`);
  }
  if (isGuessableLine(history.line(seq))) {
    throw new Refusal(
      'entry_private',
      `Entry ${seq} is a call that an earlier release recorded with an unsalted hash, from which a password could be ` +
        'guessed. The owner can prove the call with "sovereign report --session".',
    );
  }
  const hashes = encoded(inclusionPath(seq - 1, size, history.rangeHash));
  const proof = {
    kind: INCLUSION_PROOF,
    checkpoint: earlier?.note ?? checkpoint(),
    seq,
    entry: history.line(seq),
    hashes,
    ...carriedKeys(tx),
  } as const;
  if (!verifyInclusion(proof, { now: ANY_TIME }).ok)
    throw new Damage(seq, `Entry ${seq}, or one near it, was changed.`);
  return proof;
}

export function proveSince(tx: Transaction, note: unknown): ConsistencyProof {
  const { history, keys, checkpoint } = tx;
  const old = ownCheckpoint(note, keys);
  const path = old.size <= history.size() ? consistencyPath(old.size, history.size(), history.rangeHash) : [];
  const proof = {
    kind: CONSISTENCY_PROOF,
    since: String(note),
    checkpoint: checkpoint(),
    hashes: encoded(path),
    ...carriedKeys(tx),
  } as const;
  if (verifyConsistency(proof, { now: ANY_TIME }).ok) return proof;
  throw new CodedError(
    'not_consistent',
    'The ledger does not extend that checkpoint: it was cut, restored from a backup or repaired. ' +
      'The owner should run "sovereign verify --checkpoint FILE".',
  );
}

export const ledgerCheckpoint = tool({
  name: 'ledger_checkpoint',
  description:
    'A signed checkpoint of the ledger. With seq, also a proof that this one entry is in it; with since, a proof that ' +
    "it extends an earlier checkpoint. The Mage's record_verify checks them.",
  input: z.strictObject({
    seq: z.int().optional().describe("An entry's number: the ledgerLength that its signing returned"),
    since: verbatim(['string', 'object'], 'An earlier checkpoint: its text or a file path').optional(),
  }),
  annotations: { ...APPENDS, idempotentHint: true },
  async run({ seq, since }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    if (seq !== undefined && since !== undefined) throw new CodedError('bad_input', 'Give seq or since, not both.');
    const note = since === undefined ? undefined : noteIn(readDocument(since, 'since', settings).value);
    const { proof, ...checkpoint } = await gate.transact((tx) => {
      const inclusion = seq === undefined ? undefined : proveEntry(tx, seq);
      return { ...signCheckpoint(tx), proof: since === undefined ? inclusion : proveSince(tx, note) };
    });
    // A proof carries the key history itself.
    const rest = { ...checkpoint, ...(proof && { keyHistory: undefined }) };
    if (!proof || fitsReply(proof)) return { ...rest, proof };
    return { ...rest, proofPath: exportJson(settings, 'proof', proof) };
  },
});
