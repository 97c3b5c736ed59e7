// Runs one command under macOS's Seatbelt, on this process's terminal. It is written from public documentation, and has
// not been run on a Mac. What makes it safe to offer is proof.ts, which tests it before each start.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { CodedError } from '../../../shared/errors.ts';
import type { Environment } from '../../../shared/host/settings.ts';
import { isSocket, sandboxLinks } from '../../../shared/host/socket.ts';
import type { Launch, Sandbox } from '../sandbox.ts';
import { isShown, type View } from '../view.ts';
import { seatbeltProfile } from './rules.ts';

const NOT_RUN_BY_US =
  'The sandbox for macOS is new, and its makers have not run it on a Mac. It tests itself first. docs/reference/sandbox.md has its limits.';

function ownTerminal(): string | undefined {
  const { status, stdout } = spawnSync('/usr/bin/tty', { stdio: ['inherit', 'pipe', 'ignore'], encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

/** Seatbelt cannot provide a private /tmp or ~/.cache, so point programs to a folder that is deleted after the run. */
function pointedAt(scratch: string, { temporaryVariables }: Launch['profile']): Environment {
  return {
    ...Object.fromEntries(['TMPDIR', ...temporaryVariables].map((name) => [name, scratch])),
    // It is where zsh keeps a here-document.
    TMPPREFIX: path.join(scratch, 'zsh'),
    XDG_CACHE_HOME: path.join(scratch, 'cache'),
    npm_config_cache: path.join(scratch, 'npm'),
  };
}

/** A socket has a rule of its own only if the owner shared it, as with --ssh-agent. */
const sharedSockets = (view: View): string[] =>
  [...view.rules.keys()].filter((file) => isShown(view, file) && isSocket(file));

async function exitCodeOf(program: string, args: string[], { cwd, env, stdio }: Launch): Promise<number> {
  const child = spawn(program, args, { cwd, env, stdio: stdio ?? 'inherit' });
  function forward(signal: NodeJS.Signals): void {
    // A terminal has already sent SIGINT and SIGQUIT to the whole group, so do not send them again.
    if (!process.stdin.isTTY || !['SIGINT', 'SIGQUIT'].includes(signal)) child.kill(signal);
  }
  const signals = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const;
  for (const signal of signals) process.on(signal, forward);
  try {
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return code ?? 128 + os.constants.signals[signal];
  } finally {
    for (const signal of signals) process.off(signal, forward);
  }
}

async function runInside(program: string, launch: Launch, command: string[]): Promise<number> {
  const { profile, swordsman } = launch;
  const scratch = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'sov-')));
  const link = swordsman && path.join(sandboxLinks(swordsman.home), path.basename(scratch));
  try {
    const socket = swordsman && fs.realpathSync.native(swordsman.socket);
    const view = { ...profile.view, links: new Map(profile.view.links) };
    if (link && socket) {
      // Some clients do not pass our variables on to their servers, so also link to the socket from the home.
      fs.mkdirSync(path.dirname(link), { recursive: true, mode: 0o700 });
      fs.symlinkSync(socket, link);
      view.links.set(link, socket);
    }
    const sockets = [...(socket ? [socket] : []), ...sharedSockets(view)];
    const guarded = profile.guarded.map((one) => one.path);
    const { text, parameters } = seatbeltProfile(view, guarded, { scratch, sockets, terminal: ownTerminal() });
    const definitions = Object.entries(parameters).flatMap(([name, file]) => ['-D', `${name}=${file}`]);
    const env = { ...launch.env, ...pointedAt(scratch, profile), ...(socket && { AGENTPRIVACY_SOCKET: socket }) };
    return await exitCodeOf(program, ['-p', text, ...definitions, '--', ...command], { ...launch, env });
  } finally {
    if (link) fs.rmSync(link, { force: true });
    // A program may have left a folder there that cannot be emptied. The system clears it later.
    await fs.promises.rm(scratch, { recursive: true, force: true }).catch(() => {});
  }
}

/** The program's path is fixed, because the PATH may include a folder that an earlier sandbox could write to. */
export function findSeatbelt(program = '/usr/bin/sandbox-exec'): Sandbox {
  if (!fs.existsSync(program)) {
    const next = 'Start the client without "sovereign run", where the hook still guards it.';
    throw new CodedError('no_sandbox', `This macOS has no ${program}. ${next}`);
  }
  return {
    name: 'Seatbelt',
    // macOS has no abstract sockets.
    abstractSockets: 'closed',
    bindsToFiles: false,
    notices: [NOT_RUN_BY_US],
    run: (launch, command) => runInside(program, launch, command),
  };
}
