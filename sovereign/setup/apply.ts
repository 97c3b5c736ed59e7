// Carries out a plan.

import fs from 'node:fs';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { ownService } from '../../shared/host/system.ts';
import { isObject } from '../../shared/json.ts';
import { bytesToText } from '../../shared/text.ts';
import { parseAs } from '../clients/configs.ts';
import type { LocalClient } from '../clients/machine.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { rememberSocket } from '../swordsman/locate.ts';
import { checkUnchanged, type Draft, save } from './draft.ts';
import type { SwordsmanChoice } from './hook.ts';
import type { Plan } from './plan.ts';
import { foldersMadeFor, keepReceipt, type Receipt, receiptFor } from './receipts.ts';

/** Is notified of each step as soon as it is done, because a later step may fail. */
export interface StepListener {
  madeKey(did: string, keystore: string): void;
  foundEncryptedSeed(): void;
  wrote(file: string, backup: string | undefined): void;
  deleted(file: string): void;
}

/**
 * Makes a key if there is none. If the Swordsman is behind a socket, whoever runs that one is responsible for its key.
 */
export async function ensureKeystore({ socket, home, bake }: SwordsmanChoice, listener: StepListener): Promise<void> {
  if (ownService()) return;
  if (socket) return rememberSocket(readSettings().home, socket);
  const env = { AGENTPRIVACY_HOME: home, ...(bake && { AGENTPRIVACY_GUIDE_SITE: bake }) };
  const status = await askSwordsman(['status'], { env });
  if (status.code === 'no_identity') {
    const made = await askSwordsman(['init', '--salt'], { env });
    if (!isObject(made.identity)) throw errorIn(made);
    listener.madeKey(String(made.identity.did), String(made.keystore));
  } else if (!status.ok) {
    throw errorIn(status);
  } else if (isObject(status.identity) && status.identity.encrypted) {
    listener.foundEncryptedSeed();
  }
}

/** Saves a file, and adds it to the receipt. */
async function saveFor(client: LocalClient, receipt: Receipt, draft: Draft): Promise<string | undefined> {
  const { file, bytes, text } = draft;
  const known = bytes && receipt.files[file];
  const had = bytes ? Object.keys(await parseAs(file, bytesToText(bytes))) : null;
  receipt.folders = [...new Set([...receipt.folders, ...foldersMadeFor(file)])];
  // If the file is as we left it, the backup already holds the owner's last version.
  const backup = save(draft, { backsUp: !known || known.written !== sha256Of(bytes) });
  receipt.files[file] = { had: known ? known.had : had, written: sha256Of(text) };
  keepReceipt(client, receipt);
  return backup;
}

function deleteFile({ file, bytes }: Pick<Draft, 'file' | 'bytes'>, listener: StepListener): void {
  checkUnchanged({ file, bytes });
  fs.rmSync(file);
  listener.deleted(file);
}

export function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It has gone already, or it holds something of the owner's.
  }
}

export async function applyPlan(plan: Plan, listener: StepListener): Promise<void> {
  const { client, drafts, swordsman = {}, hookOnly = false, plugin, leftovers } = plan;
  // First, because a hook with no Swordsman to ask would deny every call.
  if (plan.swordsman) await ensureKeystore(swordsman, listener);
  const receipt = client && {
    ...receiptFor(client),
    swordsman: { socket: swordsman.socket, home: swordsman.home },
    hookOnly,
  };
  // The plugin goes before its settings do, because it denies every call when it finds none.
  if (plugin && plugin.text === undefined) deleteFile(plugin, listener);
  for (const draft of drafts) {
    if (draft.deletes) deleteFile(draft, listener);
    else listener.wrote(draft.file, receipt ? await saveFor(client, receipt, draft) : save(draft, { backsUp: false }));
  }
  if (plugin?.text !== undefined)
    listener.wrote(plugin.file, save({ ...plugin, text: plugin.text }, { backsUp: false }));
  if (!leftovers) return;
  for (const file of [...leftovers.backups, ...leftovers.receipts]) fs.rmSync(file, { force: true });
  for (const folder of leftovers.folders.toSorted((a, b) => b.length - a.length)) removeIfEmpty(folder);
}
