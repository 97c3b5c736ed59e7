// The policy for one call: the owner's, their permissions for this project, and the team's file.
import { TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { CALL_RULES } from '../call/rules.ts';
import type { Action } from '../command/rule.ts';
import { RULES } from '../command/rules/index.ts';
import { SOME_FOLDER } from '../command/scope.ts';
import { isWithin, normalisePath, type Place } from '../paths.ts';
import type { GuardPolicy } from '../policy.ts';
import { type Permission, type Subject, subjectOf } from './schema.ts';
import { teamPolicyInForce } from './team.ts';

/** A permission that applies to this call. */
export interface Permit {
  from: 'policy' | 'team';
  action: Action;
  subject: Subject;
  pattern: string;
  /** Where a relative path starts. */
  root: string;
  home: string;
  /** It holds in that folder alone. */
  local: boolean;
  /** What a call that it stops is told. */
  finding: { rule: string; reason: string };
}

export interface PolicyInForce extends GuardPolicy {
  permits: Permit[];
}

function permitOf(permission: Permission, from: Permit['from'], project: string, home: string): Permit {
  const { action, reason } = permission;
  const subject = subjectOf(permission);
  const source = from === 'team' ? `The project's ${TEAM_POLICY_FILE}` : "The owner's policy";
  const says = `${source} ${action === 'deny' ? 'denies' : 'wants a person to decide on'} this ${subject}.`;
  return {
    from,
    action,
    subject,
    pattern: permission[subject] ?? '',
    root: permission.project ? normalisePath(permission.project, { home }) : project,
    home,
    local: from === 'team' || permission.project !== undefined,
    finding: { rule: `${from}.${action}-${subject}`, reason: reason ? `${says} ${reason}` : says },
  };
}

/** A project's own permission takes the place of the owner's general one with the same pattern. */
function ownerPermits(permissions: Permission[], project: string, home: string): Permit[] {
  const permits = permissions
    .map((permission) => permitOf(permission, 'policy', project, home))
    .filter(({ root }) => isWithin(project, root));
  const name = ({ subject, pattern }: Permit): string => `${subject} ${pattern}`;
  const replaced = new Set(permits.filter(({ local }) => local).map(name));
  return permits.filter((permit) => permit.local || !replaced.has(name(permit)));
}

/** Sets the action of rules. `ask` never lowers a denial, and `allow` yields to any permission that is stricter. */
function withRules(policy: GuardPolicy, permits: Permit[]): GuardPolicy {
  const commands = { ...policy.command_rules?.override };
  const calls = { ...policy.call_rules?.override };
  const allowsFirst = permits.toSorted((a, b) => Number(b.action === 'allow') - Number(a.action === 'allow'));
  const before = { ...commands, ...calls };
  for (const { pattern: id, action } of allowsFirst) {
    const isCommands = Object.hasOwn(RULES, id);
    const usual = isCommands ? RULES[id as keyof typeof RULES].action : CALL_RULES[id as keyof typeof CALL_RULES][1];
    const overrides = isCommands ? commands : calls;
    const denies = (before[id] ?? usual) === 'deny' && overrides[id] !== 'allow';
    overrides[id] = action === 'ask' && (denies || overrides[id] === 'deny') ? 'deny' : action;
  }
  return { ...policy, command_rules: { ...policy.command_rules, override: commands }, call_rules: { override: calls } };
}

/** `teamText` is the project's file, as the caller read it. It throws `bad_team_policy` if that cannot be understood. */
export function policyFor(
  policy: GuardPolicy,
  place: Place & { projectDir?: string | undefined },
  teamText?: string,
): PolicyInForce {
  if (!policy.permissions && teamText === undefined) return { ...policy, permits: [] };
  const { home } = place;
  const project = normalisePath(place.projectDir ?? place.workingDir ?? '.', { home, workingDir: SOME_FOLDER });
  const team = teamText === undefined ? undefined : teamPolicyInForce(teamText, project, home, policy.trusted_files);
  const permits = [
    ...ownerPermits(policy.permissions ?? [], project, home),
    ...(team?.permissions ?? []).map((permission) => permitOf(permission, 'team', project, home)),
  ];
  const rules = permits.filter(({ subject }) => subject === 'rule');
  const hosts = permits.filter(({ subject, action }) => subject === 'host' && action === 'allow');
  return {
    ...(rules.length > 0 ? withRules(policy, rules) : policy),
    allowed_hosts: [...(policy.allowed_hosts ?? []), ...hosts.map(({ pattern }) => pattern)],
    permits,
  };
}
