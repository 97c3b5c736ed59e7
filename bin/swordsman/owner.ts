// What the owner's commands share.

import fs from 'node:fs';
import { CodedError } from '../../shared/errors.ts';
import { createLog } from '../../shared/host/log.ts';
import { askSecret } from '../../shared/host/secret-input.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { createProgress, type Progress } from '../../shared/host/terminal.ts';
import type { BaseContext } from '../../shared/mcp/call.ts';
import { bytesToText, counted } from '../../shared/text.ts';
import { type Gate, openGate } from '../../swordsman/gate/gate.ts';
import { KINDS } from '../../swordsman/kinds/registry.ts';
import type { AuditOptions } from '../../swordsman/ledger/audit.ts';

export interface PassphraseFlag {
  passphraseFile?: string;
}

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

/** Shows progress while `work` runs. Whenever it waits with nothing of its own to show, `doing` and the time are shown. */
export async function whileShowing<T>(doing: string, work: (show: Progress['show']) => Promise<T>): Promise<T> {
  const { show, clear } = createProgress();
  const started = performance.now();
  const ticks = setInterval(() => show(`${doing} (${Math.round((performance.now() - started) / 1000)} s)`), 1000);
  try {
    return await work(show);
  } finally {
    clearInterval(ticks);
    clear();
  }
}

/** The same, for work that checks a whole ledger. */
export function withProgress<T>(
  work: (onEntry: AuditOptions['onEntry']) => Promise<T>,
  doing = 'Checking the ledger',
): Promise<T> {
  return whileShowing(doing, (show) =>
    work(({ seq }, share) => {
      if (seq % 1000 === 0) show(`Checked ${entries(seq)} (${Math.min(100, Math.floor(share * 100))}%)`);
    }),
  );
}
