// What the owner's commands share.

import fs from 'node:fs';
import { CodedError } from '../../shared/errors.ts';
import { createLog } from '../../shared/host/log.ts';
import { askSecret } from '../../shared/host/secret-input.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { createProgress } from '../../shared/host/terminal.ts';
import type { BaseContext } from '../../shared/mcp/call.ts';
import { bytesToText, counted } from '../../shared/text.ts';
import { type Gate, openGate } from '../../swordsman/gate/gate.ts';
import { KINDS } from '../../swordsman/kinds/registry.ts';
import type { AuditOptions } from '../../swordsman/ledger/audit.ts';

export interface PassphraseFlag {
  passphraseFile?: string;
}

export const PASSPHRASE_FLAG = ['--passphrase-file <FILE>', 'read the passphrase from its first line'] as const;

/** Reads the passphrase from a file if one was named, and otherwise asks. */
export function passphraseFrom(file: string | undefined, label = 'Passphrase', ask = askSecret): () => Promise<string> {
  return async () => {
    if (file === undefined || file === '-') return ask(label);
    const [passphrase] = bytesToText(fs.readFileSync(file)).split(/\r?\n/);
    if (passphrase) return passphrase;
    throw new CodedError('no_secret', `The first line of ${file} is empty. Put the passphrase there.`);
  };
}

/** The settings and log of one of the owner's commands. */
export function ownHost(): BaseContext {
  const settings = readSettings();
  return { settings, log: createLog('swordsman', settings.logLevel) };
}

export function ownGate(): Gate {
  const { settings, log } = ownHost();
  return openGate(settings.keystore, KINDS, log);
}

export async function unlockedGate({ passphraseFile }: PassphraseFlag): Promise<Gate> {
  const gate = ownGate();
  await gate.unlock(passphraseFrom(passphraseFile));
  return gate;
}

export const entries = (count: number): string => counted(count, 'entry', 'entries');

/** Shows progress through a ledger while `work` runs. */
export async function withProgress<T>(work: (onEntry: AuditOptions['onEntry']) => Promise<T>): Promise<T> {
  const progress = createProgress();
  try {
    return await work(({ seq }, share) => {
      if (seq % 1000 === 0) progress.show(`Checked ${entries(seq)} (${Math.min(100, Math.floor(share * 100))}%)`);
    });
  } finally {
    progress.clear();
  }
}
