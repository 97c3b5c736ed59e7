// Keeps a system install's hook on inside a Linux sandbox, where files owned by root appear to be owned by `nobody`.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { readConfig } from '../clients/configs.ts';
import { hasHook, type LocalClient } from '../clients/machine.ts';
import { whyHookIsOff } from '../clients/switches.ts';

/** A link to the administrator's file, which exists only inside the sandbox. */
export interface HookLink {
  link: string;
  file: string;
}

/**
 * Returns a link to make if the client would skip its managed hook in the sandbox. Throws if it would skip the link
 * too.
 */
export async function hookLinkFor(client: LocalClient | undefined, folder: string): Promise<HookLink | undefined> {
  if (process.platform !== 'linux' || !client || !hasHook(client) || !client.hook.managed?.mustBeRoots)
    return undefined;
  const file = client.hook.managed.file(process.platform);
  if (!fs.existsSync(file)) return undefined;
  const own = { settings: client.hook.settings, hooks: await readConfig(file), others: client.settings };
  const off = await whyHookIsOff(own, {}, folder);
  if (off) {
    const why = `Inside the sandbox, ${client.title} takes the administrator's hook for one of yours.`;
    throw new CodedError('bad_config', `${why} ${off.detail} ${off.fix}`);
  }
  return { link: path.join(path.dirname(client.hooks), 'sovereign-system.json'), file };
}
