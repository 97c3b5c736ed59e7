// The client's end of a Swordsman's socket. It holds no key.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { CodedError, errnoOf } from '../errors.ts';
import { shellWord } from '../text.ts';
import { absolutePath } from './home.ts';

/** `sun_path` holds 104 bytes on macOS and 108 on Linux, and Node cuts a longer path short without a word. */
const MAX_PATH_BYTES = process.platform === 'linux' ? 107 : 103;

/** A Swordsman that says nothing at all for this long is taken to hang. */
export const GREETING_MS = 5000;

/** Where the hook, the proxy and `status` look for a Swordsman that the owner serves. It may be a link. */
export const usualSocket = (home: string): string => path.join(home, 'swordsman.sock');

/**
 * Inside a sandbox, the one way to the Swordsman outside. It comes before any flag. Some clients give their servers few
 * variables, so a socket in the home does as well as the variable.
 */
export function outsideSocket(home: string): string | undefined {
  if (process.env.AGENTPRIVACY_SOCKET) return absolutePath(process.env.AGENTPRIVACY_SOCKET);
  const file = path.join(home, 'outside.sock');
  return fs.existsSync(file) ? file : undefined;
}

/** The socket that a home has been pointed to, whether or not anything answers there now. */
export function socketFor(home: string): string | undefined {
  const usual = usualSocket(home);
  const isLink = fs.lstatSync(usual, { throwIfNoEntry: false })?.isSymbolicLink();
  return outsideSocket(home) ?? (isLink ? fs.readlinkSync(usual) : undefined);
}

export const fitsSocket = (file: string): boolean => Buffer.byteLength(file) <= MAX_PATH_BYTES;

export function checkSocketPath(file: string): void {
  if (fitsSocket(file)) return;
  throw new CodedError('bad_socket', `A socket's path has at most ${MAX_PATH_BYTES} bytes. Choose a shorter one.`);
}

const serveCommand = (file: string): string => `"swordsman serve --socket ${shellWord(file)}"`;

export function silentSocket(file: string): CodedError {
  return new CodedError(
    'timed_out',
    `The Swordsman on ${file} does not answer. If it was suspended, as by Ctrl-Z, resume it. Otherwise its owner can ` +
      `run ${serveCommand(file)}, which takes its place.`,
  );
}

export async function connectSocket(file: string): Promise<net.Socket> {
  checkSocketPath(file);
  const socket = net.connect(file);
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    // So many have waited for it that the kernel takes no more.
    if (errnoOf(error) === 'EAGAIN') throw silentSocket(file);
    const next =
      errnoOf(error) === 'EACCES'
        ? 'This user must be in the group of a socket that is served with --shared.'
        : `Start one with ${serveCommand(file)}.`;
    throw new CodedError('no_socket', `No Swordsman answers on ${file} (${errnoOf(error)}). ${next}`);
  }
}

export type SocketState = 'answers' | 'silent' | 'absent';

export async function socketState(file: string): Promise<SocketState> {
  let socket: net.Socket | undefined;
  try {
    socket = await connectSocket(file);
    socket.write('{"jsonrpc":"2.0","id":0,"method":"ping"}\n');
    const signal = AbortSignal.timeout(GREETING_MS);
    // A server that turns us away is alive too.
    await Promise.race([once(socket, 'data', { signal }), once(socket, 'close')]);
    return 'answers';
  } catch (error) {
    if (error instanceof CodedError) return error.code === 'timed_out' ? 'silent' : 'absent';
    return errnoOf(error) ? 'answers' : 'silent';
  } finally {
    socket?.destroy();
  }
}

/** Makes the usual socket a link to this one, unless a server of its own is there. */
export async function linkUsualSocket(home: string, file: string): Promise<void> {
  const usual = usualSocket(home);
  if (usual === file || (await socketState(usual)) === 'answers') return;
  const present = fs.lstatSync(usual, { throwIfNoEntry: false });
  if (present && !present.isSocket() && !present.isSymbolicLink()) return;
  fs.mkdirSync(home, { recursive: true, mode: 0o700 });
  fs.rmSync(usual, { force: true });
  fs.symlinkSync(file, usual);
}
