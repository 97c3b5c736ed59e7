// Works out what a client's files should become. Nothing is written here.

import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import { COMMAND_AND_ARGS, type HookSettings, type ServerSettings } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, commandPath } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import { hasBom, readConfig } from '../clients/configs.ts';
import { HOOK_TIMEOUT_MS, hooksIn } from '../clients/hooks.ts';
import type { LocalClient } from '../clients/machine.ts';
import { CARRIED, SERVERS, type ServerName, scriptIndex, serverOf, socketOf } from '../clients/servers.ts';
import { change, type Draft, valueAt } from './draft.ts';
import type { Path } from './layout.ts';

export interface PlanOptions {
  hook?: boolean;
  socket?: string | undefined;
}

/** The Swordsman that a client is given. Without either member, it is the one in the default home. */
export interface SwordsmanChoice {
  socket?: string | undefined;
  home?: string | undefined;
}

export interface Plan {
  /** Only the files that change. */
  drafts: Draft[];
  swordsman?: SwordsmanChoice;
  /** Why one of the files was left out. The others are changed all the same. */
  failure?: unknown;
}

const draftOf = async (file: string): Promise<Draft> => ({ ...(await readConfig(file)), edits: [] });

export function carriedEnv(): Record<string, string> {
  return Object.fromEntries(
    CARRIED.flatMap((name) => (process.env[name] ? [[name, absolutePath(process.env[name])]] : [])),
  );
}

export function entryFor(
  server: ServerName,
  { socket }: PlanOptions,
  { defaults, launch, envMember }: Omit<ServerSettings, 'member'> = COMMAND_AND_ARGS,
): JsonObject {
  const env = carriedEnv();
  const flags = socket && server === 'swordsman' ? ['--connect', socket] : [];
  const argv = [process.execPath, commandPath(server), ...flags];
  return { ...defaults, ...launch(argv), ...(Object.keys(env).length > 0 && { [envMember]: env }) };
}

function entryIn({ value, file }: Draft, { member }: ServerSettings, server: ServerName): ServerEntry | undefined {
  return serversIn({ [member]: value[member] }, file).find(({ name }) => name === server);
}

async function setMembers(draft: Draft, at: Path, members: JsonObject): Promise<void> {
  for (const [name, value] of Object.entries(members)) await change(draft, { path: [...at, name], value });
}

/** Of an entry that is there, only what setup decides is changed. The owner's flags and variables stay. */
async function setEntry(
  draft: Draft,
  settings: ServerSettings,
  server: ServerName,
  options: PlanOptions,
): Promise<void> {
  const at = [settings.member, server];
  const present = entryIn(draft, settings, server);
  if (!present) return change(draft, { path: at, value: entryFor(server, options, settings) });
  if (serverOf(present) !== server) {
    throw new CodedError('name_taken', `${draft.file} has another server named ${server}. Rename or remove that one.`);
  }
  const { argv } = present;
  const script = scriptIndex(argv);
  // A relay takes none of a Swordsman's other flags.
  const flags = options.socket && server === 'swordsman' ? ['--connect', options.socket] : argv.slice(script + 1);
  const started = [process.execPath, ...argv.slice(1, script), commandPath(server), ...flags];
  await setMembers(draft, at, settings.launch(started));
  await setMembers(draft, [...at, settings.envMember], carriedEnv());
}

async function setHook(
  draft: Draft,
  client: string,
  settings: HookSettings,
  { socket, home }: SwordsmanChoice,
  addNotices: boolean,
): Promise<void> {
  const place = [...(socket ? ['--socket', socket] : []), ...(home ? ['--home', home] : [])];
  const argv = [process.execPath, commandPath('sovereign'), 'hook', '--client', client, ...place];
  const handlers = [
    ...settings.events.map((event) => ({ ...event, launch: settings.launch(argv, process.platform), add: true })),
    ...settings.notices.map((event) => ({
      ...event,
      launch: settings.launchNotice([...argv, '--notice'], process.platform),
      add: addNotices,
    })),
  ];
  for (const [name, value] of Object.entries(settings.defaults ?? {})) {
    await change(draft, { path: [name], value: draft.value[name] ?? value });
  }
  for (const { name: event, matcher, launch, add } of handlers) {
    const present = hooksIn(draft.value, settings).filter((hook) => hook.event === event);
    for (const { path } of present) await setMembers(draft, path, { args: undefined, ...launch });
    if (present.length > 0 || !add) continue;
    const item = settings.item({ ...launch, [settings.timeout.member]: HOOK_TIMEOUT_MS / settings.timeout.unitMs });
    const others = valueAt(draft.value, ['hooks', event]);
    const path = ['hooks', event, Array.isArray(others) ? others.length : 0];
    await change(draft, { path, value: { ...(matcher && { matcher }), ...item } });
  }
}

/** A file that cannot be read runs no hook, and is no reason to leave the servers out. */
const hasHook = (file: string, settings: HookSettings): Promise<boolean> =>
  readConfig(file).then(
    ({ value }) => hooksIn(value, settings).length > 0,
    () => false,
  );

export async function planSetup(client: LocalClient, options: PlanOptions): Promise<Plan> {
  const servers = await draftOf(client.config);
  for (const server of SERVERS) await setEntry(servers, client.servers, server, options);
  // The hook signs with the entry's Swordsman, even if an earlier run or the owner chose that.
  const { argv, env } = entryIn(servers, client.servers, 'swordsman') as ServerEntry;
  const swordsman = { socket: socketOf(argv), home: env.AGENTPRIVACY_HOME };
  const drafts = [servers];
  // A hook that is already there must follow the servers, or it would guard the wrong keystore.
  if (client.hook && client.hooks && (options.hook || (await hasHook(client.hooks, client.hook.settings)))) {
    const hooks = await draftOf(client.hooks);
    await setHook(hooks, client.name, client.hook.settings, swordsman, options.hook === true);
    drafts.push(hooks);
  }
  return { drafts: drafts.filter((draft) => draft.edits.length > 0 || hasBom(draft)), swordsman };
}

async function withoutServers(client: LocalClient): Promise<Draft> {
  const servers = await draftOf(client.config);
  for (const server of SERVERS) {
    const present = entryIn(servers, client.servers, server);
    if (present && serverOf(present) === server) await change(servers, { path: [client.servers.member, server] });
  }
  return servers;
}

async function withoutHook(file: string, settings: HookSettings): Promise<Draft> {
  const hooks = await draftOf(file);
  // Each removal moves the others, so they are found afresh.
  for (let [hook] = hooksIn(hooks.value, settings); hook; [hook] = hooksIn(hooks.value, settings))
    await change(hooks, { path: hook.whole });
  return hooks;
}

/** A hook that denies every call must be removable even when the other file is broken. */
export async function planRemoval(client: LocalClient): Promise<Plan> {
  const results = await Promise.allSettled([
    withoutServers(client),
    ...(client.hook && client.hooks ? [withoutHook(client.hooks, client.hook.settings)] : []),
  ]);
  const drafts = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const failure = results.find((result) => result.status === 'rejected')?.reason;
  return { drafts: drafts.filter(({ edits }) => edits.length > 0), failure };
}
