// Plans what a system install, or its removal, changes in the clients' settings. Nothing is written here.
import fs from 'node:fs';
import path from 'node:path';
import { systemHookCommand } from '../../shared/clients/managed.ts';
import { CodedError } from '../../shared/errors.ts';
import { asUser } from '../../shared/host/as-user.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { packagePath } from '../../shared/host/settings.ts';
import {
  type Service,
  SYSTEM_NODE,
  SYSTEM_PACKAGE,
  SYSTEM_PROGRAM,
  SYSTEM_SETTINGS,
} from '../../shared/host/system.ts';
import { objectIn, textIn, tryJson } from '../../shared/json.ts';
import { bytesToText } from '../../shared/text.ts';
import { bytesOf } from '../clients/configs.ts';
import { pluginFor } from '../clients/hooks.ts';
import { hasHook, isInstalled, type LocalClient, type LocalHookClient } from '../clients/machine.ts';
import { stableNode } from '../clients/node.ts';
import { setHandlers } from '../setup/hook.ts';
import { removeEntries } from '../setup/plan.ts';
import { withManagedHook, withoutManagedHook } from './hooks-managed.ts';
import {
  type Copy,
  clientsOf,
  hasOwnHook,
  type OwnSettings,
  pointServers,
  readOwnSettings,
  removeOwnHook,
  scriptOf,
} from './hooks-person.ts';

export interface FileEdit {
  file: string;
  /** Undefined if there is no such file. */
  before: string | undefined;
  /** Undefined if the file is to be deleted. */
  after: string | undefined;
  /** Whose file it is, and so with whose ids it must be written. Everyone must be able to read root's. */
  owner: 'root' | 'person';
  summary: string;
}

export interface HookPlan {
  /** To be applied in order, so that a client is never without a hook. */
  edits: FileEdit[];
  notices: string[];
}

const INSTALLED: Copy = { node: SYSTEM_NODE, package: SYSTEM_PACKAGE };

/** Names the copy from which the install was made. An uninstall gives people their own hook back from that copy. */
export const SOURCE_FILE = `${SYSTEM_SETTINGS}/installed-from.json`;
const SOURCE_FORMAT = 'sovereign-suite.installed-from/1';

const runningCopy = (): Copy => ({ node: stableNode(), package: path.resolve(packagePath()) });

const isInstalledCopy = (copy: Copy): boolean =>
  [copy.node, copy.package].some((file) => file.startsWith(`${SYSTEM_PROGRAM}/`));

function rootsEdit(file: string, after: string | undefined, summary: string): FileEdit {
  return { file, before: bytesOf(file)?.toString(), after, owner: 'root', summary };
}

function personsEdits({ servers, hooks }: OwnSettings, summary: string): FileEdit[] {
  // The hooks come first, since a hook whose server has gone denies every call.
  return [...new Set([hooks, servers])]
    .filter(({ edits }) => edits.length > 0)
    .map(({ file, bytes, text }) => ({ file, before: bytes?.toString(), after: text, owner: 'person', summary }));
}

function pluginEdits({ person }: Service, { plugin: file, name, title }: LocalClient, isWanted: boolean): FileEdit[] {
  if (!file) return [];
  const before = asUser(person, () => bytesOf(file))?.toString();
  const summary = `${isWanted ? 'Add' : 'Remove'} the plugin that runs the hook in ${title}`;
  return [{ file, before, after: isWanted ? pluginFor(name) : undefined, owner: 'person', summary }];
}

async function setOwnHook(own: OwnSettings, client: LocalHookClient, argv: string[]): Promise<void> {
  await setHandlers(own.hooks, client, argv, { hook: true, server: undefined });
}

/** A person's broken file must not stop an administrator, so the failure becomes a notice. */
async function addPersonsEdits(plan: HookPlan, client: LocalClient, work: () => Promise<FileEdit[]>): Promise<void> {
  try {
    plan.edits.push(...(await work()));
  } catch (error) {
    plan.notices.push(
      `The user's own settings for ${client.title} were left as they are. ${asCodedError(error).message}`,
    );
  }
}

const withoutIdleEdits = ({ edits, notices }: HookPlan): HookPlan => ({
  edits: edits.filter(({ before, after }) => before !== after),
  notices,
});

async function handOverToSystem(service: Service, client: LocalClient, isChosen: boolean): Promise<FileEdit[]> {
  const own = await readOwnSettings(service, client);
  // A hook recognises only the servers of its own copy, so if the person's hook stays, their servers must stay too.
  if (!isChosen && hasOwnHook(own)) return [];
  await pointServers(own, INSTALLED);
  if (!isChosen || !hasHook(client)) return personsEdits(own, `Point ${client.title} at the installed copy`);
  if (client.hook.managed) {
    await removeOwnHook(own);
    return personsEdits(own, `Remove the user's own hook from ${client.title}, and use the installed copy`);
  }
  const { name, home } = service.person;
  if (!fs.existsSync(home)) {
    const next = `Install again when ${name} has logged in.`;
    throw new CodedError('bad_config', `${home} does not exist, so ${client.title} has no hook yet. ${next}`);
  }
  await setOwnHook(own, client, systemHookCommand(client.name));
  return [...personsEdits(own, `Run the installed hook in ${client.title}`), ...pluginEdits(service, client, true)];
}

