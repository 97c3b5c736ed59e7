import type { Command } from 'commander';
import { registerEdits } from './edit.ts';

export function registerPolicy(program: Command): void {
  const policy = program.command('policy').description('show, check and change the policy');
  for (const register of [registerEdits]) register(policy);
}
