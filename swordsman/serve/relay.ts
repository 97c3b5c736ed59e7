import { once } from 'node:events';
import { CodedError } from '../../shared/errors.ts';
import { openingLine } from '../../shared/host/service-opening.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { connectSocket, silentSocket, socketState } from '../../shared/host/socket.ts';

/** Joins stdio to the Swordsman on a socket, until either side leaves. It holds no key. */
export async function relayToSocket(file: string, toolsets?: string[]): Promise<void> {
  if ((await socketState(absolutePath(file))) === 'silent') throw silentSocket(file);
  // Nothing may be awaited between connecting and waiting for `close`, or that event could be missed.
  const socket = await connectSocket(absolutePath(file));
  if (toolsets) socket.write(openingLine('toolsets', toolsets.join(',')));
  process.stdin.pipe(socket).pipe(process.stdout);
  await once(socket, 'close').catch(() => {});
  const clientLeft = process.stdin.readableEnded;
  process.stdin.destroy();
  if (!clientLeft)
    throw new CodedError(
      'no_socket',
      `The Swordsman on ${file} has stopped, or has too many clients. Start it or close one, and then start this client again.`,
    );
}
