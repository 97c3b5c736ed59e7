// A Swordsman behind a socket may be another user's, with a home that this user's programs know nothing of.
import fs from 'node:fs';
import { readSettings } from '../../shared/host/settings.ts';
import { connectSocket, GREETING_MS, linkUsualSocket, socketFor } from '../../shared/host/socket.ts';
import { connectClient } from '../mcp-client.ts';
import { within } from '../requests.ts';
import { unusable } from '../swordsman/connect.ts';

const hasKeystore = (): boolean => fs.existsSync(readSettings().keystore);

/** The socket of an earlier setup, for a user who has no key of their own. */
export const rememberedSocket = (): string | undefined => (hasKeystore() ? undefined : socketFor(readSettings().home));

/** So that no later command makes this user a second key, or advises one. */
export async function rememberSocket(socket: string): Promise<void> {
  if (!hasKeystore()) await linkUsualSocket(readSettings().home, socket);
}

/** Where the Swordsman on this socket publishes. Undefined if it does not say. */
export async function publicStoreOn(socket: string): Promise<string | undefined> {
  const stream = await connectSocket(socket).catch(() => undefined);
  if (!stream) return undefined;
  const asked = connectClient({ input: stream, output: stream }, 'sovereign', unusable).then((client) =>
    client.call('policy_show'),
  );
  const reply = await within(GREETING_MS, asked, 'The Swordsman', '').catch(() => undefined);
  stream.destroy();
  return typeof reply?.body.publicStore === 'string' ? reply.body.publicStore : undefined;
}
