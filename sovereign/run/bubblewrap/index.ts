// Runs one command inside bubblewrap, on this process's terminal.
import { type StdioOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../../shared/errors.ts';
import { objectIn, tryJson } from '../../../shared/json.ts';
import type { Launch, Sandbox } from '../sandbox.ts';
import { SYSTEM_PROGRAMS } from '../view.ts';
import { abstractSocketGuard, hasFilter, systemCallFilter } from './kernel.ts';
import { mountArguments, withSocketsHidden } from './mounts.ts';
import { explainFailure } from './trouble.ts';

const ISOLATION = ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', '--die-with-parent'];
const DEVICES = ['--proc', '/proc', '--dev', '/dev'];

/**
 * Ctrl-C also reaches bubblewrap and would end the sandbox. So bubblewrap ignores these signals, but the command does
 * not.
 */
const IGNORING_SIGNALS = ['-c', 'trap "" HUP INT QUIT TERM; exec "$@"', 'sh'];
const DEFAULT_SIGNALS = ['/usr/bin/env', '--default-signal', '--'];

function isInForeground(): boolean {
  const [, , group, , , foreground] = fs
    .readFileSync('/proc/self/stat', 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return group === foreground;
}

/** Passes on a signal that was sent to this process alone. Returns the function that stops doing so. */
function forwardSignals(init: Promise<number>): () => void {
  async function forward(signal: NodeJS.Signals): Promise<void> {
    // The terminal has already sent these signals to the whole foreground group.
    if (['SIGINT', 'SIGQUIT'].includes(signal) && isInForeground()) return;
    const pid = await init;
    try {
      const [command] = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ');
      if (command) process.kill(Number(command), signal);
      else process.kill(pid, 'SIGKILL');
    } catch {
      // The process has already exited.
    }
  }
  const signals = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const;
  for (const signal of signals) process.on(signal, forward);
  return () => {
    for (const signal of signals) process.off(signal, forward);
  };
}

const isRunning = (pid: number): boolean => fs.existsSync(`/proc/${pid}/root`);

/** Returns the command's exit code, once nothing at all runs inside. */
async function runInside(bubblewrap: string, launch: Launch, command: string[]): Promise<number> {
  const { profile, swordsman, standIn, cwd } = launch;
  const stdio = launch.stdio ?? 'inherit';
  // Some clients do not pass our variables on to their servers, so the socket also has a fixed path in the home.
  const socket = swordsman && path.join(swordsman.home, 'outside.sock');
  const env = { ...launch.env, ...(socket && { AGENTPRIVACY_SOCKET: socket }) };
  const [ARGUMENTS, FILTER, INFO] = [3, 4, 5];
  const descriptors: StdioOptions = [stdio, stdio, stdio, 'pipe', 'pipe', 'pipe'];
  const open = (file: string): number => descriptors.push(fs.openSync(file, 'r')) - 1;
  const options = [
    ...[...ISOLATION, ...DEVICES, ...mountArguments(withSocketsHidden(profile.view), open)],
    ...(socket ? ['--ro-bind', swordsman.socket, socket] : []),
    ...(standIn ? ['--ro-bind', standIn.folder, standIn.for] : []),
    ...['--chdir', cwd, '--seccomp', `${FILTER}`, '--info-fd', `${INFO}`],
  ];
  const args = [...IGNORING_SIGNALS, bubblewrap, '--args', `${ARGUMENTS}`, '--', ...DEFAULT_SIGNALS, ...command];
  const child = spawn('/bin/sh', args, { env, stdio: descriptors });
  for (const fd of descriptors) if (typeof fd === 'number') fs.closeSync(fd);
  const pipes = child.stdio as unknown as (Readable & Writable)[];
  // Ignore write errors. If bubblewrap exits without reading these pipes, its exit code reports the failure.
  pipes[ARGUMENTS]?.on('error', () => {}).end(options.map((option) => `${option}\0`).join(''));
  pipes[FILTER]?.on('error', () => {}).end(systemCallFilter());

  const init = text(pipes[INFO] as Readable).then((info) => Number(objectIn(tryJson(info))['child-pid']));
  const stopForwarding = forwardSignals(init);
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  // Wait for the sandbox's first process. It dies just after bubblewrap does, and kills whatever the command left
  // running.
  for (let waits = 0; waits < 200 && isRunning(await init); waits++) await sleep(5);
  stopForwarding();
  return code ?? 128 + os.constants.signals[signal];
}

const OPEN_SOCKETS =
  "This machine cannot close abstract sockets, such as X11's, to the sandbox. That needs Linux 6.12 with Landlock, and Perl.";

const unavailable = (cause: string): CodedError =>
  new CodedError(
    'no_sandbox',
    `${cause} Otherwise run the Swordsman as a second user, as docs/reference/servers.md describes.`,
  );

/** Finds bubblewrap, and checks that it can start a sandbox on this machine. */
export function findBubblewrap(): Sandbox {
  if (!hasFilter()) throw unavailable('On Linux, "sovereign run" needs x86-64 or Arm64.');
  const program = SYSTEM_PROGRAMS.map((folder) => path.join(folder, 'bwrap')).find((file) => fs.existsSync(file));
  if (!program) throw unavailable('bubblewrap is not installed. Install your system\'s "bubblewrap" package.');
  const trial = [...ISOLATION, '--ro-bind', '/', '/', ...DEVICES, ...DEFAULT_SIGNALS, '/bin/sh', '-c', ':'];
  const { status, signal, stderr, error } = spawnSync(program, trial, { encoding: 'utf8' });
  if (status !== 0) throw unavailable(explainFailure(stderr || error?.message || `exit ${status ?? signal}`));
  const launcher = abstractSocketGuard();
  return {
    name: 'bubblewrap',
    abstractSockets: launcher ? 'closed' : 'open',
    bindsToFiles: true,
    notices: launcher ? [] : [OPEN_SOCKETS],
    run: (launch, command) => runInside(program, launch, [...(launcher ?? []), ...command]),
  };
}
