// An organisation's rules. They are matched apart from the person's, so that nothing of the person's can lift them.
import type { Finding } from '../../shared/call.ts';
import type { Effect } from '../effects.ts';
import { stopsFor } from '../permissions/match.ts';
import type { Permit } from '../permissions/permits.ts';
import { namesOf, RULES, type RuleId } from '../rules/index.ts';
import { setOf } from '../rules/rule.ts';

/** After any of these, some of the call was not read, and that part may hold what the organisation forbids. */
const UNREAD = setOf(
  'structure.too-large structure.too-many-paths team.unusable guard.fault shell.unparsed shell.too-large shell.too-complex',
);

export const isOrganisations = ({ rule }: Pick<Finding, 'rule'>): boolean => rule.startsWith('organisation.');

interface Stop extends Finding {
  effect: Effect;
  decidedBy: string;
}

/** How the organisation's permissions stop one effect. `raised` are the guard's rules that the effect raises. */
export function organisationStops(effect: Effect, raised: RuleId[], permits: Permit[]): Stop[] {
  if (permits.length === 0) return [];
  const names: string[] = raised.flatMap((rule) => namesOf(rule, effect.script ? 'command' : 'tool'));
  const onRules = permits.filter(({ subject, patterns: [rule = ''] }) => subject === 'rule' && names.includes(rule));
  const stops = [...stopsFor(effect, permits), ...onRules].map(
    ({ finding, action, name }): Stop => ({ ...finding, action: action as Stop['action'], effect, decidedBy: name }),
  );
  const unread = raised
    .filter((rule) => UNREAD.has(rule))
    .map(
      (rule): Stop => ({
        rule: 'organisation.unread',
        action: RULES[rule].action,
        reason: "The organisation's rules could not be checked, because not all of this call was read.",
        effect,
        decidedBy: "the organisation's policy",
      }),
    );
  return [...stops, ...unread];
}
