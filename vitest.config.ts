import { defineConfig } from 'vitest/config';

// `--mode ci` runs the tests that need root, the registry or Debian's tools, and only those.
export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === 'ci' ? 'test/ci/*.test.ts' : 'test/!(ci)/**/*.test.ts'],
    // Vitest would leave a core idle, which on two cores is half of them.
    maxWorkers: '100%',
    setupFiles: ['test/support/setup.ts'],
    // Most tests start real processes, and a loaded machine must not fail them.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
