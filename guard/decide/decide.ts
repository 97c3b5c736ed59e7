// The one place where a call is decided. It is pure: the same effects, policy and situation give the same decision.

import { type Decision, type Finding, type Judgement, strictest } from '../../shared/call.ts';
import { remembered } from '../../shared/lazy.ts';
import { classifyHost, fitsHost } from '../address.ts';
import type { Places } from '../classify.ts';
import { type Effect, isOnFile, readsSecret, sendsOut } from '../effects.ts';
import { allowancesIn, stopsFor } from '../permissions/match.ts';
import { holdsFor, type Permit, permitsFor } from '../permissions/permits.ts';
import type { GuardPolicy } from '../policy.ts';
import { namesOf, RULES, type RuleId } from '../rules/index.ts';
import { setOf } from '../rules/rule.ts';
import { placesFrom, type Situation } from '../situation.ts';
import { fileRules, hasStake } from './files.ts';
import { weighLosses } from './losses.ts';
import { isOrganisations, organisationStops } from './organisation.ts';

/** A rule or permission that matched an effect, with the resulting action. */
export interface Match extends Omit<Finding, 'action'> {
  action: Decision;
  effect: Effect;
  /** The permission or setting that chose the action. Without it, the action is the rule's own. */
  decidedBy?: string | undefined;
}

/** These rules can match just because text is read as the wrong shell's. For example, bash misreads `src\dist`. */
const MISREAD = setOf(
  'shell.unparsed shell.unresolved files.delete files.delete-unresolved files.overwrite unknown.destructive',
);

/** The rules that an effect raises, before the owner's changes to them. */
function rulesFor(
  effects: Effect[],
  policy: Pick<GuardPolicy, 'allowed_hosts'>,
  situation: Situation,
): (effect: Effect) => RuleId[] {
  const hasRead = situation.hasReadSecret || effects.some(readsSecret);
  const placesIn = remembered((folder: string) => placesFrom(folder, situation));
  return (effect) => {
    const places = (): Places => placesIn(effect.script?.folder ?? situation.workingDir);
    if (isOnFile(effect)) return fileRules(effect, places(), situation);
    switch (effect.kind) {
      case 'danger':
        return hasStake(effect, places(), situation) ? [effect.rule] : [];
      case 'print':
        return effect.secret === 'value' ? ['secrets.print'] : [];
      case 'send':
        if (effect.carries === 'literal') return effect.isChecked ? [] : ['secret.leaving'];
        return [
          ...(effect.carries === 'secret' ? ['secrets.send' as const] : []),
          ...(hasRead && sendsOut(effect) && !effect.isChecked ? ['exfil_chain' as const] : []),
        ];
      case 'connect': {
        const kind = classifyHost(effect.url);
        if (kind === 'metadata') return ['network.metadata'];
        const isKnown =
          kind === 'public' || effect.isOrdinary || policy.allowed_hosts?.some((host) => fitsHost(host, effect.url));
        return isKnown ? [] : ['url.internal'];
      }
      default:
        return [];
    }
  };
}

type Setting = Pick<Match, 'action' | 'decidedBy'>;

const strictestOf = (settings: Setting[]): Setting | undefined =>
  settings.find(({ action }) => action === strictest(settings.map((other) => other.action)));

/**
 * The owner's setting for one rule, if any. `ask` never weakens a denial, and a stricter permission overrides `allow`.
 */
function settingOf(rule: RuleId, permits: Permit[], { command_rules, call_rules }: GuardPolicy): Setting | undefined {
  const own = permits.filter(({ patterns }) => patterns[0] === rule);
  const chosen = strictestOf(own.map(({ action, name }) => ({ action, decidedBy: name })));
  const override = command_rules?.override?.[rule] ?? call_rules?.override[rule];
  const staysDenied = (override ?? RULES[rule].action) === 'deny' && !own.some(({ action }) => action === 'allow');
  if (chosen && !(chosen.action === 'ask' && staysDenied)) return chosen;
  return override && { action: override, decidedBy: `your override of ${rule}` };
}

