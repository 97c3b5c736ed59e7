// Finds the permissions that match an effect. A doubtful match counts for `ask` and `deny`, but never for `allow`.
import { fitsHost } from '../address.ts';
import { classifyPath } from '../classify.ts';
import { type Effect, isOnFile, type Target } from '../effects.ts';
import { fitsGlob } from '../paths.ts';
import { RULES, type RuleId } from '../rules/index.ts';
import { setOf } from '../rules/rule.ts';
import { placesFrom, type Situation } from '../situation.ts';
import { addressesIn, allowedRuns, stopsCommand } from './commands.ts';
import { allowsPath, stopsPath } from './paths.ts';
import { holdsFor, type Permit } from './permits.ts';

const fitsTool = ({ patterns }: Permit, tool: string): boolean =>
  patterns.some((pattern) => fitsGlob(pattern.toLowerCase(), tool.toLowerCase()));

const fitsUrl = ({ patterns }: Permit, url: string): boolean => patterns.some((pattern) => fitsHost(pattern, url));

function stops(permit: Permit, effect: Effect): boolean {
  switch (permit.subject) {
    case 'command':
      return effect.kind === 'run' && stopsCommand(permit, effect);
    case 'path':
      return isOnFile(effect) && stopsPath(permit, effect);
    case 'host':
      if (effect.kind === 'run') return addressesIn(effect).some((address) => fitsUrl(permit, address));
      return effect.kind === 'connect' && fitsUrl(permit, effect.url);
    default:
      return permit.subject === 'tool' && effect.kind === 'tool' && fitsTool(permit, effect.name);
  }
}

/** The permissions that ask about this effect, or deny it. */
export const stopsFor = (effect: Effect, permits: Permit[]): Permit[] =>
  permits.filter((permit) => permit.action !== 'allow' && stops(permit, effect));

/** These rules judge the call as a whole, so allowing one of its programs does not lift them. */
const OF_WHOLE_CALL = setOf('secret.leaving exfil_chain');

/**
 * Returns a function that finds the permission, if any, that lifts a rule which an effect raised. If it is given no
 * rule, it only checks whether the command is allowed.
 */
export function allowancesIn(
  effects: Effect[],
  all: Permit[],
  situation: Situation,
): (effect: Effect, rule?: RuleId) => Permit | undefined {
  const permits = all.filter(({ action }) => action === 'allow');
  if (permits.length === 0) return () => undefined;
  const runs = allowedRuns(
    effects,
    permits.filter(({ subject }) => subject === 'command'),
  );
  const tool = effects.find((effect) => effect.kind === 'tool')?.name ?? '';
  const places = placesFrom(situation.workingDir, situation);

  /** Allowing a folder does not allow deleting a whole project or home folder inside it. */
  function allowsTarget(permit: Permit, target: Target): boolean {
    const { holdsOwn, vital } = classifyPath(target.real, places);
    return !holdsOwn && !vital && allowsPath(permit, target);
  }

  function lifts(permit: Permit, effect: Effect, rule: RuleId | undefined): boolean {
    switch (permit.subject) {
      case 'command':
        // A pipeline or a list of commands is allowed only by a permission that gives its whole text exactly.
        return !OF_WHOLE_CALL.has(rule ?? '') && permit.patterns[0] === effect.script?.text.trim();
      case 'path': {
        if (isOnFile(effect))
          return rule !== undefined && RULES[rule].action === 'ask' && allowsTarget(permit, effect.target);
        const stake = effect.kind === 'danger' && effect.stake && 'targets' in effect.stake ? effect.stake : undefined;
        return stake !== undefined && !stake.isData && stake.targets.every((target) => allowsTarget(permit, target));
      }
      case 'host':
        return rule === 'url.internal' && effect.kind === 'connect' && fitsUrl(permit, effect.url);
      default:
        // Allowing a tool lifts only the `tool.` rules. Its arguments are still checked.
        return permit.subject === 'tool' && rule?.startsWith('tool.') === true && fitsTool(permit, tool);
    }
  }

  return (effect, rule) => {
    const run = effect.kind === 'run' ? effect : effect.by;
    const ofRun = run && !OF_WHOLE_CALL.has(rule ?? '') ? runs.get(run) : undefined;
    // A permission for the whole command is checked in the folder where it starts, even if it then changes folder.
    const start = (permit: Permit): Effect =>
      permit.subject === 'command' ? { kind: 'tool', name: tool, script: effect.script } : effect;
    return ofRun ?? permits.find((permit) => lifts(permit, effect, rule) && holdsFor(permit, start(permit)));
  };
}
