// Starts one Swordsman for this user and home when it is first needed, as gpg-agent is started. Its files are in the
// keystore, which no other user can enter. Two at once would do no harm, since they sign under one lock.

import fs from 'node:fs';
import path from 'node:path';
import { errnoOf } from '../../shared/errors.ts';
import { connectSocket } from '../../shared/host/socket.ts';
import { SWORDSMAN_SCRIPT, startSwordsman } from './start.ts';

/** A start that takes longer is given up, and another may be tried. */
const START_MS = 8000;

const statsOf = (file: string): fs.Stats | undefined => fs.statSync(file, { throwIfNoEntry: false });

const isUp = (socket: string): Promise<boolean> =>
  connectSocket(socket).then(
    (probe) => probe.destroy().destroyed,
    () => false,
  );

const argumentsFor = (socket: string): string[] => ['serve', '--on-demand', '--socket', socket];

/**
 * The Swordsman outlives this client and serves others, so it gets only our own settings from the client's environment.
 */
function environmentFor(home: string): NodeJS.ProcessEnv {
  const ours = Object.entries(process.env).filter(([name]) =>
    /^(HOME|USERPROFILE|SystemRoot|AGENTPRIVACY_\w+|STORAGE_\w+)$/i.test(name),
  );
  return { ...Object.fromEntries(ours), AGENTPRIVACY_HOME: home };
}

async function spawnOn(socket: string, home: string): Promise<void> {
  const child = startSwordsman(argumentsFor(socket), {
    env: environmentFor(home),
    cwd: '/',
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  // It prints a line once it listens. If it fails, the caller finds no socket.
  await new Promise((resolve) => {
    child.on('error', resolve).stdout?.on('data', resolve).on('close', resolve);
    setTimeout(resolve, START_MS).unref();
  });
  child.stdout?.destroy();
  child.unref();
}

function pidIn(file: string): number {
  try {
    return Number(fs.readFileSync(file, 'utf8'));
  } catch {
    return 0;
  }
}

/** Whether the process that left this marker is still starting a Swordsman. One that was killed leaves it behind. */
function isStarting(marker: string): boolean {
  const pid = pidIn(marker);
  if (!(pid > 0) || Math.abs(Date.now() - (statsOf(marker)?.mtimeMs ?? 0)) >= START_MS) return false;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Creates the marker, or returns false if another process has. It is linked into place, so it always contains a pid.
 */
function claim(marker: string): boolean {
  const draft = `${marker}.${process.pid}`;
  fs.writeFileSync(draft, String(process.pid), { mode: 0o600 });
  try {
    if (fs.existsSync(marker) && !isStarting(marker)) fs.rmSync(marker, { force: true });
    fs.linkSync(draft, marker);
    return true;
  } catch (error) {
    // If the file system has no hard links, each process goes ahead and starts a Swordsman.
    return errnoOf(error) !== 'EEXIST';
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Returns once a start has been tried, by this process or by another that got there first. */
export async function startOnDemand(socket: string, home: string): Promise<void> {
  const marker = `${socket}.starting`;
  fs.mkdirSync(path.dirname(socket), { recursive: true, mode: 0o700 });
  while (!claim(marker)) {
    while (isStarting(marker) && !(await isUp(socket))) await new Promise((resolve) => setTimeout(resolve, 25));
    // A process that finished starting a Swordsman has removed its marker.
    if (!fs.existsSync(marker) || (await isUp(socket))) return;
  }
  try {
    if (!(await isUp(socket))) await spawnOn(socket, home);
  } finally {
    fs.rmSync(marker, { force: true });
  }
}

/** The pid that the Swordsman on this socket wrote down. It may by now be another process's. */
export const pidOn = (socket: string): number => pidIn(`${socket}.pid`);

async function commandLineOf(pid: number): Promise<string> {
  if (process.platform === 'linux') return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
  const { execFileSync } = await import('node:child_process');
  return execFileSync('/bin/ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' }).trim();
}

/**
 * Removes a Swordsman that hangs. It may hold the lock, so it is killed, but only if the system confirms that this pid
 * runs our exact command. If it is not killed, it exits when it wakes and finds that its socket is gone.
 */
export async function endOnDemand(socket: string, pid: number): Promise<void> {
  // Another hook has already replaced it.
  if (!Object.is(pidOn(socket), pid)) return;
  fs.rmSync(socket, { force: true });
  try {
    // A /proc from another pid namespace describes other processes than those that we would signal.
    if (process.platform === 'linux' && fs.readlinkSync('/proc/self') !== String(process.pid)) return;
    if (pid > 0 && (await commandLineOf(pid)).endsWith(` ${SWORDSMAN_SCRIPT} ${argumentsFor(socket).join(' ')}`))
      process.kill(pid, 'SIGKILL');
  } catch {
    // The process has gone, or it cannot be identified.
  }
}
