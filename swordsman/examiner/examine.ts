// Hostile text is parsed away from the thread that holds the key, so that a slow call holds up nobody else.
import type { Examination, examineCall } from '../../guard/call/examine.ts';
import { packagePath } from '../../shared/host/settings.ts';
import { threadPool } from './pool.ts';

/** Inside the time that the hook waits, so that the agent hears the cause. */
const DEADLINE_MS = 7000;

const onThread = threadPool<Parameters<typeof examineCall>, Examination>(
  packagePath('dist', 'swordsman', 'examiner.js'),
  DEADLINE_MS,
);

/** As `examineCall`, but refuses with `not_checked` if that takes too much time or memory. */
export const examine: typeof examineCall = (...job) => onThread(job);
