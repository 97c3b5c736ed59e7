// A recovery file holds the only key that can sign the next entry of the key history. It is encrypted, and meant to be
// kept offline. It also holds the history, so that a backup from before the last rotation can be brought up to date.

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { CodedError } from '../../shared/errors.ts';
import {
  ANY_TIME,
  type CheckedHistory,
  commitmentTo,
  type HistorySigner,
  type KeyHistory,
  nextCommitment,
  openHistory,
} from '../../shared/formats/keys/history.ts';
import { checkNewFile, moveToNewName, writeAtomically } from '../../shared/host/disk.ts';
import { isInside } from '../../shared/host/files.ts';
import { asCaller } from '../../shared/host/sudo.ts';
import type { KeystoreFiles } from './keystore.ts';
import { decryptSeed, encryptSeed } from './passphrase.ts';
import { signingKey } from './signing-key.ts';

const RECOVERY_FORMAT = 'sovereign-suite.recovery/1';

const schema = z.object({ format: z.literal(RECOVERY_FORMAT), encryptedSeed: z.string(), keys: z.unknown() });

/** Checks that the file is new and outside the keystore. Call this before asking the owner for a passphrase. */
export function checkRecoveryPlace(file: string, { folder }: KeystoreFiles): void {
  asCaller(() => checkNewFile(file));
  if (!asCaller(() => isInside(fs.realpathSync(path.dirname(file)), [folder]))) return;
  throw new CodedError(
    'bad_usage',
    'A recovery file in the keystore would be stolen with it. Give --out another place.',
  );
}

/** A new recovery key. Its seed is kept only in encrypted form. */
export interface NextRecovery {
  commitment: string;
  /** Returns only once the file is on the disk. */
  save(history: KeyHistory): void;
}

export async function newRecovery(file: string, passphrase: string): Promise<NextRecovery> {
  const seedHex = randomBytes(32).toString('hex');
  const encryptedSeed = await encryptSeed(seedHex, passphrase);
  return {
    commitment: commitmentTo(signingKey(seedHex).publicKeyHex),
    save(keys) {
      const text = `${JSON.stringify({ format: RECOVERY_FORMAT, encryptedSeed, keys }, null, 2)}\n`;
      asCaller(() => writeAtomically(file, text, { install: moveToNewName }));
    },
  };
}

export interface RecoveryFile extends CheckedHistory {
  unlock(passphrase: string): Promise<HistorySigner>;
}

export function parseRecovery(value: unknown, file: string): RecoveryFile {
  const bad = (): CodedError =>
    new CodedError(
      'bad_recovery',
      `${file} is not a recovery file, or is damaged or not UTF-8. Give the one that "sovereign key recovery" or the last rotation wrote.`,
    );
  const { data } = schema.safeParse(value);
  const opened = openHistory(data?.keys, ANY_TIME);
  if (!data || opened.fault) throw bad();
  async function unlock(passphrase: string): Promise<HistorySigner> {
    const seedHex = await decryptSeed(data?.encryptedSeed as string, passphrase, file);
    const key = /^[0-9a-f]{64}$/.test(seedHex) ? signingKey(seedHex) : undefined;
    if (key && commitmentTo(key.publicKeyHex) === nextCommitment((opened as CheckedHistory).history)) return key;
    throw bad();
  }
  return { history: opened.history, keys: opened.keys, unlock };
}
