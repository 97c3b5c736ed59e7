// Works out what a client's files should become. Nothing is written here.
import type { ServerEntry } from '../../guard/config/servers.ts';
import { COMMAND_AND_ARGS, type HookSettings, type ServerSettings } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, commandPath, type Environment, readSettings } from '../../shared/host/settings.ts';
import { GREETING_MS } from '../../shared/host/socket.ts';
import { ownService, SYSTEM_NODE, systemScript } from '../../shared/host/system.ts';
import type { JsonObject } from '../../shared/json.ts';
import { bytesOf, type Config, hasBom, readConfig } from '../clients/configs.ts';
import { entriesIn, placeOfEntry } from '../clients/entries.ts';
import { hooksIn, pluginFor } from '../clients/hooks.ts';
import { hasHook, type LocalClient } from '../clients/machine.ts';
import { stableNode } from '../clients/node.ts';
import {
  CARRIED,
  SERVERS,
  type ServerName,
  scriptIndex,
  serverOf,
  socketOf,
  toolsetsOf,
  withToolsets,
} from '../clients/servers.ts';
import { within } from '../requests.ts';
import { connect } from '../swordsman/connect.ts';
import { locate } from '../swordsman/locate.ts';
import { change, type Draft, draftOf, setMembers } from './draft.ts';
import { type HookChoice, noteOnForm, type SwordsmanChoice, setHook, setHookServer } from './hook.ts';
import { receiptFor } from './receipts.ts';
import { costOf, isHookOnly, NO_TOOLS, shareOf, type ToolsetCost } from './toolsets.ts';

export interface PlanOptions extends HookChoice {
  socket?: string | undefined;
  /** For both servers together. Each gets those that it has. */
  toolsets?: string[];
  /** An absolute path. */
  bake?: string | undefined;
  /** The home that an earlier setup chose. AGENTPRIVACY_HOME comes before it. */
  home?: string | undefined;
}

/** With no `text`, the plugin is deleted. */
export interface PluginChange {
  file: string;
  bytes: Buffer | undefined;
  text?: string;
}

export interface Plan {
  /** The client that is being set up. Its receipt will list what was written. */
  client?: LocalClient;
  /** Only the files that change. */
  drafts: Draft[];
  swordsman?: SwordsmanChoice;
  plugin?: PluginChange;
  /** The client gets the hook, and neither server. */
  hookOnly?: boolean;
  changesServers?: boolean;
  /** Whether the hook's command or events change. */
  changesHook?: boolean;
  /** The name of the server that the hook goes through, if it does. */
  hookServer?: string | undefined;
  /** Which form the hook takes, if the client has two. */
  hookNote?: string | undefined;
  /** The Swordsman on the socket did not say where it publishes. */
  storeUnknown?: boolean;
  /** What the servers' tools will cost a model. */
  cost?: ToolsetCost[];
  /** Why one of the client's files could not be planned. The other files are still changed. */
  failure?: unknown;
  /** What a removal deletes last. A folder is deleted only if it is then empty. */
  leftovers?: { backups: string[]; receipts: string[]; folders: string[] };
}

export function carriedEnv({ bake, home }: PlanOptions = {}): Record<string, string> {
  // A system install has its own home and bake, and both servers find them.
  if (ownService()) return {};
  const env: Environment = { AGENTPRIVACY_HOME: home, ...process.env, ...(bake && { AGENTPRIVACY_GUIDE_SITE: bake }) };
  return Object.fromEntries(CARRIED.flatMap((name) => (env[name] ? [[name, absolutePath(env[name])]] : [])));
}

/** Under a system install, entries start the copy that only root can change. */
const programOf = (server: ServerName): [node: string, script: string] =>
  ownService() ? [SYSTEM_NODE, systemScript(server)] : [stableNode(), commandPath(server)];

/** A server's flags, given those that its entry has now. */
function flagsFor(server: ServerName, { socket, toolsets }: PlanOptions, present: string[] = []): string[] {
  // Under a system install the Swordsman's entry finds the service by itself, and can only choose its toolsets.
  const isServed = server === 'swordsman' && ownService();
  if (isServed) return withToolsets([], toolsets ? shareOf(server, toolsets) : toolsetsOf(present));
  // A relay takes none of a Swordsman's other flags.
  if (socket && server === 'swordsman') return ['--connect', socket];
  return toolsets && !socketOf(present) ? withToolsets(present, shareOf(server, toolsets)) : present;
}

