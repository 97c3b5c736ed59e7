import fc from 'fast-check';
import { afterAll, vi } from 'vitest';
import { cleanUp } from './world.ts';

// Seeded, so that a failure repeats. Set SEED to explore.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 64) });

// The next file may run in this same process.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  cleanUp();
});
