// Makes a recovery key, and rotates the signing key. Both make every check they can before asking for a passphrase.
import type { KeyHistory } from '../../shared/formats/keys/history.ts';
import type { Gate } from '../gate/gate.ts';
import { checkNoRecovery, checkRecoveryFits, historyOrEmpty, nameRecovery, rotation } from '../gate/key-changes.ts';
import { checkRecoveryPlace, newRecovery, parseRecovery } from '../keystore/recovery-file.ts';

type Ask = () => Promise<string>;

export interface RecoveryRequest {
  /** The new recovery file. */
  out: string;
  newPassphrase: Ask;
  /** Asked only if the seed is encrypted. */
  seedPassphrase: Ask;
}

export interface KeysChanged {
  history: KeyHistory;
  /** Why the ledger has no entry for the change yet. The change stands, and the next signing enters it. */
  unrecorded?: string | undefined;
}

export async function makeRecovery(gate: Gate, request: RecoveryRequest): Promise<KeysChanged> {
  checkNoRecovery(gate.keystore.keys().keyHistory);
  checkRecoveryPlace(request.out, gate.keystore.files);
  await gate.unlock(request.seedPassphrase);
  const unrecorded = await gate.changeKeys(async () =>
    nameRecovery(await newRecovery(request.out, await request.newPassphrase())),
  );
  return { history: historyOrEmpty(gate.keystore.keys()), unrecorded };
}

export interface RotationRequest extends RecoveryRequest {
  /** The recovery file's name and parsed content. */
  recovery: { file: string; value: unknown };
  passphrase: Ask;
  stolen: boolean;
}

export async function rotate(gate: Gate, request: RotationRequest): Promise<KeysChanged> {
  const { keystore } = gate;
  const recovery = parseRecovery(request.recovery.value, request.recovery.file);
  checkRecoveryFits(recovery, historyOrEmpty(keystore.keys()));
  checkRecoveryPlace(request.out, keystore.files);
  const unrecorded = await gate.changeKeys(async () => {
    const passphrase = keystore.identity().encrypted ? await request.seedPassphrase() : undefined;
    await gate.unlock(async () => passphrase as string);
    const recoveryKey = await recovery.unlock(await request.passphrase());
    const next = await newRecovery(request.out, await request.newPassphrase());
    return rotation({ recovery, recoveryKey, next, stolen: request.stolen, passphrase });
  });
  return { history: historyOrEmpty(keystore.keys()), unrecorded };
}
