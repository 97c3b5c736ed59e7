import fs from 'node:fs';
import { base64 } from '@scure/base';
import { sha256Hex } from '../../shared/crypto.ts';
import { firstKey } from '../../shared/formats/keys/keys.ts';
import { type Checkpoint, checkpointPayload, noteIn } from '../../shared/formats/ledger/checkpoint.ts';
import { type Hash, rootOf, sameHash } from '../../shared/formats/ledger/merkle.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { type Alarm, endAlarm, KEPT_CHECKPOINT, raiseAlarm } from '../../shared/host/witness-files.ts';
import { canonical } from '../../shared/json.ts';
import { didOf } from '../../shared/signer.ts';
import type { Keystore } from '../gate/gate.ts';
import type { KeystoreFiles } from '../keystore/keystore.ts';
import { withLock } from '../keystore/lock.ts';
import { ownCheckpoint } from '../kinds/checkpoint.ts';
import { keyPolicy } from '../kinds/key/kind.ts';
import { type AuditOptions, auditLedger } from '../ledger/audit.ts';
import { openDerived } from '../ledger/derived.ts';
import { distrustShortcuts, readTip } from '../ledger/tip.ts';

export interface LedgerVerdict {
  ok: boolean;
  code?: 'ledger_damaged' | 'unchained' | 'not_consistent';
  why?: string;
  /** The number of the first entry that is bad or missing. */
  firstBad?: number;
  signer: string;
  /** The good entries, and their root. */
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

function checkpointFault({ size, root }: Checkpoint, rootThen: Hash | undefined, entries: number): string | undefined {
  if (!rootThen) return `The ledger ends at entry ${entries}, before the checkpoint's ${size}: it was cut or restored.`;
  return sameHash(rootThen, root) ? undefined : `The ledger's first ${size} entries are not those of the checkpoint.`;
}

/** A mismatch stops signing. Only a match with that same checkpoint ends it, since a fork matches all of its own. */
function noteComparison(keystore: string, kept: Checkpoint, why: string | undefined, code: Alarm['code']): void {
  const source = `${KEPT_CHECKPOINT}-${sha256Hex(canonical(checkpointPayload(kept))).slice(0, 16)}`;
  if (why) raiseAlarm(keystore, { source, code, why, origin: kept.origin });
  else endAlarm(keystore, source);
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
  const options = { known: readTip(derived), rootAt: kept?.size, onEntry };
  const { chain, damage, tornBytes, rootThen, unchained } = auditLedger(files.ledger, keys, options);
  const entries = chain.tree.size;
  const root = base64.encode(rootOf(chain.tree));
  const facts = { signer: did, entries, root, checkpointSize: kept?.size, tornBytes, setAside: listSetAside(files) };
  if (damage) {
    // A disk can spoil a byte without a trace that signers would notice. The verdict stands even if they cannot be told.
    await withLock(files.folder, () => distrustShortcuts(derived)).catch(() => {});
    return { ok: false, code: 'ledger_damaged', why: damage.fault, firstBad: damage.seq, ...facts };
  }
  // Once an entry of ours covers the bare records, its root is the better check.
  if (unchained && !chain.numbered && keyPolicy.of(keystore.policy()).signOnlyChainedEvolutions) {
    const why = `Record ${unchained} does not follow the one before it. One was removed, unless the older policy allowed that.`;
    return { ok: false, code: 'unchained', why, firstBad: unchained, ...facts };
  }
  const why = kept && checkpointFault(kept, rootThen, entries);
  if (kept) noteComparison(files.folder, kept, why, rootThen ? 'fork' : 'rollback');
  return why ? { ok: false, code: 'not_consistent', why, ...facts } : { ok: true, ...facts };
}
