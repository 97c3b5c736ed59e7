// Finds the narrowest permission that would allow a call which the guard asked about. The "always" answer and `policy
// suggest` use it. An agent wrote the call, so a permission is offered only if it matches that text alone.
import { visible } from '../../shared/text.ts';
import { hostOf, portOf } from '../address.ts';
import { decide, type Match, matchesIn } from '../decide/decide.ts';
import { type Effect, isOnFile } from '../effects.ts';
import { isWithin } from '../paths.ts';
import type { GuardPolicy } from '../policy.ts';
import { isUnresolved } from '../read/marks.ts';
import { setOf } from '../rules/rule.ts';
import { type Situation, type Surroundings, situationOf } from '../situation.ts';
import { ownerPermissions, type Permission, plainWords, subjectOf } from './schema.ts';
import { neverMatching, readingsOf, respelt } from './spelling.ts';

/** The permission, or a sentence that says why there is none. That sentence repeats nothing from the call. */
export type Narrowest = { permission: Permission; whyNot?: undefined } | { permission?: undefined; whyNot: string };

const SENDS_SECRET = setOf('secret.leaving secrets.send secrets.expose exfil_chain');
const DEPENDS_ON_MORE = setOf(`
  shell.unparsed shell.unresolved shell.encoded code.encoded files.delete-unresolved network.download-and-run`);

const NOT_IN_THE_TEXT =
  'The text of the call does not show all that it would do, so it could do something else next time.';

/** Returns the reason if questions under this rule must be asked every time, and otherwise undefined. */
export function whyAlwaysAsked(rule: string): string | undefined {
  if (rule.startsWith('origin.')) return 'Text from outside, and not your prompt, may have chosen this call.';
  if (SENDS_SECRET.has(rule)) return 'The call may send a secret away.';
  if (rule === 'client.hook-off') return 'The call would let an agent work without the guard.';
  return DEPENDS_ON_MORE.has(rule) ? NOT_IN_THE_TEXT : undefined;
}

function whyNeverLifted({ rule, decidedBy, effect }: Match): string | undefined {
  if (decidedBy) return `A person has to be asked because of ${decidedBy}.`;
  const parts = [...(effect.by?.words ?? []), ...(isOnFile(effect) ? [effect.target.path] : [])];
  return whyAlwaysAsked(rule) ?? (parts.some(isUnresolved) ? NOT_IN_THE_TEXT : undefined);
}

/**
 * Picks the command, tool, host or path for the permission. It never picks a rule, which would allow other calls too.
 */
function subjectFor({ rule, effect }: Match, tool: string, situation: Situation): Partial<Permission> | undefined {
  if (effect.script) return { command: effect.script.text.trim() };
  if (rule.startsWith('tool.')) return { tool };
  if (effect.kind === 'connect') return { host: `${hostOf(effect.url)}:${portOf(effect.url)}` };
  if (!isOnFile(effect)) return undefined;
  const { path } = effect.target;
  // Offer no permission for a folder, because it would cover every file that is ever put there.
  if (situation.found.get(path) === 'folder' || ('deep' in effect && effect.deep === true)) return undefined;
  const top = situation.projectDir ?? '';
  return { path: isWithin(path, top) ? `.${path.slice(top.length)}` : path };
}

/** Whether the policy would read the pattern as exactly the text that it was made from. */
function isLiteral(permission: Permission, effects: Effect[]): boolean {
  const subject = subjectOf(permission);
  const pattern = permission[subject] ?? '';
  const readings = readingsOf(permission, true);
  if (respelt(permission)[subject] !== pattern || neverMatching([permission]).length > 0) return false;
  if (subject !== 'command') return readings.length === 1 && !(subject === 'host' ? /\*/ : /[*?[{$%\\]/).test(pattern);
  const words = plainWords(pattern);
  // A list or a pipeline is matched exactly, unless expanding its braces turns it into a plain command.
  if (!words) return !readings.some(plainWords);
  // The shell reads `a\ b` as one word, and a pattern reads it as two.
  const isSplitAlike = effects.some((effect) => effect.kind === 'run' && effect.words.join('\0') === words.join('\0'));
  return readings.length === 1 && !pattern.includes('*') && (isSplitAlike || !pattern.includes('\\'));
}

/** `effects` are those of a call that the policy asks about. `isWhole` is false if its record is masked or cut. */
export function narrowestPermission(
  { tool, effects, isWhole }: { tool: string; effects: Effect[]; isWhole: boolean },
  policy: GuardPolicy,
  around: Surroundings,
): Narrowest {
  const situation = situationOf(around);
  const { projectDir, projects } = situation;
  const questions = matchesIn(effects, policy, situation).filter(({ action }) => action !== 'allow');
  const whyNot = questions.map(whyNeverLifted).find(Boolean);
  if (whyNot) return { whyNot };
  if (!isWhole) return { whyNot: 'The call holds a secret, or a text that is too long to keep whole.' };
  if (!projectDir) return { whyNot: 'The client did not say which project the call was made in.' };

  // A permission is stored under the main worktree, and then holds in the others too.
  const project = projects.find(({ folders }) => folders.includes(projectDir))?.folders[0] ?? projectDir;
  const none = { whyNot: 'No permission for one command, file, host or tool would let this call pass.' };
  const subject = questions[0] && subjectFor(questions[0], tool, situation);
  if (!subject) return none;
  const permission: Permission = { action: 'allow', ...subject, project };
  if (!Object.values(permission).every((text = '') => visible(text) === text)) {
    return { whyNot: 'The call has several lines, or characters that cannot be seen.' };
  }
  if (!isLiteral(permission, effects)) {
    return { whyNot: 'A permission would read part of the call as a pattern, and so allow other calls too.' };
  }
  const permissions = [...(policy.permissions ?? []), permission];
  if (!ownerPermissions.safeParse([permission]).success) return none;
  // Check that no findings remain. The decision would prove nothing, because audit mode allows every call.
  return decide(effects, { ...policy, permissions }, situation).findings.length === 0 ? { permission } : none;
}
