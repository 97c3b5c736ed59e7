// Runs the wrapped server. Neither it nor any process that it starts, as npx does, may outlive the proxy.
import { spawn, spawnSync } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { CodedError } from '../../shared/errors.ts';
import { quoted } from '../../shared/text.ts';

/** Clients kill the proxy two seconds after they ask it to stop. */
const KILL_AFTER_MS = 1000;
const isWindows = process.platform === 'win32';

export interface Child {
  input: Writable;
  output: Readable;
  /** Resolves to the exit code, once all of the server's output has been read. */
  ended: Promise<number>;
  /** Sends SIGTERM, and then SIGKILL if the server has not exited. */
  stop(): void;
}

function signalAll(pid: number, signal: NodeJS.Signals): void {
  try {
    if (isWindows) spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
    else process.kill(-pid, signal);
  } catch {
    // The processes have already exited.
  }
}

export async function startChild([program = '', ...args]: string[]): Promise<Child> {
  const child = execa(program, args, { detached: !isWindows, buffer: false, reject: false, stderr: 'inherit' });
  const { pid } = child;
  if (pid === undefined) {
    const { code } = await child;
    throw new CodedError('server_failed', `${quoted(program)} did not start (${code}). Give its absolute path.`);
  }
  // If the proxy gets SIGKILL, it cannot clean up. This shell then sees its pipe close, and kills the server's group.
  const script = `read _; kill -s KILL -- -${pid}`;
  const watcher = isWindows
    ? undefined
    : spawn('/bin/sh', ['-c', script], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {});

  const exited = new Promise<number | null>((resolve) => child.once('exit', resolve));
  const ended = exited.then(async (code) => {
    if (!isWindows) signalAll(pid, 'SIGKILL');
    watcher?.kill('SIGKILL');
    // Limit the wait, because a process that left the group may keep the output open indefinitely.
    await Promise.race([child, sleep(5 * KILL_AFTER_MS)]);
    return code ?? 1;
  });

  function stop(): void {
    if (child.exitCode !== null || child.signalCode !== null) return;
    signalAll(pid as number, 'SIGTERM');
    const timer = setTimeout(() => signalAll(pid as number, 'SIGKILL'), KILL_AFTER_MS);
    void exited.then(() => clearTimeout(timer));
  }

  return { input: child.stdin, output: child.stdout, ended, stop };
}