export function entryFor(
  server: ServerName,
  options: PlanOptions,
  { defaults, awaited, launch, envMember }: Omit<ServerSettings, 'member'> = COMMAND_AND_ARGS,
): JsonObject {
  const env = carriedEnv(options);
  const argv = [...programOf(server), ...flagsFor(server, options)];
  return { ...defaults, ...awaited, ...launch(argv), ...(Object.keys(env).length > 0 && { [envMember]: env }) };
}

const entryIn = (config: Config, settings: ServerSettings, server: ServerName): ServerEntry | undefined =>
  entriesIn(config, settings).find(({ name }) => name === server);

/** Refuses a name that the client has given to another program, in any file that it reads with this one. */
async function checkNamesAreFree({ config, otherConfigs = [], servers }: LocalClient): Promise<void> {
  for (const read of await Promise.all([config, ...otherConfigs].map(readConfig))) {
    for (const server of SERVERS) {
      const present = entryIn(read, servers, server);
      // In a second file, an entry with no command only changes the settings of ours.
      const isSettingsOnly = read.file !== config && present?.argv.length === 0 && !present.url;
      if (!present || isSettingsOnly || serverOf(present) === server) continue;
      throw new CodedError('name_taken', `${read.file} has another server named ${server}. Rename or remove that one.`);
    }
  }
}

/** Adds or updates a server's entry. An existing entry keeps the flags and variables that the owner added. */
async function setEntry(
  draft: Draft,
  settings: ServerSettings,
  server: ServerName,
  options: PlanOptions,
): Promise<void> {
  const at = placeOfEntry(draft, settings, server);
  const present = entryIn(draft, settings, server);
  if (!present) return change(draft, { path: at, value: entryFor(server, options, settings) });
  const { argv } = present;
  const script = scriptIndex(argv);
  const flags = flagsFor(server, options, argv.slice(script + 1));
  const [node, main] = programOf(server);
  await setMembers(draft, at, settings.launch([node, ...argv.slice(1, script), main, ...flags]));
  const outdated = ownService() ? [...CARRIED, 'STORAGE_PATH'].map((name) => [name, undefined]) : [];
  await setMembers(draft, [...at, settings.envMember], { ...Object.fromEntries(outdated), ...carriedEnv(options) });
}

/** Where the Swordsman on this socket publishes. Undefined if it does not say. */
async function publicStoreOn(socket: string): Promise<string | undefined> {
  const connection = await connect({ home: readSettings().home, socket }, 'sovereign').catch(() => undefined);
  if (!connection) return undefined;
  const asked = connection.client.call('policy_show');
  const reply = await within(GREETING_MS, asked, 'The Swordsman', '').catch(() => undefined);
  connection.close();
  return typeof reply?.body.publicStore === 'string' ? reply.body.publicStore : undefined;
}

/** Has the Mage read what the Swordsman on a socket publishes. Returns whether that one said where. */
async function setPublicStore(draft: Draft, settings: ServerSettings, socket: string): Promise<boolean> {
  const store = await publicStoreOn(socket);
  if (store === undefined) return false;
  const value = store === readSettings(carriedEnv()).publicStore ? undefined : store;
  await change(draft, { path: [...placeOfEntry(draft, settings, 'mage'), settings.envMember, 'STORAGE_PATH'], value });
  return true;
}

/** A file that cannot be read runs no hook, and is no reason to leave the servers out. */
const isHooked = (file: string, settings: HookSettings): Promise<boolean> =>
  readConfig(file).then(
    ({ value }) => hooksIn(value, settings).length > 0,
    () => false,
  );

export async function removeServers(draft: Draft, settings: ServerSettings): Promise<void> {
  const ours = SERVERS.flatMap((server) => {
    const present = entryIn(draft, settings, server);
    return present && serverOf(present) === server ? [present] : [];
  });
  await removeEntries(draft, settings, ours);
}

export async function removeEntries(draft: Draft, settings: ServerSettings, entries: ServerEntry[]): Promise<void> {
  for (const { name } of entries) await change(draft, { path: placeOfEntry(draft, settings, name) });
}

