// The client's end of a Swordsman's socket. It holds no key.
import { once } from 'node:events';
import net from 'node:net';
import { CodedError, errnoOf } from '../errors.ts';

/** `sun_path` holds 104 bytes on macOS and 108 on Linux, and Node cuts a longer path short without a word. */
const MAX_PATH_BYTES = process.platform === 'linux' ? 107 : 103;

export function checkSocketPath(file: string): void {
  if (Buffer.byteLength(file) <= MAX_PATH_BYTES) return;
  throw new CodedError('bad_socket', `A socket's path has at most ${MAX_PATH_BYTES} bytes. Choose a shorter one.`);
}

export async function connectSocket(file: string): Promise<net.Socket> {
  checkSocketPath(file);
  const socket = net.connect(file);
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    const next =
      errnoOf(error) === 'EACCES'
        ? 'This user must be in the group of a socket that is served with --shared.'
        : 'Start one with "swordsman serve --socket PATH".';
    throw new CodedError('no_socket', `No Swordsman answers on ${file} (${errnoOf(error)}). ${next}`);
  }
}
