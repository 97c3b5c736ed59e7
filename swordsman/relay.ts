import { once } from 'node:events';
import { CodedError } from '../shared/errors.ts';
import { absolutePath } from '../shared/host/settings.ts';
import { connectSocket, silentSocket, socketState } from '../shared/host/socket.ts';

/** Joins stdio to the Swordsman on a socket, until either side leaves. It holds no key. */
export async function relayToSocket(file: string): Promise<void> {
  const socket = await connectSocket(absolutePath(file));
  if ((await socketState(absolutePath(file))) === 'silent') {
    socket.destroy();
    throw silentSocket(file);
  }
  process.stdin.pipe(socket).pipe(process.stdout);
  await once(socket, 'close').catch(() => {});
  const clientLeft = process.stdin.readableEnded;
  process.stdin.destroy();
  if (!clientLeft)
    throw new CodedError('no_socket', `The Swordsman on ${file} has stopped. Start it, then this client.`);
}
