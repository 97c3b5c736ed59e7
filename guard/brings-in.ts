// Whether a call may write text that the agent did not author, as a merge or a copy does.
import type { Effect, Run } from './effects.ts';
import { callOf, hasFlag, operandsOf } from './read/programs/call.ts';
import { setOf } from './rules/rule.ts';

const COPIERS = setOf('cp rsync scp unzip tar copy-item');
const GIT_BRINGS = setOf(`merge pull rebase cherry-pick revert reset restore stash am checkout switch clone submodule
  subtree worktree bisect read-tree checkout-index merge-file sparse-checkout archive cat-file`);

function brings({ words }: Run): boolean | undefined {
  const call = callOf(words, '');
  const [verb = '', ...rest] = operandsOf(call, '-C', '-c', '--git-dir', '--work-tree');
  if (COPIERS.has(call.program)) return true;
  if (call.program === 'gh') return rest[0] === 'checkout' || rest[0] === 'clone' || undefined;
  if (call.program !== 'git') return undefined;
  const startsBranch = /^git (checkout|switch)( -q)? -q?[bc] \S+$/i.test(words.join(' '));
  if (verb === 'commit' || startsBranch) return false;
  if (verb === 'reset' && !hasFlag(call, '--hard', '--merge', '--keep')) return false;
  return GIT_BRINGS.has(verb) || (verb === 'show' && rest.some((word) => word.includes(':'))) || undefined;
}

/** False if it moves HEAD in a way that leaves the files alone, as a commit does. Undefined if its commands do not say. */
export function bringsIn(effects: Effect[]): boolean | undefined {
  const said = effects.map((effect) => (effect.kind === 'run' && !effect.script?.guess ? brings(effect) : undefined));
  return said.includes(true) || (said.includes(false) ? false : undefined);
}
