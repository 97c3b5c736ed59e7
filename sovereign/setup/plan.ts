// Works out what a client's files should become. Nothing is written here.

import type { ServerEntry } from '../../guard/config/servers.ts';
import { COMMAND_AND_ARGS, type HookSettings, type ServerSettings } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, commandPath, type Environment, readSettings } from '../../shared/host/settings.ts';
import { GREETING_MS } from '../../shared/host/socket.ts';
import type { JsonObject } from '../../shared/json.ts';
import { bytesOf, type Config, hasBom, readConfig } from '../clients/configs.ts';
import { entriesIn, placeOfEntry } from '../clients/entries.ts';
import { hookServerIn } from '../clients/hook-server.ts';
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
import { change, type Draft, setMembers } from './draft.ts';
import { type HookChoice, noteOnForm, type SwordsmanChoice, setHook, setHookServer } from './hook.ts';
import { costOf, shareOf, type ToolsetCost } from './toolsets.ts';

export interface PlanOptions extends HookChoice {
  socket?: string | undefined;
  /** For both servers together. Each gets those that it has. */
  toolsets?: string[];
  /** An absolute path. */
  bake?: string | undefined;
}

/** With no `text`, the plugin is deleted. */
export interface PluginChange {
  file: string;
  bytes: Buffer | undefined;
  text?: string;
}

export interface Plan {
  /** Only the files that change. */
  drafts: Draft[];
  swordsman?: SwordsmanChoice;
  plugin?: PluginChange;
  /** Whether the hook's command or events change. */
  changesHook?: boolean;
  /** Which form the hook takes, if the client has two. */
  hookNote?: string | undefined;
  /** The Swordsman on the socket did not say where it publishes. */
  storeUnknown?: boolean;
  /** What the servers' tools will cost a model. */
  cost?: ToolsetCost[];
  /** Why one of the files was left out. The others are changed all the same. */
  failure?: unknown;
}

const draftOf = async (file: string): Promise<Draft> => ({ ...(await readConfig(file)), edits: [] });

export function carriedEnv({ bake }: PlanOptions = {}): Record<string, string> {
  const env: Environment = { ...process.env, ...(bake && { AGENTPRIVACY_GUIDE_SITE: bake }) };
  return Object.fromEntries(CARRIED.flatMap((name) => (env[name] ? [[name, absolutePath(env[name])]] : [])));
}

/** A server's flags, given those that its entry has now. */
function flagsFor(server: ServerName, { socket, toolsets }: PlanOptions, present: string[] = []): string[] {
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
  const argv = [stableNode(), commandPath(server), ...flagsFor(server, options)];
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

/** Of an entry that is there, only what setup decides is changed. The owner's flags and variables stay. */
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
  const started = [stableNode(), ...argv.slice(1, script), commandPath(server), ...flags];
  await setMembers(draft, at, settings.launch(started));
  await setMembers(draft, [...at, settings.envMember], carriedEnv(options));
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

export async function planSetup(client: LocalClient, given: PlanOptions): Promise<Plan> {
  await checkNamesAreFree(client);
  const servers = await draftOf(client.config);
  const isNew = !entryIn(servers, client.servers, 'swordsman');
  const options = {
    ...given,
    socket: given.socket ?? (isNew ? locate({ home: readSettings().home }).keyElsewhere : undefined),
  };
  for (const server of SERVERS) await setEntry(servers, client.servers, server, options);
  const entryOf = (server: ServerName): ServerEntry => entryIn(servers, client.servers, server) as ServerEntry;
  // The hook signs with the entry's Swordsman, even if an earlier run or the owner chose that.
  const { argv, env } = entryOf('swordsman');
  const swordsman = { socket: socketOf(argv), home: env.AGENTPRIVACY_HOME, bake: options.bake };
  const plan: Plan = { drafts: [servers], swordsman, cost: costOf((server) => toolsetsOf(entryOf(server).argv)) };
  if (options.socket) plan.storeUnknown = !(await setPublicStore(servers, client.servers, options.socket));
  // A hook that is already there must follow the servers, or it would guard the wrong keystore.
  if (hasHook(client) && (options.hook || (await isHooked(client.hooks, client.hook.settings)))) {
    const hooks = client.hooks === client.config ? servers : await draftOf(client.hooks);
    const server = await setHookServer(servers, client, swordsman, options);
    const edits = hooks.edits.length;
    await setHook(hooks, client, swordsman, { ...options, server });
    if (options.hook && !options.hookCommand) plan.hookNote = noteOnForm(client, server);
    plan.changesHook = hooks.edits.length > edits;
    if (hooks !== servers) plan.drafts.push(hooks);
    if (client.plugin) {
      const plugin = { file: client.plugin, bytes: bytesOf(client.plugin), text: pluginFor(client.name) };
      if (plugin.bytes?.toString() !== plugin.text) plan.plugin = plugin;
    }
  }
  return { ...plan, drafts: plan.drafts.filter((draft) => draft.edits.length > 0 || hasBom(draft)) };
}

/** A client may keep both the servers and the hook in one file. */
async function withoutOurs(client: LocalClient, file: string): Promise<Draft> {
  const draft = await draftOf(file);
  for (const server of [client.config, ...(client.otherConfigs ?? [])].includes(file) ? SERVERS : []) {
    const present = entryIn(draft, client.servers, server);
    if (present && serverOf(present) === server)
      await change(draft, { path: placeOfEntry(draft, client.servers, server) });
  }
  const hookServer = hookServerIn(draft, client.servers);
  if (hookServer) await change(draft, { path: [client.servers.member, hookServer.name] });
  if (!hasHook(client) || file !== client.hooks) return draft;
  const { settings } = client.hook;
  // Each removal moves the others, so they are found afresh.
  for (let [hook] = hooksIn(draft.value, settings); hook; [hook] = hooksIn(draft.value, settings))
    await change(draft, { path: hook.whole });
  return draft;
}

/** A hook that denies every call must be removable even when the other file is broken. */
export async function planRemoval(client: LocalClient): Promise<Plan> {
  const files = new Set([client.config, ...(client.otherConfigs ?? []), client.hooks ?? client.config]);
  const results = await Promise.allSettled([...files].map((file) => withoutOurs(client, file)));
  const drafts = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const failure = results.find((result) => result.status === 'rejected')?.reason;
  const plugin = client.plugin === undefined ? undefined : { file: client.plugin, bytes: bytesOf(client.plugin) };
  return { drafts: drafts.filter(({ edits }) => edits.length > 0), failure, ...(plugin?.bytes && { plugin }) };
}
