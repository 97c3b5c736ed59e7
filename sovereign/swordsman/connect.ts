// Finds the Swordsman that the hook or the proxy is to ask, and starts one if need be.
import { CodedError } from '../../shared/errors.ts';
import { absolutePath } from '../../shared/host/home.ts';
import { connectSocket, GREETING_MS, outsideSocket, silentSocket, usualSocket } from '../../shared/host/socket.ts';
import { type Breakdown, connectClient, type McpClient, type Streams } from '../mcp-client.ts';
import { within } from '../requests.ts';
import { endOnDemand, onDemandSocket, pidOn, startOnDemand } from './on-demand.ts';

export const SEE_DOCTOR = 'The owner can run "sovereign doctor".';

/** With no other to turn to, it gets nearly all the time that the hook has. */
const NAMED_PATIENCE_MS = 9000;

/** The socket that the owner named, or else the home whose Swordsman is meant. */
export interface SwordsmanPlace {
  socket?: string | undefined;
  home: string;
  /** Share one Swordsman that stays, rather than start one for this connection. */
  onDemand?: boolean | undefined;
}

export interface Connection {
  client: McpClient;
  isOpen(): boolean;
  close(): void;
  /** Why the owner's own Swordsman was passed over. It matters if that one alone has the passphrase. */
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
  const stream = await connectSocket(file);
  const close = (): void => void stream.destroy();
  return within(patienceMs, greet({ input: stream, output: stream }, name, close), '', '').catch((error) => {
    close();
    throw isSilence(error) ? silentSocket(file) : error;
  });
}

async function toChild(home: string, name: string): Promise<Connection> {
  const { spawn } = await import('node:child_process');
  const { commandPath } = await import('../../shared/host/settings.ts');
  const child = spawn(process.execPath, [commandPath('swordsman')], {
    env: { ...process.env, AGENTPRIVACY_HOME: home },
    stdio: ['pipe', 'pipe', 'ignore'],
    windowsHide: true,
  });
  child.on('error', (error) => child.stdout.destroy(error));
  // It finishes any write, and exits, when its input ends.
  return greet({ input: child.stdout, output: child.stdin }, name, () => child.stdin.end());
}

async function onDemand(home: string, name: string): Promise<Connection | undefined> {
  const socket = onDemandSocket(home);
  if (!socket) return undefined;
  const pid = pidOn(socket);
  try {
    return await overSocket(socket, name);
  } catch (error) {
    if (isSilence(error)) await endOnDemand(socket, pid);
  }
  const isUp = (): Promise<boolean> =>
    connectSocket(socket).then(
      (probe) => probe.destroy().destroyed,
      () => false,
    );
  await startOnDemand(socket, home, isUp);
  return overSocket(socket, name);
}

/** `name` is the client's name, which fixes the channel. */
export async function connect(place: SwordsmanPlace, name: string): Promise<Connection> {
  const { home } = place;
  const named = outsideSocket(home) ?? (place.socket && absolutePath(place.socket));
  // A socket that was named may be another user's. This home's keystore is no stand-in for that one.
  if (named) return overSocket(named, name, NAMED_PATIENCE_MS);
  try {
    // Passing it over harms nothing, and must leave time to ask another.
    return await overSocket(usualSocket(home), name, GREETING_MS / 2);
  } catch (error) {
    // Where none can stay, a child serves, and says what is wrong with the keystore if anything is.
    const shared = place.onDemand ? await onDemand(home, name).catch(() => undefined) : undefined;
    return { ...(shared ?? (await toChild(home, name))), ...(isSilence(error) && { passedOver: error }) };
  }
}
