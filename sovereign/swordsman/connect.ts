// Opens a connection to a Swordsman. This folder is the only part of `sovereign` that finds, starts or talks to one:
// `locate` says where it is, `startSwordsman` starts its process, `connect` reaches its tools, and `askSwordsman` runs
// one of the owner's commands. The hook loads this file for each call, so it imports no library.
import type { ChildProcess } from 'node:child_process';
import { CodedError } from '../../shared/errors.ts';
import { connectSocket, GREETING_MS, silentSocket } from '../../shared/host/socket.ts';
import { type Breakdown, connectClient, type McpClient, type Streams } from '../mcp-client.ts';
import { within } from '../requests.ts';
import { locate, type SwordsmanPlace } from './locate.ts';
import { endOnDemand, pidOn, startOnDemand } from './on-demand.ts';
import { startSwordsman } from './start.ts';

export type { SwordsmanPlace };

export const SEE_DOCTOR = 'The owner can run "sovereign doctor".';

/** No other Swordsman may stand in for one that the owner named, so it is given 9 of the hook's 10 seconds. */
const NAMED_PATIENCE_MS = 9000;

export interface Connection {
  client: McpClient;
  isOpen(): boolean;
  close(): void;
  /** Why the owner's own Swordsman could not be used. This is reported if the fallback lacks the passphrase. */
  passedOver?: CodedError;
}

export const unusable = (what: string): CodedError =>
  new CodedError('no_verdict', `The Swordsman ${what}. ${SEE_DOCTOR}`);

const errorFor = (breakdown: Breakdown): CodedError =>
  unusable(breakdown === 'stopped' ? 'stopped without a verdict' : 'gave an answer that cannot be read');

const isSilence = (error: unknown): error is CodedError => error instanceof CodedError && error.code === 'timed_out';

async function greet(streams: Streams, name: string, close: () => void): Promise<Connection> {
  return { client: await connectClient(streams, name, errorFor), isOpen: () => streams.input.readable, close };
}

async function overSocket(file: string, name: string, patienceMs = GREETING_MS): Promise<Connection> {
  const stream = await connectSocket(file, patienceMs);
  const close = (): void => void stream.destroy();
  return within(patienceMs, greet({ input: stream, output: stream }, name, close), '', '').catch((error) => {
    close();
    throw isSilence(error) ? silentSocket(file) : error;
  });
}

/** Starts a Swordsman for this connection alone, with exactly these variables. */
export async function connectToChild(
  env: NodeJS.ProcessEnv,
  name: string,
): Promise<Connection & { child: ChildProcess }> {
  const child = startSwordsman([], { env, stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true });
  const streams = { input: child.stdout, output: child.stdin } as Streams;
  child.on('error', (error) => streams.input.destroy(error));
  // It finishes any write, and exits, when its input ends.
  return { ...(await greet(streams, name, () => streams.output.end())), child };
}

async function connectOnDemand(socket: string, home: string, name: string): Promise<Connection> {
  const pid = pidOn(socket);
  try {
    return await overSocket(socket, name);
  } catch (error) {
    if (isSilence(error)) await endOnDemand(socket, pid);
  }
  await startOnDemand(socket, home);
  return overSocket(socket, name);
}

/**
 * Uses the socket that was named, and then no other. Otherwise it tries the owner's usual socket, then the Swordsman on
 * demand, and last a child of this process. `name` is the client's name, which fixes the channel.
 */
export async function connect(place: SwordsmanPlace, name: string): Promise<Connection> {
  const { home } = place;
  const { socket, isNamed, onDemandSocket } = locate(place);
  if (isNamed) return overSocket(socket, name, NAMED_PATIENCE_MS);
  try {
    // The wait is short, to leave time for another Swordsman.
    return await overSocket(socket, name, GREETING_MS / 2);
  } catch (error) {
    const shared = onDemandSocket && (await connectOnDemand(onDemandSocket, home, name).catch(() => undefined));
    // If there is no shared Swordsman, start a child. It will report anything that is wrong with the keystore.
    const connection = shared || (await connectToChild({ ...process.env, AGENTPRIVACY_HOME: home }, name));
    return { ...connection, ...(isSilence(error) && { passedOver: error }) };
  }
}