type ServersPlan = Pick<Plan, 'storeUnknown' | 'cost'> & { swordsman: SwordsmanChoice };

async function planServers(draft: Draft, client: LocalClient, options: PlanOptions): Promise<ServersPlan> {
  await checkNamesAreFree(client);
  for (const server of SERVERS) await setEntry(draft, client.servers, server, options);
  const entryOf = (server: ServerName): ServerEntry => entryIn(draft, client.servers, server) as ServerEntry;
  // The hook must use the same Swordsman as the server's entry, even if an earlier run or the owner chose that one.
  const { argv, env } = entryOf('swordsman');
  const { socket, bake } = options;
  return {
    swordsman: { socket: socketOf(argv), home: env.AGENTPRIVACY_HOME, bake },
    cost: costOf((server) => toolsetsOf(entryOf(server).argv)),
    storeUnknown: socket !== undefined && !(await setPublicStore(draft, client.servers, socket)),
  };
}

/** Removes both servers' entries. The hook goes on using the Swordsman that the removed entry named. */
async function planNoServers(draft: Draft, client: LocalClient, options: PlanOptions): Promise<ServersPlan> {
  const found = entryIn(draft, client.servers, 'swordsman');
  const entry = found && serverOf(found) ? found : undefined;
  await removeServers(draft, client.servers);
  const socket = options.socket ?? (entry && socketOf(entry.argv));
  return { swordsman: { socket, home: carriedEnv(options).AGENTPRIVACY_HOME ?? entry?.env.AGENTPRIVACY_HOME } };
}

/** Fills in what the owner did not say: from an earlier setup of the hook alone, and from where the key is. */
function withEarlierChoices(client: LocalClient, servers: Draft, given: PlanOptions): PlanOptions {
  const found = entryIn(servers, client.servers, 'swordsman');
  const isNew = !found || !serverOf(found);
  const receipt = receiptFor(client);
  const wasHookOnly = isNew && receipt.hookOnly;
  const earlier = wasHookOnly ? receipt.swordsman : {};
  const { home } = readSettings(carriedEnv(earlier));
  const socket = given.socket ?? earlier.socket ?? (isNew ? locate({ home }).keyElsewhere : undefined);
  return {
    ...given,
    ...(wasHookOnly && !given.toolsets && !given.bake && { toolsets: [NO_TOOLS] }),
    home: earlier.home,
    socket: ownService() ? undefined : socket,
  };
}

export async function planSetup(client: LocalClient, given: PlanOptions): Promise<Plan> {
  const servers = await draftOf(client.config);
  const options = withEarlierChoices(client, servers, given);
  const hookOnly = isHookOnly(options.toolsets);
  const planned = await (hookOnly ? planNoServers : planServers)(servers, client, options);
  const { swordsman } = planned;
  const plan: Plan = { ...planned, drafts: [servers], hookOnly, changesServers: servers.edits.length > 0 };
  // A second hook beside the administrator's would have each call judged twice.
  const hasOwnHook = hasHook(client) && !ownService()?.clients.includes(client.name);
  // An existing hook must be pointed at the servers' Swordsman, or it would guard the wrong keystore.
  if (hasOwnHook && (options.hook || (await isHooked(client.hooks, client.hook.settings)))) {
    const hooks = client.hooks === client.config ? servers : await draftOf(client.hooks);
    const server = await setHookServer(servers, client, swordsman, options);
    const edits = hooks.edits.length;
    await setHook(hooks, client, swordsman, { ...options, server });
    if (options.hook && !options.hookCommand) plan.hookNote = noteOnForm(client, server);
    plan.changesHook = hooks.edits.length > edits;
    plan.hookServer = server;
    if (hooks !== servers) plan.drafts.push(hooks);
    if (client.plugin) {
      const plugin = { file: client.plugin, bytes: bytesOf(client.plugin), text: pluginFor(client.name) };
      if (plugin.bytes?.toString() !== plugin.text) plan.plugin = plugin;
    }
  }
  return { ...plan, client, drafts: plan.drafts.filter((draft) => draft.edits.length > 0 || hasBom(draft)) };
}

export const changesAnything = ({ drafts, plugin, leftovers }: Plan): boolean =>
  drafts.length > 0 || plugin !== undefined || Boolean(leftovers?.backups.length);
