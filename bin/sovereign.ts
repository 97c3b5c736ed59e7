import type { Command } from 'commander';
import { createProgram, runProgram } from '../shared/host/command.ts';

const COMMANDS: Record<string, () => Promise<{ register(program: Command): void }>> = {
  demo: () => import('./sovereign/demo/command.ts'),
  bake: () => import('./sovereign/bake.ts'),
  envoy: () => import('./sovereign/envoy/command.ts'),
};

const program = createProgram('sovereign', "The owner's tool for sovereign-suite. It never holds the signing key.");

// Only the command that was asked for is loaded. Help and mistakes need them all.
const asked = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
for (const [, load] of asked.length > 0 ? asked : Object.entries(COMMANDS)) (await load()).register(program);

await runProgram(program);
