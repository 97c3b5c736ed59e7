// Works out what a client's files should become. Nothing is written here.

import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, commandPath } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import { hasBom, readConfig } from '../clients/configs.ts';
import { eventsOf, HOOK_TIMEOUT, hooksIn, launchOf } from '../clients/hooks.ts';
import type { Client, HookClient } from '../clients/places.ts';
import { CARRIED, SERVERS, type ServerName, scriptIndex, serverOf, socketOf } from '../clients/servers.ts';
import { change, type Draft, valueAt } from './draft.ts';

export interface Wishes {
  hook?: boolean;
  socket?: string | undefined;
}

/** The Swordsman that a client is given. Without either member, it is the one in the default home. */
export interface Signer {
  socket?: string | undefined;
  home?: string | undefined;
}

export interface Plan {
  /** Only the files that change. */
  drafts: Draft[];
  signer?: Signer;
  /** Why one of the files was left out. The others are changed all the same. */
  failure?: unknown;
}

const draftOf = async (file: string): Promise<Draft> => ({ ...(await readConfig(file)), edits: [] });

export function carriedEnv(): Record<string, string> {
  return Object.fromEntries(
    CARRIED.flatMap((name) => (process.env[name] ? [[name, absolutePath(process.env[name])]] : [])),
  );
}

export function entryFor(server: ServerName, { socket }: Wishes): JsonObject {
  const env = carriedEnv();
  const args = [commandPath(server), ...(socket && server === 'swordsman' ? ['--connect', socket] : [])];
  return { command: process.execPath, args, ...(Object.keys(env).length > 0 && { env }) };
}

function entryIn({ value, file }: Draft, { member }: Client, server: ServerName): ServerEntry | undefined {
  return serversIn({ [member]: value[member] }, file).find(({ name }) => name === server);
}

/** Of an entry that is there, only what setup decides is changed. The owner's flags and variables stay. */
async function setEntry(draft: Draft, client: Client, server: ServerName, wishes: Wishes): Promise<void> {
  const at = [client.member, server];
  const present = entryIn(draft, client, server);
  if (!present) {
    return change(draft, { path: at, value: { ...(client.typed && { type: 'stdio' }), ...entryFor(server, wishes) } });
  }
  if (serverOf(present) !== server) {
    throw new CodedError('name_taken', `${draft.file} has another server named ${server}. Rename or remove that one.`);
  }
  const { argv } = present;
  const script = scriptIndex(argv);
  // A relay takes none of a Swordsman's other flags.
  const flags = wishes.socket && server === 'swordsman' ? ['--connect', wishes.socket] : argv.slice(script + 1);
  await change(draft, { path: [...at, 'command'], value: process.execPath });
  await change(draft, { path: [...at, 'args'], value: [...argv.slice(1, script), commandPath(server), ...flags] });
  for (const [name, value] of Object.entries(carriedEnv())) await change(draft, { path: [...at, 'env', name], value });
}

async function setHook(draft: Draft, client: HookClient, { socket, home }: Signer): Promise<void> {
  const place = [...(socket ? ['--socket', socket] : []), ...(home ? ['--home', home] : [])];
  const argv = [process.execPath, commandPath('sovereign'), 'hook', '--client', client, ...place];
  const launch = launchOf(client, argv, process.platform);
  if (client === 'cursor') await change(draft, { path: ['version'], value: draft.value.version ?? 1 });
  for (const [event, matcher] of eventsOf(client)) {
    const present = hooksIn(draft.value).filter((hook) => hook.event === event);
    for (const { path } of present) {
      for (const [name, value] of Object.entries({ args: undefined, ...launch })) {
        await change(draft, { path: [...path, name], value });
      }
    }
    if (present.length > 0) continue;
    const handler = { ...launch, timeout: HOOK_TIMEOUT };
    const item = client === 'cursor' ? handler : { hooks: [{ type: 'command', ...handler }] };
    const others = valueAt(draft.value, ['hooks', event]);
    const path = ['hooks', event, Array.isArray(others) ? others.length : 0];
    await change(draft, { path, value: { ...(matcher && { matcher }), ...item } });
  }
}

/** A file that cannot be read runs no hook, and is no reason to leave the servers out. */
const hasHook = (file: string): Promise<boolean> =>
  readConfig(file).then(
    ({ value }) => hooksIn(value).length > 0,
    () => false,
  );

export async function planSetup(client: Client, wishes: Wishes): Promise<Plan> {
  const servers = await draftOf(client.config);
  for (const server of SERVERS) await setEntry(servers, client, server, wishes);
  // The hook signs with the entry's Swordsman, even if an earlier run or the owner chose that.
  const { argv, env } = entryIn(servers, client, 'swordsman') as ServerEntry;
  const signer = { socket: socketOf(argv), home: env.AGENTPRIVACY_HOME };
  const drafts = [servers];
  // A hook that is already there must follow the servers, or it would guard the wrong keystore.
  if (client.hooks && (wishes.hook || (await hasHook(client.hooks.file)))) {
    const hooks = await draftOf(client.hooks.file);
    await setHook(hooks, client.hooks.client, signer);
    drafts.push(hooks);
  }
  return { drafts: drafts.filter((draft) => draft.edits.length > 0 || hasBom(draft)), signer };
}

async function withoutServers(client: Client): Promise<Draft> {
  const servers = await draftOf(client.config);
  for (const server of SERVERS) {
    const present = entryIn(servers, client, server);
    if (present && serverOf(present) === server) await change(servers, { path: [client.member, server] });
  }
  return servers;
}

async function withoutHook(file: string): Promise<Draft> {
  const hooks = await draftOf(file);
  // Each removal moves the others, so they are found afresh.
  for (let [hook] = hooksIn(hooks.value); hook; [hook] = hooksIn(hooks.value))
    await change(hooks, { path: hook.whole });
  return hooks;
}

/** A hook that denies every call must be removable even when the other file is broken. */
export async function planRemoval(client: Client): Promise<Plan> {
  const results = await Promise.allSettled([
    withoutServers(client),
    ...(client.hooks ? [withoutHook(client.hooks.file)] : []),
  ]);
  const drafts = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const failure = results.find((result) => result.status === 'rejected')?.reason;
  return { drafts: drafts.filter(({ edits }) => edits.length > 0), failure };
}
