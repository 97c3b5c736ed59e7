// Why a client would skip a hook that is in its settings.
import path from 'node:path';
import type { Fault, HookSettings } from '../../shared/clients/client.ts';
import type { JsonObject } from '../../shared/json.ts';
import { type Config, readConfig } from './configs.ts';

/** Looks in the file of hooks, the client's other settings, and those of the project in `folder`. */
export async function whyHookIsOff(
  { settings, hooks, others }: { settings: HookSettings; hooks: Config; others: string[] | undefined },
  handler: JsonObject,
  folder: string,
): Promise<Fault | undefined> {
  const fault = settings.faultInFile?.(hooks);
  if (fault || !settings.turnedOffBy) return fault;
  const projects = (settings.projectSettings ?? []).map((file) => path.resolve(folder, file));
  for (const { file, value } of [hooks, ...(await Promise.all([...(others ?? []), ...projects].map(readConfig)))]) {
    const setting = settings.turnedOffBy(value, handler);
    if (setting) return { detail: `It does not run: ${setting} turns it off.`, fix: `Remove ${setting} from ${file}.` };
  }
  return undefined;
}
