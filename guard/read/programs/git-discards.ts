// Which files one of git's discarding commands takes. A form that is not read here is asked about whatever the files hold.
import type { Discards } from '../../effects.ts';
import { targetOf } from '../files.ts';
import { isUnresolved } from '../marks.ts';
import type { Scope } from '../scope.ts';
import { hasFlag, operandsOf, type ProgramCall } from './call.ts';

/**
 * This is added to `made` when a call gives git its own settings or folders, since git may then see other files than
 * the hook does.
 */
export const OTHER_GIT = 'git:other';

/** The flags of each subcommand that make it take no more than its plain form does. */
const PLAIN_FLAGS: Record<string, RegExp> = {
  reset: /^(--hard|--merge|-q|--quiet)$/,
  checkout: /^(-[fq]+|--force|--quiet|--)$/,
  restore: /^(-[SWq]+|--staged|--worktree|--quiet|--source=HEAD|--)$/,
  rm: /^(-[frq]+|--force|--quiet|--)$/,
  clean: /^(-[fdxXq]+|--force|--quiet|-e|--exclude(=.*)?|--)$/,
};

/** Undefined if that cannot be told from the command. */
export function discardsOf(call: ProgramCall, scope: Scope): Discards | undefined {
  const [subcommand = '', ...operands] = operandsOf(call, '-e', '--exclude');
  const plain = Object.hasOwn(PLAIN_FLAGS, subcommand) ? PLAIN_FLAGS[subcommand] : undefined;
  const isRead = (arg: string): boolean =>
    !isUnresolved(arg) && (arg.startsWith('-') ? Boolean(plain?.test(arg)) : !/^:|\\/.test(arg));
  if (call.program !== 'git' || !plain || scope.reading.made.has(OTHER_GIT) || !call.args.every(isRead))
    return undefined;
  // A pattern that begins with `!` brings ignored files in.
  if (call.args.some((arg) => /^(-e|--exclude=)?!/.test(arg))) return undefined;
  const at = (paths: string[]): Discards['targets'] => paths.map((path) => targetOf(scope, path, false));

  if (subcommand === 'clean')
    return {
      takes: hasFlag(call, '-x', '-X') ? 'unversioned' : 'untracked',
      targets: at(operands.length > 0 ? operands : ['.']),
    };
  const separator = call.args.indexOf('--');
  const [first = 'HEAD'] = operands;
  // Without `--`, only a path on the disk shows that checkout's first word is no branch.
  const isPath = (): boolean =>
    /^(file|folder)$/.test(scope.reading.situation.found.get(targetOf(scope, first).real) ?? '');
  const namesCommit =
    subcommand === 'reset' ||
    (subcommand === 'checkout' &&
      (separator < 0
        ? hasFlag(call, '-f', '--force') || first === 'HEAD' || !isPath()
        : (call.operands[1]?.index ?? 0) < separator));
  const paths = operands.slice(namesCommit ? 1 : 0);
  // Another commit may have files where untracked ones are now, and a reset may leave commits behind.
  const isPartial = namesCommit && first !== 'HEAD';
  if (paths.length > 0) return { takes: 'changes', targets: at(paths), isPartial };
  return { takes: 'changes', targets: at(['.']), wholeRepository: true, isPartial };
}
