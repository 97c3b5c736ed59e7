// An agent's text is parsed on other threads than the one that holds the key, so that a slow call delays no other call.
import { packagePath } from '../../shared/host/settings.ts';
import type { Jobs } from './jobs.ts';
import { threadPool } from './pool.ts';

/** This is shorter than the hook's own timeout, so that the agent is told why its call was denied. */
const DEADLINE_MS = 7000;

const onThread = threadPool(packagePath('dist', 'swordsman', 'examiner.js'), DEADLINE_MS);

/** Does one of `JOBS` on another thread. It refuses with `not_checked` if that takes too much time or memory. */
export function examine<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>): ReturnType<Jobs[Name]> {
  return onThread([name, ...args]) as ReturnType<Jobs[Name]>;
}
