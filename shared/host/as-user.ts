// Lets root access files with another user's rights, so that a link which that user planted gains them nothing.
import type { User } from './system.ts';

export type Ids = Pick<User, 'uid' | 'gid'>;

export const ROOT: Ids = { uid: 0, gid: 0 };

/** Only the effective ids change. The real id stays root's, which is what lets them change again. */
export function become({ uid, gid }: Ids): void {
  process.seteuid?.(0);
  process.setgroups?.([gid]);
  process.setegid?.(gid);
  process.seteuid?.(uid);
}

/** Runs `work`, which must be synchronous, with this user's rights. A process that is not root runs it with its own. */
export function asUser<T>(user: Ids, work: () => T): T {
  if (process.getuid?.() !== 0) return work();
  const before = { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 };
  become(user);
  try {
    return work();
  } finally {
    become(before);
  }
}
