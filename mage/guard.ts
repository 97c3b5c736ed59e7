// The package's `guard` export: the guard for a program that runs an agent's tools itself. It signs and records nothing.
import * as z from 'zod';
import { callArguments, surroundingsOf } from '../guard/call/arguments.ts';
import { CHAIN_WINDOW_MS, conclude } from '../guard/call/conclude.ts';
import { examineCall } from '../guard/call/examine.ts';
import { guardPolicySchema } from '../guard/policy.ts';
import type { Conclusion, Finding } from '../shared/formats/evidence/conclusion.ts';
import { linksIn } from '../shared/host/links.ts';
import { type Environment, readSettings } from '../shared/host/settings.ts';
import { parseArguments } from '../shared/mcp/arguments.ts';

export type { Conclusion, Finding };

const callSchema = z.strictObject(callArguments);
const optionsSchema = z.object({ policy: guardPolicySchema.prefault({}) });

export type GuardCall = z.input<typeof callSchema>;

export interface GuardOptions {
  /** As the `guard` member of policy.json. The owner's own file is not read. */
  policy?: z.input<typeof guardPolicySchema>;
  /** Where settings are read from, and so which keystore is protected. Default: `process.env`. */
  env?: Environment;
}

export interface Guard {
  /** Judges a call, and runs nothing. Make it only if the verdict is `allowed`. */
  check(call: GuardCall): Promise<Conclusion>;
}

/** Make one for each agent: it remembers a sensitive read, and then asks before anything is sent out. */
export function createGuard(options: GuardOptions = {}): Guard {
  const settings = readSettings(options.env);
  const { policy } = parseArguments(optionsSchema, { policy: options.policy });
  let lastRead = Number.NEGATIVE_INFINITY;
  return {
    async check(given) {
      const call = parseArguments(callSchema, given);
      const working_dir = call.working_dir || call.project_dir || process.cwd();
      const { home, privateFolders } = surroundingsOf(call, settings);
      const links = call.links ?? linksIn(call.arguments, working_dir, home, [working_dir, ...privateFolders]);
      const around = surroundingsOf({ ...call, working_dir, links }, settings);
      const examined = await examineCall({ ...call, caller: call.caller ?? { agent_id: 'library' } }, policy, around);
      if (examined.effects.includes('reads_sensitive')) lastRead = Date.now();
      return conclude(examined, policy, { readRecently: () => Date.now() - lastRead <= CHAIN_WINDOW_MS });
    },
  };
}
