import { defineConfig } from 'vitest/config';

const NEED_ONLY_NODE = 'test/!(ci)/**/*.test.ts';
/** They need root, the registry or Debian's tools. */
const NEED_MORE = 'test/ci/*.test.ts';
/** They start processes by the hundred, or wait out real time-outs. */
const SLOW = [
  'test/decisions/{cache,envoy,upstream}.test.ts',
  'test/delta/{signing,store}.test.ts',
  'test/e2e/{demo,fuzz}.test.ts',
  'test/meeting/consent.test.ts',
  'test/page/report.test.ts',
  'test/policy/{allow-once,commands}.test.ts',
  'test/rotation/carrying-on.test.ts',
  'test/sovereign/{account,client-events,doctor,homes,hook,hook-server,on-demand,proxy,setup}.test.ts',
  'test/swordsman/{account-faults,archive,faults,keystore,ledger,lock,model,socket}.test.ts',
  'test/witness/push.test.ts',
];

// `npm test` is `--mode quick`, and `--mode ci` is all that it leaves out. With no mode, all that needs only Node runs.
export default defineConfig(({ mode }) => ({
  test: {
    include: mode === 'ci' ? [NEED_MORE, ...SLOW] : [NEED_ONLY_NODE],
    exclude: mode === 'quick' ? SLOW : [],
    // Vitest would leave a core idle, which on two cores is half of them.
    maxWorkers: '100%',
    // Loading the source again for each file would be a quarter of `npm test`. The slow files spoil `fs`, and stay apart.
    isolate: mode !== 'quick',
    globalSetup: ['test/support/small-bake.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Most tests start real processes, and a loaded machine must not fail them.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
