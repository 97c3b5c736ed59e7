// Some clients also run the hooks that were installed for another. A call is judged and recorded once all the same.
import type { HookClient } from '../../shared/clients/index.ts';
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
