// Compares the ledger with a checkpoint that the owner kept elsewhere.
import { sha256Hex } from '../../shared/crypto.ts';
import { type Checkpoint, checkpointPayload } from '../../shared/formats/ledger/checkpoint.ts';
import { sameHash } from '../../shared/formats/ledger/merkle.ts';
import { endAlarm, KEPT_CHECKPOINT, raiseAlarm } from '../../shared/host/witness-files.ts';
import { canonical } from '../../shared/json.ts';
import type { Audit } from './audit.ts';

export interface Mismatch {
  code: 'not_consistent';
  why: string;
  /** False if a repair has already recorded that the checkpoint's history was abandoned. */
  signingStopped: boolean;
}

/**
 * `audit` must have noted the root at the checkpoint's size. A mismatch raises an alarm that stops signing. A match
 * ends only the alarm of that same checkpoint, because a forked ledger would match any checkpoint made from the fork.
 */
export function compareWithCheckpoint(keystore: string, kept: Checkpoint, audit: Audit): Mismatch | undefined {
  const { chain, roots, origin, earlierOrigins } = audit;
  const source = `${KEPT_CHECKPOINT}-${sha256Hex(canonical(checkpointPayload(kept))).slice(0, 16)}`;
  const rootThen = roots.get(kept.size);
  if (rootThen && sameHash(rootThen, kept.root)) {
    endAlarm(keystore, source);
    return undefined;
  }
  if (earlierOrigins.includes(kept.origin)) {
    const why = 'The ledger does not extend that checkpoint, whose history a repair gave up.';
    return { code: 'not_consistent', why, signingStopped: false };
  }
  const why = rootThen
    ? `The ledger's first ${kept.size} entries are not those of the checkpoint.`
    : `The ledger ends at entry ${chain.tree.size}, before the checkpoint's ${kept.size}: it was cut or restored.`;
  // The alarm names this ledger's origin. The checkpoint's origin may come from a repair that this copy does not have.
  raiseAlarm(keystore, { source, code: rootThen ? 'fork' : 'rollback', why, origin });
  return { code: 'not_consistent', why, signingStopped: true };
}
