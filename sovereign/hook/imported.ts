// A client may run two of our hooks: an administrator's and the user's, or its own and one that was installed for
// another client. These checks let one of them skip the event, so that a call is judged and recorded only once.
import type { HookClient } from '../../shared/clients/index.ts';
import { readManagedHook } from '../../shared/host/managed-hooks.ts';
import { readConfig } from '../clients/configs.ts';
import { hooksIn } from '../clients/hooks.ts';
import { thisMachine } from '../clients/machine.ts';
import { whyHookIsOff } from '../clients/switches.ts';
import { boundedFolder } from './folder.ts';

/** Whether the client's own hook gets the same event. In any doubt it is false, and the event is handled twice. */
export async function runsOwnHook({ files, hook: { settings } }: HookClient, folder: string): Promise<boolean> {
  try {
    const { hooks: file = '', settings: others } = files(thisMachine());
    const hooks = await readConfig(file);
    const installed = hooksIn(hooks.value, settings);
    for (const { name, matcher } of settings.events) {
      const handler = installed.find((hook) => hook.event === name && hook.matcher === matcher)?.handler;
      if (!handler || settings.faultInHandler?.(handler)) return false;
      if (await whyHookIsOff({ settings, hooks, others }, handler, boundedFolder(folder))) return false;
    }
    return true;
  } catch {
    return false;
  }
}

/** Whether a system install's hook gets the same event. In any doubt it is false. */
export async function runsManagedHook(client: HookClient, folder: string): Promise<boolean> {
  const { file, handler, fault } = readManagedHook(client) ?? {};
  if (!file || !handler || fault) return false;
  if (!client.hook.unenforced) return true;
  try {
    // This client lets the user move the administrator's file, or turn its hooks off.
    const { hooks = '', settings: others = [] } = client.files(thisMachine());
    const own = { settings: client.hook.settings, hooks: await readConfig(hooks), others };
    return others.includes(file) && !(await whyHookIsOff(own, handler, boundedFolder(folder)));
  } catch {
    return false;
  }
}
