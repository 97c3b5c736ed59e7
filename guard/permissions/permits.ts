// The permissions that apply to one call: the organisation's, the owner's, and those of each project that the call touches.

import type { Decision, Finding } from '../../shared/call.ts';
import { remembered } from '../../shared/lazy.ts';
import { TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { type Effect, isOnFile } from '../effects.ts';
import { isWithin, normalisePath, reachOf } from '../paths.ts';
import type { GuardPolicy } from '../policy.ts';
import { type Situation, worktreesOf } from '../situation.ts';
import type { OwnerRule } from './owner-rules.ts';
import { type Permission, type Subject, subjectOf } from './schema.ts';
import { readingsOf } from './spelling.ts';
import { teamPolicyInForce } from './team.ts';

export interface Permit {
  /** A name by which the owner can find the permission, such as `your permission 2`. */
  name: string;
  action: Decision;
  subject: Subject;
  /** The pattern as it was written, followed by the other readings that its author evidently meant. */
  patterns: string[];
  /** Where a relative path starts: the top of each worktree. */
  roots: string[];
  home: string;
  /**
   * A `general` permission applies everywhere. A project's permission is `local` if the call is made in that project,
   * and `visiting` if the call touches the project from outside.
   */
  reach: 'general' | 'local' | 'visiting';
  /** The finding that is reported when this permission stops a call. */
  finding: Pick<Finding, 'rule' | 'reason' | 'safer'>;
  /** Set if this permit was made from a rule in `command_rules.add`. */
  added?: OwnerRule;
}

type Setting = Pick<Permit, 'name' | 'roots' | 'home' | 'reach'>;

/** Describes whose permission it is. Each key is also the first word of the finding's rule id. */
const SOURCES = {
  policy: "The owner's policy",
  team: `The project's ${TEAM_POLICY_FILE}`,
  organisation: "The organisation's policy",
};

function permitOf(permission: Permission, from: keyof typeof SOURCES, setting: Setting): Permit {
  const { action, reason } = permission;
  const subject = subjectOf(permission);
  const says = `${SOURCES[from]} ${action === 'deny' ? 'denies' : 'wants a person to decide on'} this ${subject}.`;
  const finding = { rule: `${from}.${action}-${subject}`, reason: reason ? `${says} ${reason}` : says };
  const patterns = readingsOf(permission, setting.reach !== 'general');
  return { ...setting, action, subject, patterns, finding };
}

function addedPermit(added: OwnerRule, home: string): Permit {
  const { id, action, reason, safer } = added;
  const finding = { rule: `owner.${id}`, reason, safer };
  return {
    name: `your rule ${id}`,
    action,
    subject: 'command',
    patterns: [],
    roots: [],
    home,
    reach: 'general',
    finding,
    added,
  };
}

export const isInside = (path: string, roots: string[]): boolean => roots.some((root) => isWithin(path, root));

/** Where an effect happens. */
function placeOf(effect: Effect): string | undefined {
  if (isOnFile(effect)) return effect.target.real;
  return effect.kind === 'run' ? effect.folder : (effect.by?.folder ?? effect.script?.folder);
}

/** A project's `ask` and `deny` apply to the whole of a call that touches it, but its `allow` only inside it. */
export function holdsFor({ action, reach, subject, roots }: Permit, effect: Effect): boolean {
  if (action !== 'allow' || reach === 'general' || (reach === 'local' && subject !== 'command')) return true;
  return isInside(placeOf(effect) ?? '', roots);
}

/** Throws `bad_team_policy` if a project's file cannot be understood. */
export function permitsFor(effects: Effect[], policy: GuardPolicy, situation: Situation): Permit[] {
  const { home, projects, projectDir, workingDir, sessionDir } = situation;
  const hasAny =
    policy.permissions?.length ||
    policy.organisation?.permissions.length ||
    policy.command_rules?.add?.length ||
    projects.some(({ policies }) => policies.length > 0);
  if (!hasAny) return [];
  const own = worktreesOf(projectDir ?? workingDir, situation);
  const known = [
    ...new Set([...own, ...(sessionDir ? [sessionDir] : []), ...projects.flatMap(({ folders }) => folders)]),
  ];
  const touched = new Set([...known, ...effects.flatMap((effect) => (isOnFile(effect) ? effect.target.path : []))]);
  for (const effect of effects) touched.add(placeOf(effect) ?? workingDir);
  const reachTo = (roots: string[]): Permit['reach'] =>
    own.some((folder) => isInside(folder, roots)) ? 'local' : 'visiting';
  const isTouched = remembered((project: string) =>
    [...touched].some((path) => reachOf(path, worktreesOf(project, situation)) === 'inside'),
  );

  const owners = (policy.permissions ?? []).flatMap((permission, index) => {
    const name = `your permission ${index + 1}`;
    const general = { name, home, roots: permission.action === 'allow' ? own : known, reach: 'general' } as const;
    if (permission.project === undefined) return permitOf(permission, 'policy', general);
    const project = normalisePath(permission.project, { home });
    const roots = worktreesOf(project, situation);
    return isTouched(project) ? permitOf(permission, 'policy', { name, home, roots, reach: reachTo(roots) }) : [];
  });
  // A project's own permission takes the place of the owner's general one with the same pattern.
  const about = ({ subject, patterns }: Permit): string => `${subject} ${patterns[0]}`;
  const replaced = new Set(owners.filter(({ reach }) => reach === 'local').map(about));

  const teams = projects.flatMap(({ folders: roots, policies }) =>
    policies
      .flatMap((text) => teamPolicyInForce(text, roots, home, policy.trusted_files))
      .map(([number, permission]) => {
        const name = `permission ${number} in the ${TEAM_POLICY_FILE} of ${roots[0]}`;
        return permitOf(permission, 'team', { name, home, roots, reach: reachTo(roots) });
      }),
  );
  const organisations = (policy.organisation?.permissions ?? []).map((permission, index) => {
    const name = `the organisation's permission ${index + 1}`;
    return permitOf(permission, 'organisation', { name, home, roots: known, reach: 'general' });
  });
  return [
    ...organisations,
    ...owners.filter((permit) => permit.reach !== 'general' || !replaced.has(about(permit))),
    ...(policy.command_rules?.add ?? []).map((rule) => addedPermit(rule, home)),
    ...teams,
  ];
}
