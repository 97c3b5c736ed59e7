import fc from 'fast-check';
import { afterAll, vi } from 'vitest';
import { cleanUp } from './world.ts';

// Seeded, so that a failure repeats. Set SEED to explore.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 64) });

// No test may raise a notification on the developer's desktop.
process.env.SOVEREIGN_NOTIFY = 'off';

// The next file may run in this same process.
afterAll(async () => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  // A killed proxy's Swordsman finishes its write, perhaps into a folder that was just emptied.
  await vi.waitFor(cleanUp, { timeout: 10_000 });
});
