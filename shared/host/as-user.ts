// Lets root access files with another user's rights, so that a link which that user planted gains them nothing.
import type { User } from './system.ts';

export type Ids = Pick<User, 'uid' | 'gid'>;

export const ROOT: Ids = { uid: 0, gid: 0 };

/** Whoever typed the command. The files that it names are read with their rights. */
export const caller = (): Ids => ({ uid: Number(process.env.SUDO_UID ?? 0), gid: Number(process.env.SUDO_GID ?? 0) });

/** Gives up root, with no way back. The groups go first, since only root can change them. */
export function becomeForGood({ uid, gid }: Ids): void {
  process.setgroups?.([gid]);
  process.setgid?.(gid);
  process.setuid?.(uid);
}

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
