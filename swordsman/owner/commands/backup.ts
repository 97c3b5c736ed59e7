// The commands that write and restore a backup. They make every check that they can before asking for a passphrase.

import fs from 'node:fs';
import type { Keys } from '../../../shared/formats/keys/keys.ts';
import { checkNewFile } from '../../../shared/host/disk.ts';
import { askNewSecret } from '../../../shared/host/secret-input.ts';
import { absolutePath } from '../../../shared/host/settings.ts';
import { asCaller } from '../../../shared/host/sudo.ts';
import { readWitnesses } from '../../../shared/host/witness-files.ts';
import { historyOrEmpty } from '../../gate/key-changes.ts';
import { exportKeystore, restoreKeystore } from '../../keystore/backup.ts';
import { checkVacant } from '../../keystore/init.ts';
import { ownCheckpoint } from '../../kinds/checkpoint.ts';
import type { Mismatch } from '../../ledger/kept.ts';
import { rebuildPublicStore } from '../actions.ts';
import { ownGate, ownHost, type PassphraseFlag, passphraseFrom } from '../open.ts';
import { checkpointIn, progressOfChecks } from './ledger.ts';

interface Contents {
  did: string;
  ledgerLength: number;
  /** Whether the seed has a passphrase of its own. */
  encrypted: boolean | undefined;
}

export async function exportBackup(
  out: string,
  { passphraseFile }: PassphraseFlag,
  progress: (line: string) => void,
): Promise<Contents & { file: string }> {
  const [gate, file] = [ownGate(), absolutePath(out)];
  const [{ did }, { encrypted }] = [historyOrEmpty(gate.keystore.keys()), gate.keystore.identity()];
  asCaller(() => checkNewFile(file));
  const passphrase = await passphraseFrom(passphraseFile, 'Passphrase for the backup', askNewSecret)();
  const ledgerLength = await exportKeystore(gate, file, passphrase, progressOfChecks('Writing the backup', progress));
  return { file, did, ledgerLength, encrypted };
}

export interface Restored extends Contents, Partial<Mismatch> {
  /** False if the copy does not extend the checkpoint that was given. */
  ok: boolean;
  keystore: string;
  /** Why the public store could not be rebuilt, if so. */
  storeFault: string | undefined;
  /** What is known of whether this copy is the latest. */
  freshness: 'behind' | 'awaits-witnesses' | 'unknown' | 'checked';
}

function freshnessOf(keystore: string, hadCheckpoint: boolean, mismatch: Mismatch | undefined): Restored['freshness'] {
  if (mismatch?.signingStopped) return 'behind';
  if (readWitnesses(keystore).length > 0) return 'awaits-witnesses';
  return hadCheckpoint && !mismatch ? 'checked' : 'unknown';
}

export async function restoreBackup(
  from: string,
  options: PassphraseFlag & { checkpoint?: string },
  progress: (line: string) => void,
): Promise<Restored> {
  const [{ keystore }, file] = [ownGate(), absolutePath(from)];
  checkVacant(keystore.files);
  fs.accessSync(file, fs.constants.R_OK);
  const kept = await checkpointIn(options.checkpoint);
  const passphrase = await passphraseFrom(options.passphraseFile, 'Passphrase of the backup')();
  const checkpoint = kept === undefined ? undefined : (keys: Keys) => ownCheckpoint(kept, keys);
  const onEntry = progressOfChecks('Reading the backup', progress);
  const { entries, mismatch } = await restoreKeystore(keystore.files, file, passphrase, { checkpoint, onEntry });
  const storeFault = await rebuildPublicStore(ownGate(), ownHost());
  const { code, why, signingStopped } = mismatch ?? {};
  return {
    ok: !mismatch,
    code,
    why,
    signingStopped,
    keystore: keystore.files.folder,
    did: historyOrEmpty(keystore.keys()).did,
    ledgerLength: entries,
    encrypted: keystore.identity().encrypted,
    storeFault,
    freshness: freshnessOf(keystore.files.folder, kept !== undefined, mismatch),
  };
}
