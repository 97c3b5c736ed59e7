import type { Command } from 'commander';
import { registerEdits } from './edit.ts';
import { registerExplain } from './explain.ts';
import { registerPermissions } from './permissions.ts';
import { registerShow } from './show.ts';
import { registerSuggest } from './suggest.ts';
import { registerTry } from './try.ts';

export function registerPolicy(program: Command): void {
  const policy = program.command('policy').description('show, check and change the policy');
  for (const register of [
    registerShow,
    registerExplain,
    registerPermissions,
    registerEdits,
    registerTry,
    registerSuggest,
  ])
    register(policy);
}
