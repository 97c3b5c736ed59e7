import type { Command } from 'commander';
import { ownerCommandIn, passOn } from '../sovereign/swordsman/pass-on.ts';

const COMMANDS: Record<string, () => Promise<{ register(program: Command): void }>> = {
  status: () => import('./sovereign/status.ts'),
  setup: () => import('./sovereign/setup.ts'),
  doctor: () => import('./sovereign/doctor.ts'),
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

const GROUPS = {
  'Get started': ['status', 'demo', 'replay', 'setup', 'doctor'],
  'Guard an agent': ['run', 'proxy'],
  'Review its changes': ['diff', 'undo', 'redo', 'blame'],
  'Show others what happened': ['report', 'attest', 'verify', 'witness'],
  'Give the Mage more to work with': ['bake', 'envoy'],
  'Run by clients, as setup arranges': ['hook', 'hook-server'],
};

const given = process.argv.slice(2);
// Root can act for any person who has a system install, as in `sudo sovereign --user alice calls`.
if (given[0] === '--user' && given.length > 1) process.env.SOVEREIGN_USER = given.splice(0, 2)[1];
const args = given.every((word) => word === '--json') ? ['status', ...given] : given;
const [first, ...rest] = args;
const ownerCommand = ownerCommandIn(args);

if (first === 'hook' && rest[0] !== '--help' && rest[0] !== '-h') {
  // The hook runs before each of an agent's calls, so it does without commander. Any exit but 2 lets the call through.
  process.on('uncaughtException', () => {
    console.error('sovereign hook: It crashed, so the call is denied. The owner can run "sovereign doctor".');
    process.exit(2);
  });
  await (await import('../sovereign/hook/run-hook.ts')).runHook(rest);
} else if (ownerCommand) {
  await passOn(...ownerCommand);
} else {
  const { createProgram, groupCommands, runProgram } = await import('../shared/host/command.ts');
  const program = createProgram('sovereign', "The owner's tool for sovereign-suite. It never holds the signing key.");

  // Only the command that was asked for is loaded. Help and mistakes need them all.
  const asked = Object.entries(COMMANDS).filter(([name]) => name === first);
  for (const [, load] of asked.length > 0 ? asked : Object.entries(COMMANDS)) (await load()).register(program);

  groupCommands(program, GROUPS);
  program.addHelpText('after', '\nFor what your agents did, your policy and your key, see "swordsman --help".');

  await runProgram(program, args);
}
