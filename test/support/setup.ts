import fc from 'fast-check';
import { afterAll } from 'vitest';
import { cleanUp } from './world.ts';

// Seeded, so that a failure repeats. Set SEED to explore.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 64) });

afterAll(cleanUp);
