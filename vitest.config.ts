import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Most tests start real processes, and a loaded machine must not fail them.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
