// Starts a server from its command line as a client would, and keeps what it says on stderr in case it fails. Doctor
// tests a config's entries this way. To use a Swordsman, see swordsman/connect.ts.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { execa } from 'execa';
import { CodedError } from '../shared/errors.ts';
import type { Environment } from '../shared/host/settings.ts';
import { connectClient, type McpClient } from './mcp-client.ts';
import { within } from './requests.ts';

const ANSWER_PATIENCE_MS = 60_000;
const EXIT_PATIENCE_MS = 3000;
const SEE_WHY = 'Start it in a terminal to see why.';

export interface RunningServer extends McpClient {
  pid: number | undefined;
  close(): Promise<void>;
}

const patiently = <T>(work: Promise<T>): Promise<T> => within(ANSWER_PATIENCE_MS, work, 'The server', SEE_WHY);

async function stop(child: ChildProcess): Promise<void> {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  child.stdin?.end();
  const timers = [
    setTimeout(() => child.kill(), EXIT_PATIENCE_MS),
    setTimeout(() => child.kill('SIGKILL'), 2 * EXIT_PATIENCE_MS),
  ];
  await once(child, 'exit');
  timers.forEach(clearTimeout);
}

/** Puts a time limit on each of a child's answers, and on its exit. */
export function runningServer(child: ChildProcess, client: McpClient): RunningServer {
  return {
    pid: child.pid,
    tools: () => patiently(client.tools()),
    call: (tool, input) => patiently(client.call(tool, input)),
    close: () => stop(child),
  };
}

/** The server gets exactly `env`, and nothing of ours. */
export async function startServer(
  command: string,
  args: string[],
  env: Environment,
  cwd?: string,
): Promise<RunningServer> {
  const child = execa(command, args, { env, cwd, extendEnv: false, buffer: { stdout: false }, reject: false });
  try {
    const broken = (): CodedError => new CodedError('server_failed', `The server stopped answering. ${SEE_WHY}`);
    const client = await patiently(connectClient({ input: child.stdout, output: child.stdin }, 'sovereign', broken));
    return runningServer(child, client);
  } catch {
    await stop(child);
    const { stderr, originalMessage, shortMessage } = await child;
    const why = stderr.trim().slice(-500) || originalMessage || shortMessage;
    throw new CodedError('server_failed', `The server did not start: ${why}`);
  }
}
