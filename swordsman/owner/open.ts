// Opens the owner's keystore for one of their commands, and gets its passphrase.

import fs from 'node:fs';
import { CodedError } from '../../shared/errors.ts';
import { createLog } from '../../shared/host/log.ts';
import { askSecret } from '../../shared/host/secret-input.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { asCaller } from '../../shared/host/sudo.ts';
import { needsSudo, ownService } from '../../shared/host/system.ts';
import type { BaseContext } from '../../shared/mcp/call.ts';
import { bytesToText } from '../../shared/text.ts';
import { type Gate, type Keystore, openGate } from '../gate/gate.ts';
import { KINDS } from '../kinds/registry.ts';

export interface PassphraseFlag {
  passphraseFile?: string;
}

/** Reads the passphrase from a file if one was named, and otherwise asks. */
export function passphraseFrom(file: string | undefined, label = 'Passphrase', ask = askSecret): () => Promise<string> {
  return async () => {
    if (file === undefined || file === '-') return ask(label);
    const [passphrase] = bytesToText(asCaller(() => fs.readFileSync(file))).split(/\r?\n/);
    if (passphrase) return passphrase;
    throw new CodedError('no_secret', `The first line of ${file} is empty. Put the passphrase there.`);
  };
}

/** The settings and log of one of the owner's commands. */
export function ownHost(): BaseContext {
  const settings = readSettings();
  return { settings, log: createLog('swordsman', settings.logLevel) };
}

/** Opens the keystore directly. Under a system install this needs sudo, and only an `operation` works without it. */
export function ownGate(): Gate {
  const { settings, log } = ownHost();
  if (ownService(settings.home))
    throw needsSudo('Without it you can read your account, approve calls and make your policy stricter.');
  return openGate(settings.keystore, KINDS, log);
}

/** Throws if there is no identity, since that error helps more than one about a missing ledger or policy. */
export function existingKeystore({ keystore } = ownGate()): Keystore {
  keystore.identity();
  return keystore;
}

export async function unlockedGate({ passphraseFile }: PassphraseFlag, gate = ownGate()): Promise<Gate> {
  await gate.unlock(passphraseFrom(passphraseFile));
  return gate;
}