function noticesFor({ title, hook }: LocalClient): string[] {
  if (!hook) return [`${title} has no hooks, so its calls are not guarded. Put its servers behind "sovereign proxy".`];
  return hook.unenforced ? [`The hook cannot be enforced in ${title}. ${hook.unenforced}`] : [];
}

/** Puts the hook in the administrator's settings of the named clients, and takes the person's own copy out. */
export async function planManagedHooks(service: Service, clientNames: string[]): Promise<HookPlan> {
  const clients = clientsOf(service);
  const chosen = clients.filter(({ name }) => clientNames.includes(name));
  const plan: HookPlan = { edits: [], notices: chosen.flatMap(noticesFor) };
  for (const client of chosen.filter(hasHook)) {
    const { managed } = client.hook;
    if (!managed) continue;
    const file = managed.file(process.platform);
    const text = await withManagedHook(client, managed, bytesToText(bytesOf(file) ?? Buffer.of()));
    plan.edits.push(rootsEdit(file, text, `Put the hook in the administrator's settings of ${client.title}`));
  }
  for (const client of clients)
    await addPersonsEdits(plan, client, () => handOverToSystem(service, client, chosen.includes(client)));
  const source = runningCopy();
  if (!isInstalledCopy(source)) {
    const text = `${JSON.stringify({ format: SOURCE_FORMAT, ...source }, null, 2)}\n`;
    plan.edits.push(rootsEdit(SOURCE_FILE, text, 'Note which copy was installed, for a later uninstall'));
  }
  return withoutIdleEdits(plan);
}

/** A copy that the person can run, and that will still be there when the installed one has gone. */
function lastingCopy({ person }: Service): Copy | undefined {
  const noted = objectIn(tryJson(bytesOf(SOURCE_FILE)?.toString() ?? ''));
  const source = noted.format === SOURCE_FORMAT ? [{ node: textIn(noted.node), package: textIn(noted.package) }] : [];
  function canRead(file: string): boolean {
    try {
      // `access` would answer for the real id, which is root's.
      asUser(person, () => fs.closeSync(fs.openSync(file, 'r')));
      return true;
    } catch {
      return false;
    }
  }
  return [runningCopy(), ...source].find(
    (copy) => !isInstalledCopy(copy) && [copy.node, scriptOf(copy, 'sovereign')].every(canRead),
  );
}

async function handBack(service: Service, client: LocalClient, copy: Copy | undefined): Promise<FileEdit[]> {
  const { person, personalHome, clients } = service;
  const read = await readOwnSettings(service, client);
  const own = {
    ...read,
    entries: read.entries.filter(({ argv }) => argv.some((word) => word.startsWith(SYSTEM_PROGRAM))),
  };
  // The person may have run setup from the installed copy, for a client that they were not enrolled with.
  const hadHook = clients.includes(client.name) || (hasOwnHook(own) && own.hooks.text.includes(SYSTEM_PROGRAM));
  if (!copy) {
    await removeEntries(own.servers, client.servers, own.entries);
    if (hadHook) await removeOwnHook(own);
    const edits = personsEdits(own, `Remove what runs the installed copy from ${client.title}`);
    return [...(hadHook ? pluginEdits(service, client, false) : []), ...edits];
  }
  const isUsualHome = personalHome === path.join(person.home, '.agentprivacy');
  await pointServers(own, copy, isUsualHome ? {} : { AGENTPRIVACY_HOME: personalHome });
  const isInUse = hasOwnHook(own) || asUser(person, () => isInstalled(client));
  if (!hadHook || !hasHook(client) || !isInUse) return personsEdits(own, `Point ${client.title} at ${copy.package}`);
  const flags = ['--client', client.name, ...(isUsualHome ? [] : ['--home', personalHome]), '--on-demand'];
  await removeOwnHook(own);
  await setOwnHook(own, client, [copy.node, scriptOf(copy, 'sovereign'), 'hook', ...flags]);
  return personsEdits(own, `Give the user their own hook in ${client.title}, from ${copy.package}`);
}

/**
 * Gives the person their own hook back. The administrator's settings serve everyone who is enrolled and pass the calls
 * of anyone who is not, so they are changed only for the last user.
 */
export async function planHookRemoval(service: Service, isLastUser: boolean): Promise<HookPlan> {
  const plan: HookPlan = { edits: [], notices: [] };
  const clients = clientsOf(service);
  const copy = lastingCopy(service);
  for (const client of clients) await addPersonsEdits(plan, client, () => handBack(service, client, copy));
  const changed = clients.filter(({ hooks }) => plan.edits.some(({ file }) => file === hooks));
  if (copy) plan.notices.push(...changed.flatMap(({ hook }) => hook?.settings.nextStep ?? []));
  else
    plan.notices.push(
      `${service.person.name} now has no hook, so their agents are not guarded: they can run no copy of sovereign-suite but the installed one. They can get a copy, and run "sovereign setup" from it.`,
    );
  if (fs.existsSync(service.bake))
    plan.notices.push('The Mage is back on the default bake. Choose another with "sovereign setup --bake DIR".');
  if (!isLastUser) return withoutIdleEdits(plan);
  for (const client of clients.filter(hasHook)) {
    const { managed } = client.hook;
    const file = managed?.file(process.platform);
    const bytes = file && bytesOf(file);
    if (!managed || !file || !bytes) continue;
    const text = await withoutManagedHook(client, managed, bytes.toString());
    plan.edits.push(rootsEdit(file, text, `Take the hook out of the administrator's settings of ${client.title}`));
  }
  return withoutIdleEdits(plan);
}
