import fs from 'node:fs';
import { base64 } from '@scure/base';
import { firstKey } from '../../shared/formats/keys/keys.ts';
import { noteIn } from '../../shared/formats/ledger/checkpoint.ts';
import { rootOf } from '../../shared/formats/ledger/merkle.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { didOf } from '../../shared/signer.ts';
import type { Keystore } from '../gate/gate.ts';
import type { KeystoreFiles } from '../keystore/keystore.ts';
import { withLock } from '../keystore/lock.ts';
import { ownCheckpoint } from '../kinds/checkpoint.ts';
import { keyPolicy } from '../kinds/key/kind.ts';
import { type AuditOptions, auditLedger } from '../ledger/audit.ts';
import { openDerived } from '../ledger/derived.ts';
import { compareWithCheckpoint } from '../ledger/kept.ts';
import { forceFullRead, readTip } from '../ledger/tip.ts';

export interface LedgerVerdict {
  ok: boolean;
  code?: 'ledger_damaged' | 'unchained' | 'not_consistent';
  why?: string;
  /**
   * Set with `not_consistent`. It is false if a repair has already abandoned the history that the checkpoint covers.
   */
  signingStopped?: boolean;
  /** The number of the first entry that is bad or missing. */
  firstBad?: number;
  signer: string;
  /** The number of good entries, and their Merkle root. */
  entries: number;
  root: string;
  /** The size of the checkpoint that the ledger was compared with. */
  checkpointSize?: number;
  tornBytes: number;
  setAside: string[];
}

export function listSetAside({ setAside }: KeystoreFiles): string[] {
  return ifPresent(() => fs.readdirSync(setAside).sort()) ?? [];
}

/** Checks every entry, and that the ledger extends `checkpoint` if one is given. Signers carry on meanwhile. */
export async function verifyLedger(
  keystore: Keystore,
  checkpoint: unknown,
  onEntry: AuditOptions['onEntry'],
): Promise<LedgerVerdict> {
  const { files } = keystore;
  const { keys } = keystore.keys();
  const did = didOf(firstKey(keys));
  const kept = checkpoint === undefined ? undefined : ownCheckpoint(noteIn(checkpoint), keys);
  const derived = openDerived(files.derived, firstKey(keys));
  const audit = auditLedger(files.ledger, keys, { known: readTip(derived), rootsAt: kept && [kept.size], onEntry });
  const { chain, damage, tornBytes, unchained } = audit;
  const entries = chain.tree.size;
  const root = base64.encode(rootOf(chain.tree));
  const facts = { signer: did, entries, root, checkpointSize: kept?.size, tornBytes, setAside: listSetAside(files) };
  if (damage) {
    // Signers may not notice a byte that the disk corrupted, so make them reread the ledger. If that fails, still
    // report it.
    await withLock(files.folder, () => forceFullRead(derived)).catch(() => {});
    return { ok: false, code: 'ledger_damaged', why: damage.fault, firstBad: damage.seq, ...facts };
  }
  // Once a numbered entry follows the bare records, its root covers them, and this weaker check is not needed.
  if (unchained && !chain.numbered && keyPolicy.of(keystore.policy()).signOnlyChainedEvolutions) {
    const why = `Record ${unchained} does not follow the one before it. One was removed, unless the older policy allowed that.`;
    return { ok: false, code: 'unchained', why, firstBad: unchained, ...facts };
  }
  const mismatch = kept && compareWithCheckpoint(files.folder, kept, audit);
  return { ok: !mismatch, ...mismatch, ...facts };
}
