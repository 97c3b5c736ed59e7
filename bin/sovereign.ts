import type { Command } from 'commander';

/** The commands that `sovereign` runs itself. shared/owner-commands.ts lists those that it passes on to `swordsman`. */
const COMMANDS: Record<string, () => Promise<{ register(program: Command): void }>> = {
  status: () => import('./sovereign/status.ts'),
  setup: () => import('./sovereign/setup.ts'),
  uninstall: () => import('./sovereign/uninstall.ts'),
  doctor: () => import('./sovereign/doctor.ts'),
  system: () => import('./sovereign/system.ts'),
  hook: () => import('./sovereign/hook.ts'),
  'hook-server': () => import('./sovereign/hook-server.ts'),
  proxy: () => import('./sovereign/proxy.ts'),
  demo: () => import('./sovereign/demo.ts'),
  bake: () => import('./sovereign/bake.ts'),
  report: () => import('./sovereign/report.ts'),
  replay: () => import('./sovereign/replay.ts'),
  diff: () => import('./sovereign/changes.ts'),
  undo: () => import('./sovereign/changes.ts'),
  redo: () => import('./sovereign/changes.ts'),
  blame: () => import('./sovereign/blame.ts'),
  attest: () => import('./sovereign/attest.ts'),
  verify: () => import('./sovereign/verify.ts'),
  run: () => import('./sovereign/run.ts'),
  witness: () => import('./sovereign/witness.ts'),
  envoy: () => import('./sovereign/envoy.ts'),
};

const given = process.argv.slice(2);
// Root can act for any person who has a system install, as in `sudo sovereign --user NAME calls`.
if (given[0] === '--user' && given.length > 1) process.env.SOVEREIGN_USER = given.splice(0, 2)[1];
const [first, ...rest] = given;

if (first === 'hook' && rest[0] !== '--help' && rest[0] !== '-h') {
  // The hook runs before each of an agent's calls, so it does without commander. Any exit but 2 lets the call through.
  process.on('uncaughtException', () => {
    console.error('sovereign hook: It crashed, so the call is denied. The owner can run "sovereign doctor".');
    process.exit(2);
  });
  await (await import('../sovereign/hook/run-hook.ts')).runHook(rest);
} else {
  await (await import('./sovereign/program.ts')).runCommand(COMMANDS, given);
}
