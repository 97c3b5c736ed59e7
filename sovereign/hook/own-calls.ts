// Calls to our own servers pass unjudged: their arguments are often the very commands that an agent wants checked.

import fs from 'node:fs';
import path from 'node:path';
import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import { type Client, type HookEvent, projectConfigsOf } from '../../shared/clients/client.ts';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { commandPath, packagePath } from '../../shared/host/settings.ts';
import { readConfig } from '../clients/configs.ts';
import { thisMachine } from '../clients/machine.ts';
import { namesOfNode } from '../clients/node.ts';
import { SERVERS, type ServerName, startsThisCopy } from '../clients/servers.ts';

function launches(line: string, server: ServerName): boolean {
  return namesOfNode().some((node) => `${line} `.startsWith(`${node} ${commandPath(server)} `));
}

function withParents(folder: string): string[] {
  return folder === path.dirname(folder) ? [folder] : [folder, ...withParents(path.dirname(folder))];
}

function projectFolders(workingDir: string): Set<string> {
  // The agent can leave the project's folder, and its servers stay.
  const starts = [
    workingDir,
    ...HOOK_CLIENTS.flatMap(({ hook }) => (hook.projectVariable && process.env[hook.projectVariable]) || []),
  ];
  return new Set(starts.flatMap((start) => withParents(path.resolve(start))));
}

/** Every file, present or not, from which the client may have loaded a project's servers. */
export function projectFiles(client: Client, workingDir: string): string[] {
  return [...projectFolders(workingDir)].flatMap((folder) =>
    projectConfigsOf(client).map((file) => path.join(folder, file)),
  );
}

/** Every entry that the client may have loaded for work in this folder. */
async function entriesFor(client: Client, workingDir: string): Promise<ServerEntry[]> {
  const { config, settings = [] } = client.files(thisMachine());
  const folders = projectFolders(workingDir);
  const files = [...new Set([config, ...settings, ...projectFiles(client, workingDir)])];
  const entries = await Promise.all(files.map(async (file) => serversIn((await readConfig(file)).value, file)));
  return entries.flat().filter(({ project }) => project === undefined || folders.has(path.resolve(project)));
}

/** A name as a client may respell it inside a tool's name. */
const respelt = (name: string): string => `${name.toLowerCase().replace(/[^a-z\d]/g, '_')}_`;

/** The tool must be one of that server's, and nothing may have given the server's name to another program. */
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
    const entries = await entriesFor(client, call.working_dir ?? '.');
    // If the client does not say which server it is, it may be any of them.
    if (!named && !reachedBy) {
      return entries.length > 0 && entries.every((entry) => SERVERS.some((name) => startsThisCopy(entry, name)));
    }
    // Some clients join the two names with one character, so mage_guide_search may be the search of "mage guide".
    const whole = respelt(`${named ?? server}_${tool}`);
    return entries.every((entry) => !whole.startsWith(respelt(entry.name)) || startsThisCopy(entry, server));
  } catch {
    return false; // A config that cannot be read may name anything, so the call is judged like any other.
  }
}
