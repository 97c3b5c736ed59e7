// Carries out a plan.
import fs from 'node:fs';
import { readSettings } from '../../shared/host/settings.ts';
import { isObject } from '../../shared/json.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { rememberSocket } from '../swordsman/locate.ts';
import { save } from './draft.ts';
import type { SwordsmanChoice } from './hook.ts';
import type { Plan } from './plan.ts';

/** Told of each step as it is taken, because a later one may fail. */
export interface StepListener {
  madeKey(did: string, keystore: string): void;
  foundEncryptedSeed(): void;
  wrote(file: string, backup: string | undefined): void;
  deleted(file: string): void;
}

/** Behind a socket, the keystore is the business of whoever serves it. */
export async function ensureKeystore({ socket, home, bake }: SwordsmanChoice, listener: StepListener): Promise<void> {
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

export async function applyPlan({ drafts, swordsman, plugin }: Plan, listener: StepListener): Promise<void> {
  // First, because a hook with no Swordsman to ask would deny every call.
  if (swordsman) await ensureKeystore(swordsman, listener);
  for (const draft of drafts) listener.wrote(draft.file, save(draft));
  if (!plugin) return;
  const { file, text } = plugin;
  if (text !== undefined) return listener.wrote(file, save({ ...plugin, text }));
  fs.rmSync(file);
  listener.deleted(file);
}
