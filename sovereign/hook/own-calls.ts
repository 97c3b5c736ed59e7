// Calls to our own servers pass unjudged: their arguments are often the very commands that an agent wants checked.

import fs from 'node:fs';
import path from 'node:path';
import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import type { Client, HookEvent } from '../../shared/clients/client.ts';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { commandPath, packagePath } from '../../shared/host/settings.ts';
import { readConfig } from '../clients/configs.ts';
import { thisMachine } from '../clients/machine.ts';
import { SERVERS, type ServerName, startsThisCopy } from '../clients/servers.ts';

function launches(line: string, server: ServerName): boolean {
  return [process.execPath, 'node'].some((node) => `${line} `.startsWith(`${node} ${commandPath(server)} `));
}

function withParents(folder: string): string[] {
  return folder === path.dirname(folder) ? [folder] : [folder, ...withParents(path.dirname(folder))];
}

/** Every entry that the client may have loaded for work in this folder. */
async function entriesFor(client: Client, workingDir: string): Promise<ServerEntry[]> {
  const { projectConfig } = client;
  // The agent can leave the project's folder, and its servers stay.
  const starts = [
    workingDir,
    ...HOOK_CLIENTS.flatMap(({ hook }) => (hook.projectVariable && process.env[hook.projectVariable]) || []),
  ];
  const folders = new Set(starts.flatMap((start) => withParents(path.resolve(start))));
  const inProjects = projectConfig ? [...folders].map((folder) => path.join(folder, projectConfig)) : [];
  const files = [client.files(thisMachine()).config, ...inProjects];
  const entries = await Promise.all(files.map(async (file) => serversIn((await readConfig(file)).value, file)));
  return entries.flat().filter(({ project }) => project === undefined || folders.has(path.resolve(project)));
}

/** The tool must be one of that server's, and nothing may have given the server's name to another program. */
export async function isOwnCall({ mcp, call }: HookEvent, client: Client): Promise<boolean> {
  if (!mcp) return false;
  const { tool, reachedBy } = mcp;
  const server = SERVERS.find((name) => (reachedBy ? launches(reachedBy, name) : name === mcp.server));
  if (!server) return false;
  const tools: Record<ServerName, string[]> = JSON.parse(
    fs.readFileSync(packagePath('dist', 'own-tools.json'), 'utf8'),
  );
  if (!tools[server].includes(tool)) return false;
  try {
    const entries = await entriesFor(client, call.working_dir ?? '.');
    return entries.every((entry) => entry.name !== (mcp.server ?? server) || startsThisCopy(entry, server));
  } catch {
    return false; // A config that cannot be read may name anything, so the call is judged like any other.
  }
}
