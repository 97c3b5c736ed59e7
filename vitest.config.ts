import { defineConfig } from 'vitest/config';
import { skippedOn } from './test/systems.ts';

const NEED_ONLY_NODE = 'test/!(ci)/**/*.test.ts';
/** They need root, the registry or Debian's tools. */
const NEED_MORE = 'test/ci/*.test.ts';
/** They start processes by the hundred, or wait out real time-outs. */
const SLOW = [
  'test/commits/attest.test.ts',
  'test/decisions/{cache,envoy,upstream}.test.ts',
  'test/delta/{signing,store}.test.ts',
  'test/e2e/{demo,fuzz}.test.ts',
  'test/meeting/consent.test.ts',
  'test/page/report.test.ts',
  'test/policy/{allow-once,approvals,commands,organisation}.test.ts',
  'test/rotation/carrying-on.test.ts',
  'test/sovereign/{account,client-events,doctor,homes,hook,hook-off,hook-server,on-demand,proxy,setup,setup-places}.test.ts',
  'test/swordsman/{account-faults,archive,faults,keystore,ledger,lock,model,socket}.test.ts',
  'test/witness/push.test.ts',
];

const skipped = skippedOn(process.platform);

// `npm test` has no mode, and runs all that needs only Node. `--mode quick` leaves out the slow files, and `--mode ci` runs
// only those that need more.
export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === 'ci' ? NEED_MORE : NEED_ONLY_NODE],
    exclude: [...skipped.files, ...(mode === 'quick' ? SLOW : [])],
    testNamePattern: skipped.allOtherNames,
    // Many tests wait for another process or for a time-out, so one worker for each core would leave cores idle.
    maxWorkers: '150%',
    // Loading the source again for each file would be a quarter of a quick run. The slow files spoil `fs`, and stay apart.
    isolate: mode !== 'quick',
    globalSetup: ['test/support/small-bake.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Most tests start real processes, and a loaded machine must not fail them.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
