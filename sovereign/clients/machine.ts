// Where the clients keep their files on a machine.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Client, ClientFiles, Hook, Machine } from '../../shared/clients/client.ts';
import { CLIENTS } from '../../shared/clients/index.ts';
import { ifPresent } from '../../shared/host/files.ts';

export type LocalClient = Client & ClientFiles;
export type LocalHookClient = LocalClient & { hook: Hook; hooks: string };

export const hasHook = (client: LocalClient): client is LocalHookClient => Boolean(client.hook && client.hooks);

export function machineOf(platform: string, home: string, env: Machine['env'], packages: string[] = []): Machine {
  const { join } = platform === 'win32' ? path.win32 : path.posix;
  const applications =
    platform === 'win32'
      ? env.APPDATA || join(home, 'AppData', 'Roaming')
      : platform === 'darwin'
        ? join(home, 'Library', 'Application Support')
        : env.XDG_CONFIG_HOME || join(home, '.config');
  const caches =
    platform === 'win32'
      ? env.LOCALAPPDATA || join(home, 'AppData', 'Local')
      : platform === 'darwin'
        ? join(home, 'Library', 'Caches')
        : env.XDG_CACHE_HOME || join(home, '.cache');
  return { platform, env, home, applications, caches, packages, join };
}

export function thisMachine(): Machine {
  const { platform, env } = process;
  const store = platform === 'win32' && env.LOCALAPPDATA && path.join(env.LOCALAPPDATA, 'Packages');
  return machineOf(platform, os.homedir(), env, store ? ifPresent(() => fs.readdirSync(store)) : []);
}

/** Of a config's names, the one that holds our entries, or else the first that is there. */
function withConfigInUse(files: ClientFiles): ClientFiles {
  if (!files.otherConfigs) return files;
  const names = [files.config, ...files.otherConfigs];
  const present = names.filter((file) => fs.existsSync(file));
  function holdsOurs(file: string): boolean {
    try {
      return /dist[/\\]+(mage|swordsman)[/\\]+main\.js/.test(fs.readFileSync(file, 'utf8'));
    } catch {
      return false; // Why it cannot be read is reported when it is parsed.
    }
  }
  const config = present.find(holdsOurs) ?? present[0] ?? files.config;
  return { ...files, config, otherConfigs: names.filter((file) => file !== config) };
}

/** Every client, installed or not, with the paths of its files here. */
export function localClients(machine = thisMachine()): LocalClient[] {
  return CLIENTS.map((client) => ({ ...client, ...withConfigInUse(client.files(machine)) }));
}

export function isInstalled({ folder, config }: ClientFiles): boolean {
  // Setup may have made this folder only to hold another client's hook, and that is no sign of this client.
  return fs.existsSync(config) || (fs.existsSync(folder) && fs.readdirSync(folder).join() !== 'hooks');
}