/** A setting for either name of a rule holds for both, so that it does not matter whether a tool or a command was used. */
function actionFor(names: [RuleId, ...RuleId[]], permits: Permit[], policy: GuardPolicy): Setting {
  const { action, fixed } = RULES[names[0]];
  const settings = names.flatMap((rule) => settingOf(rule, permits, policy) ?? []);
  // An `ask` permission was ignored if the rule denies under one name. It applies if the other name lifts that denial.
  const question = permits.find(
    (permit) => permit.action === 'ask' && names.some((rule) => rule === permit.patterns[0]),
  );
  if (question && settings.length > 0) settings.push({ action: 'ask', decidedBy: question.name });
  const setting = strictestOf(settings);
  return setting && (!fixed || setting.action === 'deny') ? setting : { action };
}

/** Every rule and permission that the effects meet, including those that the policy lifts. */
export function matchesIn(effects: Effect[], policy: GuardPolicy, situation: Situation): Match[] {
  const all = permitsFor(effects, policy, situation);
  const binding = all.filter(({ finding }) => isOrganisations(finding));
  const permits = all.filter(({ finding }) => !isOrganisations(finding));
  const onRules = permits.filter(({ subject }) => subject === 'rule');
  const raisedBy = rulesFor(effects, policy, situation);
  const raisedForOrganisation = binding.length > 0 ? rulesFor(effects, { allowed_hosts: [] }, situation) : () => [];
  const allowanceFor = allowancesIn(effects, permits, situation);

  function underPolicy(effect: Effect, raised: RuleId): Match {
    const names = namesOf(raised, effect.script ? 'command' : 'tool');
    const [rule] = names;
    const { reason, safer, fixed } = RULES[rule];
    const allowance = fixed ? undefined : allowanceFor(effect, raised);
    const settings = onRules.filter((permit) => holdsFor(permit, effect));
    const setting = allowance
      ? { action: 'allow' as const, decidedBy: allowance.name }
      : actionFor(names, settings, policy);
    const more = 'private' in effect && { private: effect.private };
    return {
      rule,
      reason: 'detail' in effect ? `${reason} ${effect.detail}` : reason,
      safer,
      effect,
      ...more,
      ...setting,
    };
  }

  const raised = effects.flatMap((effect): Match[] => {
    const guess = effect.script?.guess;
    const stops = stopsFor(effect, permits).filter(({ added }) => !added || !allowanceFor(effect));
    const matches = [
      ...organisationStops(
        effect,
        raisedForOrganisation(effect).filter((rule) => !guess || !MISREAD.has(rule)),
        binding,
      ),
      ...stops.map(({ finding, action, name }) => ({ ...finding, action, effect, decidedBy: name })),
      ...raisedBy(effect).map((rule) => underPolicy(effect, rule)),
    ];
    // If the shell is unknown, the command is also read as the less likely shells would read it. Those readings add all
    // their denials, but only the questions that cannot come from misreading another shell's syntax.
    return matches.filter(
      ({ action, rule }) => action === 'deny' || !guess || (guess !== 'foreign' && !MISREAD.has(rule)),
    );
  });
  return weighLosses(raised, effects, situation);
}

/**
 * The strictest finding decides. Audit mode lets the call through and says what would have happened, unless one of the
 * organisation's rules stops it. Such a call is decided as in block mode, so a call that was stopped never has `wouldHave`.
 */
export function judgementOf(found: Finding[], { mode }: GuardPolicy): Judgement {
  // A record holds only the first few findings, and the organisation's must be among them.
  const rank = (finding: Finding): number => 2 * Number(finding.action === 'deny') + Number(isOrganisations(finding));
  const sorted = found.toSorted((a, b) => rank(b) - rank(a));
  const byRule = new Map<string, Finding>();
  for (const finding of sorted) if (!byRule.has(finding.rule)) byRule.set(finding.rule, finding);
  const findings = [...byRule.values()];
  const decision = findings[0]?.action;
  if (!decision) return { decision: 'allow', findings };
  const passes = mode === 'audit' && !findings.some(isOrganisations);
  return passes ? { decision: 'allow', findings, wouldHave: decision } : { decision, findings };
}

/** Throws `bad_team_policy` if a project's policy file cannot be understood. */
export function decide(effects: Effect[], policy: GuardPolicy, situation: Situation): Judgement {
  const findings = matchesIn(effects, policy, situation).flatMap(
    ({ rule, action, reason, safer, private: more, effect: { at } }) =>
      action === 'allow'
        ? []
        : { rule, action, reason, ...(at && { at }), ...(safer && { safer }), ...(more && { private: more }) },
  );
  return judgementOf(findings, policy);
}
