// Checks a hook in a client's managed settings, whether a system install or an administrator put it there.
import { isSystemHandler } from '../../shared/clients/installed.ts';
import { managedFiles, readManagedHook } from '../../shared/host/managed-hooks.ts';
import { type Service, serviceFor } from '../../shared/host/system.ts';
import { otherWriterOf } from '../../shared/host/writers.ts';
import { shellWord } from '../../shared/text.ts';
import { type Config, readConfig } from '../clients/configs.ts';
import { hooksIn, type InstalledHook, judgingHook } from '../clients/hooks.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { whyHookIsOff } from '../clients/switches.ts';
import { type Check, fine, problem, warning } from './check.ts';

/** Our handlers in one file of settings. */
export interface FoundHook {
  config: Config;
  hooks: InstalledHook[];
  /** The first handler that comes before a call. */
  first: InstalledHook;
  /** Whether it is a system install's hook. */
  isSystem: boolean;
}

/** The service that a system install's hook would ask for this user. */
export const enrolment = (): Service | undefined => serviceFor(process.getuid?.());

export const reinstallAdvice = ({ person }: Service, { name }: { name: string }): string =>
  `Run "sudo sovereign system install --user ${shellWord(person.name)} --client ${name}".`;

/**
 * Finds our hook in a file. A system install's hook lets an unenrolled user's calls through, so it is ignored for them.
 */
export async function hookInFile(client: LocalHookClient, file: string): Promise<FoundHook | undefined> {
  const config = await readConfig(file);
  const isSystem = ({ handler }: InstalledHook): boolean => isSystemHandler(handler, client);
  const hooks = hooksIn(config.value, client.hook.settings).filter((hook) => !isSystem(hook) || enrolment());
  const first = judgingHook(hooks, client.hook.settings);
  return first && { config, hooks, first, isSystem: isSystem(first) };
}

export async function findManagedHook(client: LocalHookClient): Promise<FoundHook | undefined> {
  const { managed } = client.hook;
  for (const file of managed ? managedFiles(managed) : []) {
    const found = await hookInFile(client, file);
    if (found) return found;
  }
  return undefined;
}

async function faultByHand(
  { hook: { managed, settings } }: LocalHookClient,
  config: Config,
): Promise<string | undefined> {
  for (const file of managed?.turnedOffBy ? managedFiles(managed) : []) {
    const setting = managed?.turnedOffBy?.((await readConfig(file)).value);
    if (setting) return `${setting} in ${file} turns it off.`;
  }
  return settings.faultInFile?.(config)?.detail;
}

/** Whether the client runs this hook, whatever the user's own settings say. `advice` tells how to mend it. */
export async function checkManagedIsOn(
  subject: string,
  client: LocalHookClient,
  { config, first, isSystem }: FoundHook,
  advice: string,
): Promise<Check[]> {
  const { settings, unenforced, managed } = client.hook;
  const isInstalls = isSystem && config.file === managed?.file(process.platform);
  const fault = isInstalls ? readManagedHook(client)?.fault : await faultByHand(client, config);
  if (fault) return [problem(subject, fault, `An administrator must mend that. ${advice}`)];
  const writer = otherWriterOf(config.file);
  if (writer)
    return [problem(subject, `Only root should be able to change it, but ${writer}.`, 'Let only root write it.')];
  if (unenforced) {
    const own = { settings, hooks: await readConfig(client.hooks), others: client.settings };
    const off = await whyHookIsOff(own, first.handler, '.');
    if (off) return [problem(subject, off.detail, off.fix)];
    if (!client.settings?.includes(config.file))
      return [problem(subject, `A variable keeps ${client.title} from reading ${config.file}.`, 'Unset it.')];
  }
  const checks = [fine(subject, `It is in the administrator's settings, ${config.file}.`)];
  // A user's own hook steps aside for a system install's. It cannot do so for a hand-written one, which may use another
  // key.
  if (isSystem || !(await hookInFile(client, client.hooks))) return checks;
  const detail = `It is in ${client.hooks} too, so each call may be judged twice.`;
  return [...checks, warning(subject, detail, 'Delete our handlers from that file.')];
}
