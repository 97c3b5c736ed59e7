// The commands that name a recovery key, replace the signing key, and list the keys.
import * as z from 'zod';
import { CodedError } from '../../../shared/errors.ts';
import { readInputDocument } from '../../../shared/host/input.ts';
import { askNewSecret } from '../../../shared/host/secret-input.ts';
import { absolutePath } from '../../../shared/host/settings.ts';
import { historyOrEmpty } from '../../gate/key-changes.ts';
import { rebuildPublicStore, takeCheckpoint } from '../actions.ts';
import { ownGate, ownHost, type PassphraseFlag, passphraseFrom } from '../open.ts';
import { operation } from '../operation.ts';
import { type KeysChanged, makeRecovery, type RecoveryRequest, rotate } from '../rotation.ts';

export interface RecoveryOptions extends PassphraseFlag {
  /** The new recovery file. */
  out: string;
  seedPassphraseFile?: string;
}

function requestFrom({ out, passphraseFile, seedPassphraseFile }: RecoveryOptions): RecoveryRequest {
  if (!out) throw new CodedError('bad_usage', '--out must not be empty. Name the new recovery file.');
  return {
    out: absolutePath(out),
    newPassphrase: passphraseFrom(passphraseFile, 'Passphrase for the new recovery file', askNewSecret),
    seedPassphrase: passphraseFrom(seedPassphraseFile ?? passphraseFile, 'Passphrase of the seed'),
  };
}

export interface RecoveryMade extends Pick<KeysChanged, 'unrecorded'> {
  did: string;
  file: string;
}

export async function makeOwnRecovery(options: RecoveryOptions): Promise<RecoveryMade> {
  const request = requestFrom(options);
  const { history, unrecorded } = await makeRecovery(ownGate(), request);
  return { did: history.did, file: request.out, unrecorded };
}

export interface RotateOptions extends RecoveryOptions {
  /** The present recovery file. */
  recovery: string;
  stolen?: boolean;
}

export interface Rotated extends RecoveryMade {
  /** The new key's did. */
  key: string;
  /** The ledger's length when the old key ended. */
  endedAt: number;
  stolen: boolean;
  /** The new key in the format that witnesses need. */
  verifierKey: string | undefined;
  encrypted: boolean | undefined;
}

export async function rotateOwnKey(options: RotateOptions): Promise<Rotated> {
  const [gate, request, stolen] = [ownGate(), requestFrom(options), options.stolen ?? false];
  const { history, unrecorded } = await rotate(gate, {
    ...request,
    recovery: { file: options.recovery, value: (await readInputDocument(options.recovery)).value },
    passphrase: passphraseFrom(options.passphraseFile, 'Passphrase of the recovery file'),
    stolen,
  });
  // Update the public store, because verifiers on this machine learn of the new key from it.
  await rebuildPublicStore(gate, ownHost());
  const { did: key, encrypted } = gate.keystore.identity();
  const endedAt = gate.keystore.keys().keys.at(-2)?.end?.size as number;
  const verifierKey = unrecorded ? undefined : (await takeCheckpoint(gate)).verifierKey;
  return { did: history.did, key, endedAt, stolen, file: request.out, verifierKey, encrypted, unrecorded };
}

export const listOwnKeys = operation('keys', z.object({}), (_, { gate }) => {
  const known = gate.keystore.keys();
  const keys = known.keys.map(({ publicKeyHex, end, stolen }) => ({ publicKeyHex, endedAt: end?.size, stolen }));
  return { history: historyOrEmpty(known), keys, hasRecovery: Boolean(known.keyHistory) };
});
