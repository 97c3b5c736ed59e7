// The package's `guard` export: the guard for a program that runs an agent's tools itself. It signs and records nothing.
import * as z from 'zod';
import { callArguments, surroundingsOf } from '../guard/arguments.ts';
import { type Judged, judgeCall } from '../guard/judge.ts';
import { guardPolicySchema } from '../guard/policy.ts';
import { CHAIN_WINDOW_MS } from '../guard/situation.ts';
import type { Disk } from '../shared/call.ts';
import { type Conclusion, conclusionOf, type EvidenceFinding } from '../shared/formats/evidence/conclusion.ts';
import { judgeOnDisk, lookAtDisk } from '../shared/host/look.ts';
import { type Environment, readSettings } from '../shared/host/settings.ts';
import { parseArguments } from '../shared/mcp/arguments.ts';

export type { Conclusion, EvidenceFinding as Finding };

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

/** Create one guard for each agent. It remembers a sensitive read, and then asks before anything is sent out. */
export function createGuard(options: GuardOptions = {}): Guard {
  const settings = readSettings(options.env);
  const { policy } = parseArguments(optionsSchema, { policy: options.policy });
  let lastRead = Number.NEGATIVE_INFINITY;
  return {
    async check(given) {
      const parsed = parseArguments(callSchema, given);
      const working_dir = parsed.working_dir || parsed.project_dir || process.cwd();
      const call = { ...parsed, working_dir, caller: parsed.caller ?? { agent_id: 'library' } };
      const hasReadSecret = Date.now() - lastRead <= CHAIN_WINDOW_MS;
      const judge = (disk?: Disk): Promise<Judged> =>
        judgeCall(call, policy, { ...surroundingsOf(call, settings, disk), hasReadSecret });
      const paths = [working_dir, surroundingsOf(call, settings).home];
      // If the caller supplies `links`, the call may be for another machine, so do not look at this one's disk.
      const judged = await (call.links ? judge() : judgeOnDisk({ paths }, judge, lookAtDisk({ readsPolicies: false })));
      if (judged.readsSecret) lastRead = Date.now();
      return conclusionOf(call, judged, policy);
    },
  };
}
