// Changes to a person's own client settings, planned by root. Their files are only ever read with their own ids.
import path from 'node:path';
import type { ServerEntry } from '../../guard/config/servers.ts';
import { hooksIn } from '../../shared/clients/installed.ts';
import { asUser } from '../../shared/host/as-user.ts';
import type { Service } from '../../shared/host/system.ts';
import { bytesOf, configOf } from '../clients/configs.ts';
import { entriesIn, placeOfEntry } from '../clients/entries.ts';
import { hookServerIn } from '../clients/hook-server.ts';
import { hasHook, type LocalClient, localClients, machineOf } from '../clients/machine.ts';
import {
  CARRIED,
  SERVERS,
  type ServerName,
  scriptIndex,
  serverOf,
  toolsetsOf,
  withToolsets,
} from '../clients/servers.ts';
import { change, type Draft, setMembers } from '../setup/draft.ts';
import { removeHandlers } from '../setup/hook.ts';

/** A copy of this package, and the Node that runs it. */
export interface Copy {
  node: string;
  package: string;
}

export const scriptOf = (copy: Copy, program: string): string => path.join(copy.package, 'dist', program, 'main.js');

/** Root cannot know the person's variables, so each client's files are looked for in their usual places. */
export const clientsOf = ({ person }: Service): LocalClient[] =>
  asUser(person, () => localClients(machineOf(process.platform, person.home, { USER: person.name })));

/** One client's files. They are the same draft if the client keeps its servers and its hooks together. */
export interface OwnSettings {
  client: LocalClient;
  servers: Draft;
  hooks: Draft;
  /** The person's entries for our two servers. */
  entries: (ServerEntry & { name: ServerName })[];
}

export async function readOwnSettings({ person }: Service, client: LocalClient): Promise<OwnSettings> {
  async function draftOf(file: string): Promise<Draft> {
    const bytes = asUser(person, () => bytesOf(file));
    return { ...(await configOf(file, bytes)), edits: [] };
  }
  const servers = await draftOf(client.config);
  const hooks = client.hooks && client.hooks !== client.config ? await draftOf(client.hooks) : servers;
  const isOurs = (entry: ServerEntry): entry is OwnSettings['entries'][number] =>
    SERVERS.some((name) => name === entry.name) && asUser(person, () => serverOf(entry)) === entry.name;
  return { client, servers, hooks, entries: entriesIn(servers, client.servers).filter(isOurs) };
}

export const hasOwnHook = ({ client, hooks }: OwnSettings): boolean =>
  hasHook(client) && hooksIn(hooks.value, client.hook.settings).length > 0;

/** Takes out every handler of ours, and the hook's server. */
export async function removeOwnHook({ client, servers, hooks }: OwnSettings): Promise<void> {
  if (!hasHook(client)) return;
  await removeHandlers(hooks, client.hook.settings);
  const server = hookServerIn(servers, client.servers);
  if (server) await change(servers, { path: placeOfEntry(servers, client.servers, server.name) });
}

/** Points each server's entry at `copy`. It keeps its toolsets, but its socket, home and bake are replaced by `env`. */
export async function pointServers(own: OwnSettings, copy: Copy, env: Record<string, string> = {}): Promise<void> {
  const { client, servers, entries } = own;
  const cleared = Object.fromEntries([...CARRIED, 'STORAGE_PATH'].map((name) => [name, undefined]));
  for (const { name, argv } of entries) {
    const at = placeOfEntry(servers, client.servers, name);
    const flags = name === 'swordsman' ? withToolsets([], toolsetsOf(argv)) : argv.slice(scriptIndex(argv) + 1);
    await setMembers(servers, at, client.servers.launch([copy.node, scriptOf(copy, name), ...flags]));
    await setMembers(servers, [...at, client.servers.envMember], { ...cleared, ...env });
  }
}
