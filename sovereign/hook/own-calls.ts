// Calls to our own servers are not judged, because their arguments are often commands that the agent only wants
// checked.

import fs from 'node:fs';
import path from 'node:path';
import { serversIn } from '../../guard/config/servers.ts';
import { type Client, type HookEvent, projectConfigsOf } from '../../shared/clients/client.ts';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { commandPath, packagePath } from '../../shared/host/settings.ts';
import { readConfig } from '../clients/configs.ts';
import { thisMachine } from '../clients/machine.ts';
import { namesOfNode } from '../clients/node.ts';
import { isSafeFromProject, SERVERS, type ServerName, startsThisCopy } from '../clients/servers.ts';
import { boundedFolder } from './folder.ts';

function launches(line: string, server: ServerName): boolean {
  return namesOfNode().some((node) => `${line} `.startsWith(`${node} ${commandPath(server)} `));
}

function withParents(folder: string): string[] {
  return folder === path.dirname(folder) ? [folder] : [folder, ...withParents(path.dirname(folder))];
}

function projectFolders(workingDir: string): Set<string> {
  // The client keeps a project's servers loaded even after the agent leaves that project's folder.
  const starts = [
    boundedFolder(workingDir),
    ...HOOK_CLIENTS.flatMap(({ hook }) => (hook.projectVariable && process.env[hook.projectVariable]) || []),
  ];
  return new Set(starts.flatMap((start) => withParents(path.resolve(start))));
}

const resolved = (file: string): string => (fs.existsSync(file) ? fs.realpathSync(file) : file);

/** Every file, present or not, from which the client may have loaded a project's servers. */
export function projectFiles(client: Client, workingDir: string): string[] {
  // The home folder is a parent of most projects, but the config in it is the user's and not a project's.
  const usersOwn = resolved(client.files(thisMachine()).config);
  return [...projectFolders(workingDir)]
    .flatMap((folder) => projectConfigsOf(client).map((file) => path.join(folder, file)))
    .filter((file) => resolved(file) !== usersOwn);
}

interface LoadedServer {
  name: string;
  /** Which of this copy's servers it starts, if any. */
  ours: ServerName | undefined;
}

/** Every server that the client may have loaded for work in this folder. */
async function serversFor(client: Client, workingDir: string): Promise<LoadedServer[]> {
  const { config, settings = [] } = client.files(thisMachine());
  const folders = projectFolders(workingDir);
  async function read(file: string, starts: typeof startsThisCopy): Promise<LoadedServer[]> {
    return serversIn((await readConfig(file)).value, file)
      .filter(({ project }) => project === undefined || folders.has(path.resolve(project)))
      .map((entry) => ({ name: entry.name, ours: SERVERS.find((server) => starts(entry, server)) }));
  }
  const found = await Promise.all([
    ...[...new Set([config, ...settings])].map((file) => read(file, startsThisCopy)),
    ...projectFiles(client, workingDir).map((file) => read(file, isSafeFromProject)),
  ]);
  return found.flat();
}

/** A name as a client may respell it inside a tool's name. */
const respelt = (name: string): string => `${name.toLowerCase().replace(/[^a-z\d]/g, '_')}_`;

/**
 * Whether the call goes to one of our servers. The tool must belong to that server, and the configs must show that the
 * server's name starts our program and no other.
 */
export async function isOwnCall({ mcp, call }: HookEvent, client: Client): Promise<boolean> {
  if (!mcp) return false;
  const { server: named, tool, reachedBy } = mcp;
  const tools: Record<ServerName, string[]> = JSON.parse(
    fs.readFileSync(packagePath('dist', 'own-tools.json'), 'utf8'),
  );
  const server = SERVERS.find(
    (name) => tools[name].includes(tool) && (reachedBy ? launches(reachedBy, name) : name === (named ?? name)),
  );
  if (!server) return false;
  try {
    const sources = client.hostedBy ? [client, client.hostedBy] : [client];
    const loaded = (await Promise.all(sources.map((source) => serversFor(source, call.working_dir ?? '.')))).flat();
    // A server that is in no config came from a flag or a plugin, so it could be any program.
    if (!reachedBy && !loaded.some(({ name, ours }) => ours === server && name === (named ?? name))) return false;
    // If the client does not say which server it is, it may be any of them.
    if (!named && !reachedBy) return loaded.every(({ ours }) => ours);
    // Some clients join the two names with one character, so mage_guide_search may be the search of "mage guide".
    const whole = respelt(`${named ?? server}_${tool}`);
    return loaded.every(({ name, ours }) => ours === server || !whole.startsWith(respelt(name)));
  } catch {
    return false; // A config that cannot be read may name anything, so the call is judged like any other.
  }
}
