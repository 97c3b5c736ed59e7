// Whether this person can have a system install, and the command that makes one.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { commandPath, readSettings } from '../../shared/host/settings.ts';
import { isRoot, ownService } from '../../shared/host/system.ts';
import { shellWord } from '../../shared/text.ts';

/** A container may run as an id that has no name. */
function userName(): string | undefined {
  try {
    return os.userInfo().username;
  } catch {
    return undefined;
  }
}

/** A relative folder in the PATH would let a project supply the program that is given the person's password. */
function findSudo(): string | undefined {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, 'sudo')).find((file) => fs.existsSync(file));
}

/** Root is not offered a system install, because root's scripts could read the key anyway. */
export function canInstallSystem(): boolean {
  return ['linux', 'darwin'].includes(process.platform) && !isRoot() && Boolean(userName() && findSudo());
}

/** Node and the script are named in full, because sudo has a PATH of its own, which often has neither. */
const installArguments = (clients: string[], bake: string | undefined): string[] => [
  ...[process.execPath, commandPath('sovereign'), 'system', 'install'],
  ...['--user', ownService()?.person.name ?? userName() ?? 'USER'],
  ...clients.flatMap((name) => ['--client', name]),
  ...(bake ? ['--bake', bake] : []),
  // Sudo passes on none of our variables.
  ...(process.env.AGENTPRIVACY_HOME ? ['--home', readSettings().home] : []),
];

export const installCommand = (clients: string[], bake?: string): string =>
  ['sudo', ...installArguments(clients, bake)].map(shellWord).join(' ');

/** It shares our terminal, so the person's password goes to sudo alone. Returns whether it succeeded. */
export async function installSystem(clients: string[], bake: string | undefined): Promise<boolean> {
  const words = [...installArguments(clients, bake), '--yes'];
  return !(await execa(findSudo() ?? 'sudo', words, { stdio: 'inherit', reject: false })).failed;
}
