// Hostile text is handled away from the thread that holds the key, so that a slow call holds up nobody else.
import { packagePath } from '../../shared/host/settings.ts';
import type { Jobs } from './jobs.ts';
import { threadPool } from './pool.ts';

/** Inside the time that the hook waits, so that the agent hears the cause. */
const DEADLINE_MS = 7000;

const onThread = threadPool(packagePath('dist', 'swordsman', 'examiner.js'), DEADLINE_MS);

/** Does one of `JOBS` on another thread. It refuses with `not_checked` if that takes too much time or memory. */
export function examine<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>): ReturnType<Jobs[Name]> {
  return onThread([name, ...args]) as ReturnType<Jobs[Name]>;
}
