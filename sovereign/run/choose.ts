// Which sandbox a system has.
import { CodedError } from '../../shared/errors.ts';
import { findBubblewrap } from './bubblewrap/index.ts';
import type { Sandbox } from './sandbox.ts';
import { findSeatbelt } from './seatbelt/index.ts';

const FINDERS: Record<string, () => Sandbox> = { linux: findBubblewrap, darwin: findSeatbelt };

export const hasSandbox = (platform: string): boolean => platform in FINDERS;

/** Throws `no_sandbox`, with the next step on this system, if there is none that works. */
export function sandboxFor(platform: string): Sandbox {
  const find = FINDERS[platform];
  if (find) return find();
  const next = platform === 'win32' ? 'Install this package and your client in WSL 2, and run it there.' : '';
  throw new CodedError('no_sandbox', `"sovereign run" needs Linux or macOS. ${next}`.trim());
}
