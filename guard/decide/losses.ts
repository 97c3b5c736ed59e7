// Drops a question about deleting or discarding files if nothing would be lost, and otherwise adds what would be lost
// to it. The hook looks at the files. If it has not, or if the call may move files first, the question is left
// unchanged.
import type { Decision } from '../../shared/call.ts';
import { counted, shortened } from '../../shared/text.ts';
import type { Loss } from '../../shared/watch.ts';
import { type Effect, isOnFile, type Run, type Target } from '../effects.ts';
import { withoutWildcards } from '../paths.ts';
import { onlyReads } from '../reach.ts';
import { isUnresolved } from '../read/marks.ts';
import { programName } from '../read/programs/call.ts';
import { setOf } from '../rules/rule.ts';
import { maskWith } from '../secrets/mask.ts';
import type { Situation } from '../situation.ts';

export const LOSS_RULES: ReadonlySet<string> = setOf('files.delete files.overwrite git.discard git.clean');
/** A call that destroys more places than this keeps its question. */
const MOST_LOSSES = 50;
const MOST_NAMES = 5;
/** None of these brings a file into the project, or changes which ones are untracked. */
const GIT_LEAVES_FILES = setOf('fetch branch commit push tag remote');

/** The members of decide's `Match` that matter here. */
interface Raised {
  rule: string;
  action: Decision;
  effect: Effect;
  decidedBy?: string | undefined;
  private?: string | undefined;
}

interface Weighed {
  /** The JSON of each `Loss`, which is how the hook is asked about it. */
  losses: string[];
  /** Whether `losses` include everything that the effect destroys. */
  isAll: boolean;
  /** Whether `losses` include only what the effect destroys, so that the question can name their files. */
  isExact: boolean;
}

/** A pattern is looked up as the folder in which it starts. */
function placeOf({ real, remote, mounted, afterLink }: Target): { path: string; isPattern: boolean } | undefined {
  if (remote || mounted || afterLink || isUnresolved(real) || real.length > 4096) return undefined;
  // In many shells `.*` and `.?` match `..`, and so lead out of that folder.
  if (/\/\.{1,2}[*?[]/.test(real)) return undefined;
  const wildcard = real.search(/[*?[]/);
  return { path: wildcard < 0 ? real : real.slice(0, real.lastIndexOf('/', wildcard)), isPattern: wildcard >= 0 };
}

const discardsOnly = (effect: Effect): boolean =>
  effect.kind === 'danger' && effect.discards !== undefined && !effect.discards.isPartial;

/** The index of the first effect that may change which files git sees. */
function firstChangeToFiles(effects: Effect[]): number {
  const discarding = new Set(effects.filter(discardsOnly).map(({ by }) => by));
  const upsets = (run: Run): boolean =>
    programName(run.words[0] ?? '').startsWith('git') &&
    !(onlyReads(run) || discarding.has(run) || GIT_LEAVES_FILES.has(run.words[1] ?? ''));
  const first = effects.findIndex((effect) =>
    effect.kind === 'run'
      ? !effect.script?.guess && upsets(effect)
      : isOnFile(effect) && effect.kind !== 'read' && /\/\.git(ignore$|\/|$)/i.test(effect.target.real),
  );
  return first < 0 ? effects.length : first;
}

function lossesOf(effect: Effect, isUpset: boolean): Weighed | undefined {
  const { targets, isPartial, ...which } =
    effect.kind === 'delete' || effect.kind === 'write'
      ? { takes: 'all' as const, targets: [effect.target], isPartial: false }
      : (effect.kind === 'danger' && effect.discards) || { takes: 'all' as const, targets: [], isPartial: true };
  const places = targets.flatMap((target) => placeOf(target) ?? []);
  if (places.length === 0 || places.length < targets.length) return undefined;
  return {
    losses: places.map(({ path, isPattern }) =>
      JSON.stringify({ ...which, path, followsLinks: isPattern || undefined } satisfies Loss),
    ),
    isAll: !isPartial && !isUpset && !targets.some(({ inDoubt }) => inDoubt),
    isExact: places.every(({ path }, i) => path === withoutWildcards(targets[i]?.real ?? '')),
  };
}

function weighed<Match extends Raised>(matches: Match[], effects: Effect[]): Map<Match, Weighed> {
  const asked = matches.filter(({ rule, action }) => action === 'ask' && LOSS_RULES.has(rule));
  if (asked.length === 0 || asked.length > MOST_LOSSES) return new Map();
  const upset = firstChangeToFiles(effects);
  // In `rm -r a & mv b a/`, or in a loop, a move that is written later can happen first.
  const moves = effects.some(({ kind }) => kind === 'move');
  return new Map(
    asked.flatMap((match) => {
      const found = lossesOf(
        match.effect,
        effects.indexOf(match.effect) > upset || (moves && !match.effect.by?.decidesExit),
      );
      return found && found.losses.length <= MOST_LOSSES ? [[match, found]] : [];
    }),
  );
}

/** The losses that the hook has not looked up yet. */
export function unseenLosses(matches: Raised[], effects: Effect[], { losses: known = {} }: Situation): string[] {
  const wanted = [...weighed(matches, effects).values()].flatMap(({ losses }) => losses);
  return [...new Set(wanted)].filter((loss) => !Object.hasOwn(known, loss));
}

function sentenceOf(rule: string, names: string[], count: number): string {
  const shown = names.slice(0, MOST_NAMES).map((name) => shortened(name, 120));
  const list = shown.join(', ') + (count > shown.length ? ` and ${counted(count - shown.length, 'other')}` : '');
  if (rule === 'git.discard') return `This discards your uncommitted changes to ${list}.`;
  return `This ${rule === 'files.overwrite' ? 'overwrites' : 'deletes'} ${list}, which git cannot bring back.`;
}

/** Drops or extends the questions about losses. A question that the owner's own policy asks for is never dropped. */
export function weighLosses<Match extends Raised>(matches: Match[], effects: Effect[], situation: Situation): Match[] {
  const known = situation.losses;
  if (!known) return matches;
  const lifted = new Set<Match>();
  const named = new Map<string, Map<string, { names: string[]; count: number }>>();
  for (const [match, { losses, isAll, isExact }] of weighed(matches, effects)) {
    if (isAll && !match.decidedBy && losses.every((loss) => known[loss]?.count === 0)) lifted.add(match);
    for (const loss of isExact ? losses : []) {
      const atStake = known[loss];
      if (atStake?.count) named.set(match.rule, (named.get(match.rule) ?? new Map()).set(loss, atStake));
    }
  }
  // Only one finding for each rule is shown, so each names all that the rule's findings would lose.
  const sentences = new Map(
    Array.from(named, ([rule, found]) => {
      const names = [...new Set([...found.values()].flatMap(({ names }) => names))];
      const unnamed = [...found.values()].reduce((sum, { names, count }) => sum + count - names.length, 0);
      return [rule, sentenceOf(rule, names.map(maskWith(situation.secrets?.values)), names.length + unnamed)];
    }),
  );
  return matches.map((match) => {
    if (lifted.has(match)) return { ...match, action: 'allow', decidedBy: 'the files, which are committed or saved' };
    return match.action === 'ask' && sentences.has(match.rule)
      ? { ...match, private: sentences.get(match.rule) }
      : match;
  });
}
