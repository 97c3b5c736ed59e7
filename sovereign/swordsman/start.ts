// Starts a Swordsman's process, whether it is to serve or to run one of the owner's commands.
import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/**
 * This file is two folders below the package's root, in the source and in dist/. `commandPath` gives the same path, but
 * takes longer to load than a hook can spare.
 */
export const SWORDSMAN_SCRIPT: string = fileURLToPath(new URL('../../dist/swordsman/main.js', import.meta.url));

export function startSwordsman(args: string[], options: SpawnOptions): ChildProcess {
  // Most runs of the hook start no process, so they do not load this module.
  const { spawn } = process.getBuiltinModule('node:child_process');
  return spawn(process.execPath, [SWORDSMAN_SCRIPT, ...args], options);
}
