// Starts one Swordsman for this user and home when it is first needed, as gpg-agent is started. Its files are in the
// keystore, which no other user can enter. Two at once would do no harm, since they sign under one lock.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { fitsSocket } from '../../shared/host/socket.ts';

/** A start that takes longer is given up, and another may be tried. */
const START_MS = 8000;

/** This file runs from a chunk in dist/sovereign. The package's own resolver takes longer to load than a hook can spare. */
const SWORDSMAN = fileURLToPath(new URL('../swordsman/main.js', import.meta.url));

const statsOf = (file: string): fs.Stats | undefined => fs.statSync(file, { throwIfNoEntry: false });

/** Each build has a socket of its own, so none is ever served by an older one. Undefined if there can be none. */
export function onDemandSocket(home: string): string | undefined {
  const keystore = path.join(home, 'swordsman');
  const { ino, mtimeMs } = fs.statSync(SWORDSMAN);
  const file = path.join(keystore, 'run', `${ino.toString(36)}-${Math.round(mtimeMs).toString(36)}`);
  // Root must not leave its files in another user's keystore. Windows has neither user ids nor such sockets.
  const isOurs = process.getuid && statsOf(keystore)?.uid === process.getuid();
  return isOurs && fitsSocket(file) ? file : undefined;
}

const argumentsFor = (socket: string): string[] => [SWORDSMAN, 'serve', '--on-demand', '--socket', socket];

/** It outlives the client, and serves others too, so it takes none of the client's variables but our own settings. */
function environmentFor(home: string): NodeJS.ProcessEnv {
  const ours = Object.entries(process.env).filter(([name]) => /^(HOME|AGENTPRIVACY_\w+|STORAGE_\w+)$/.test(name));
  return { ...Object.fromEntries(ours), AGENTPRIVACY_HOME: home };
}

async function spawnOn(socket: string, home: string): Promise<void> {
  const { spawn } = await import('node:child_process');
  const child = spawn(process.execPath, argumentsFor(socket), {
    env: environmentFor(home),
    cwd: '/',
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  // It prints a line once it listens. If it fails, the caller finds no socket.
  await new Promise((resolve) => {
    child.on('error', resolve).stdout.on('data', resolve).on('close', resolve);
    setTimeout(resolve, START_MS).unref();
  });
  child.stdout.destroy();
  child.unref();
}

/** Returns once a start has been tried, by this process or by another that got there first. */
export async function startOnDemand(socket: string, home: string, isUp: () => Promise<boolean>): Promise<void> {
  const marker = `${socket}.starting`;
  const isFresh = (): boolean => Math.abs(Date.now() - (statsOf(marker)?.mtimeMs ?? 0)) < START_MS;
  fs.mkdirSync(path.dirname(socket), { recursive: true, mode: 0o700 });
  if (fs.existsSync(marker) && !isFresh()) fs.rmSync(marker, { force: true });
  try {
    fs.closeSync(fs.openSync(marker, 'wx', 0o600));
  } catch {
    while (isFresh() && !(await isUp())) await new Promise((resolve) => setTimeout(resolve, 25));
    return;
  }
  try {
    if (!(await isUp())) await spawnOn(socket, home);
  } finally {
    fs.rmSync(marker, { force: true });
  }
}

/** The pid that the Swordsman on this socket wrote down. It may by now be another process's. */
export function pidOn(socket: string): number {
  try {
    return Number(fs.readFileSync(`${socket}.pid`, 'utf8'));
  } catch {
    return 0;
  }
}

async function commandLineOf(pid: number): Promise<string> {
  if (process.platform === 'linux') return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
  const { execFileSync } = await import('node:child_process');
  return execFileSync('/bin/ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' }).trim();
}

/**
 * Clears the way past a Swordsman that hangs. It may hold the lock, so it is killed, but only if the system shows that
 * this pid runs our very command. One that is spared finds its socket gone when it wakes, and leaves.
 */
export async function endOnDemand(socket: string, pid: number): Promise<void> {
  // Another hook has already replaced it.
  if (!Object.is(pidOn(socket), pid)) return;
  fs.rmSync(socket, { force: true });
  try {
    // A /proc from another pid namespace describes other processes than those that we would signal.
    if (process.platform === 'linux' && fs.readlinkSync('/proc/self') !== String(process.pid)) return;
    if (pid > 0 && (await commandLineOf(pid)).endsWith(` ${argumentsFor(socket).join(' ')}`))
      process.kill(pid, 'SIGKILL');
  } catch {
    // It has gone, or nothing can be proved.
  }
}
