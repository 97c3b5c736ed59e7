// A judgement of a shell command, in JevGuard's words.
import { decide } from '../../guard/decide/decide.ts';
import type { Effect } from '../../guard/effects.ts';
import { guardPolicySchema } from '../../guard/policy.ts';
import { readCommand } from '../../guard/read/command.ts';
import { shellsOf } from '../../guard/read/shells.ts';
import { type Surroundings, situationOf } from '../../guard/situation.ts';
import type { Decision, Finding } from '../../shared/call.ts';

const POLICIES = { allow: 'ALLOW_AUTONOMOUS', ask: 'REQUIRE_HUMAN_APPROVAL', deny: 'DENY_DESTRUCTIVE' } as const;

export type CommandPolicy = (typeof POLICIES)[Decision];

export interface CommandVerdict {
  policy: CommandPolicy;
  findings: (Omit<Finding, 'action'> & { policy: CommandPolicy })[];
}

const DEFAULTS = guardPolicySchema.parse({});

/** `isElevated` says that the whole command runs with an administrator's rights. */
export function commandVerdict(command: string, around: Surroundings, isElevated = false): CommandVerdict {
  const situation = situationOf(around);
  const effects: Effect[] = isElevated ? [{ kind: 'danger', rule: 'system.elevated', at: 'line 1, column 1' }] : [];
  readCommand(command, shellsOf(situation), { situation, folder: situation.workingDir, effects, paths: new Set() });
  const { decision, findings } = decide(effects, DEFAULTS, situation);
  return {
    policy: POLICIES[decision],
    findings: findings.map(({ rule, action, ...rest }) => ({ rule, policy: POLICIES[action], ...rest })),
  };
}
