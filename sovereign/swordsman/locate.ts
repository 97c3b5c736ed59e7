// Says where the Swordsman of a home is to be found.
import fs from 'node:fs';
import path from 'node:path';
import { absolutePath } from '../../shared/host/home.ts';
import { usesPipes } from '../../shared/host/pipe.ts';
import { fitsSocket, fixedSocket, linkUsualSocket, socketFor, usualSocket } from '../../shared/host/socket.ts';
import { SWORDSMAN_SCRIPT } from './start.ts';

/** The socket that the owner named, or else the home whose Swordsman is meant. */
export interface SwordsmanPlace {
  socket?: string | undefined;
  home: string;
  /** Share one Swordsman that stays, rather than start one for this connection. */
  onDemand?: boolean | undefined;
  /** `socket` is a system install's, and nothing in the user's home or variables may lead elsewhere. */
  isSystem?: boolean | undefined;
}

export interface Location {
  /** The socket to try first. */
  socket: string;
  /** Whether the owner or a sandbox named the socket. It may then be another user's, so there is no fallback. */
  isNamed: boolean;
  /** The socket of the Swordsman that is started on demand, if one is wanted and there can be one. */
  onDemandSocket: string | undefined;
  /** For a home that has no keystore, the socket that an earlier setup or a sandbox has pointed it to. */
  keyElsewhere: string | undefined;
}

export const keystoreIn = (home: string): string => path.join(home, 'swordsman');

/** Each build uses a different socket, so that a hook never talks to a Swordsman from an older build. */
function onDemandSocketIn(keystore: string): string | undefined {
  try {
    const { ino, mtimeMs } = fs.statSync(SWORDSMAN_SCRIPT);
    const file = path.join(keystore, 'run', `${ino.toString(36)}-${Math.round(mtimeMs).toString(36)}`);
    // Root must not leave its files in another user's keystore. Windows gives no user ids, and there a socket fits
    // only in this user's own profile.
    const { uid } = fs.statSync(keystore);
    return (usesPipes() || uid === process.getuid?.()) && fitsSocket(file) ? file : undefined;
  } catch {
    return undefined;
  }
}

export function locate({ home, socket, onDemand, isSystem }: SwordsmanPlace): Location {
  const keystore = keystoreIn(home);
  const named = isSystem ? socket : (fixedSocket(home) ?? (socket ? absolutePath(socket) : undefined));
  return {
    socket: named ?? usualSocket(home),
    isNamed: named !== undefined,
    onDemandSocket: onDemand && !named ? onDemandSocketIn(keystore) : undefined,
    // This is looked up only when it is asked for, because a home that cannot be read must not stop a named socket.
    get keyElsewhere() {
      return fs.existsSync(keystore) ? undefined : socketFor(home);
    },
  };
}

/** Points a home that has no keystore to this socket, so that no later command makes a second key, or advises one. */
export async function rememberSocket(home: string, socket: string): Promise<void> {
  if (!fs.existsSync(keystoreIn(home))) await linkUsualSocket(home, socket);
}
