// Moves a person's keystore into a system install or out of it, for `sovereign`, which may never read the seed.
import { CodedError } from '../../shared/errors.ts';
import { isRoot, serviceFor } from '../../shared/host/system.ts';
import { type MoveOutcome, moveKeystore, removeLeftovers } from '../keystore/move.ts';
import { passphraseFrom } from '../owner/open.ts';

/** `tidy` deletes what a move in left in the person's home. */
export const WAYS = ['in', 'out', 'tidy'] as const;
export type Way = (typeof WAYS)[number];

export async function moveForSystem(uid: number, way: Way): Promise<{ outcome?: MoveOutcome }> {
  const service = serviceFor(uid);
  if (!isRoot() || !service) throw new CodedError('bad_usage', 'Use "sudo sovereign system install", which runs this.');
  const personal = { path: service.personalHome, user: service.person };
  const held = { path: service.home, user: service.keyHolder };
  if (way === 'out') return { outcome: await moveKeystore(held, personal) };
  if (way === 'in') {
    const passphrase = passphraseFrom(undefined, 'Passphrase of the key, which will be stored without one');
    return { outcome: await moveKeystore(personal, held, passphrase) };
  }
  removeLeftovers(personal, held);
  return {};
}
