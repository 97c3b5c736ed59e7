// Runs the system's own programs. They are looked for only in root's folders, since PATH may be the person's.
import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';

const FOLDERS = ['/usr/sbin', '/usr/bin', '/sbin', '/bin'];

export const SYSTEM_PATH: string = FOLDERS.join(':');

export const findTool = (name: string): string | undefined =>
  FOLDERS.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));

function spawnTool(name: string, args: string[]): SpawnSyncReturns<string> {
  const file = findTool(name);
  if (!file) throw new CodedError('no_tool', `A system install needs ${name}, which is not here. Install it first.`);
  return spawnSync(file, args, {
    env: { PATH: SYSTEM_PATH, LC_ALL: 'C' },
    cwd: '/',
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
}

/** Returns what it printed, or undefined if it failed. */
export function tryTool(name: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnTool(name, args);
  return status === 0 ? stdout.trim() : undefined;
}

export function runTool(name: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnTool(name, args);
  if (status === 0) return stdout.trim();
  throw new CodedError('tool_failed', `"${[name, ...args].join(' ')}" failed (${stderr?.trim() || `exit ${status}`}).`);
}
