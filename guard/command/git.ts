// Git's own options, and the cases where its arguments must be read to tell a branch from a file.

import { isCredential, mayBeTeamPolicy } from '../paths.ts';
import { type Call, callOf, hasFlag, operandsOf, valuesOf } from './call.ts';
import { runScript } from './interpreters.ts';
import { isUnresolved } from './marks.ts';
import { resolve, type Scope } from './scope.ts';
import { isDisposable } from './targets.ts';

const GLOBAL_VALUED = ['-C', '-c', '--git-dir', '--work-tree', '--namespace'];
const LOOKS_LIKE_PATH = /^\.\.?(\/|$)|\/$|\*|^:\/|\.[a-z]{1,5}$|^(src|lib|app|tests?|Makefile|Dockerfile)$/;

const LOOKS_LIKE_BRANCH =
  /\d\.x$|^(origin|upstream|feat|feature|fix|bugfix|hotfix|chore|release|dependabot|renovate)\/./;

/** The call from its subcommand on. */
export function withoutGlobalOptions(call: Call, scope: Scope): Call {
  const start = call.operands.find(({ after }) => !after || !GLOBAL_VALUED.includes(after))?.index ?? 0;
  const rest = call.args.slice(start);
  for (const setting of call.args.slice(0, start)) {
    const [, name, body = ''] = /^alias\.([\w-]+)=(.*)/s.exec(setting) ?? [];
    if (name === rest[0]) runScript(body.startsWith('!') ? body.slice(1) : `git ${body}`, scope);
  }
  return callOf(['git', ...rest], call.input);
}

function discardsFiles(call: Call): boolean {
  if (hasFlag(call, '--ours', '--theirs', '-p', '--patch')) return false;
  const separator = call.args.indexOf('--');
  if (separator >= 0) return separator < call.args.length - 1;
  if (hasFlag(call, '-b', '-B', '--orphan', '-t', '--track')) return false;
  const names = operandsOf(call).slice(1);
  return names.length > 1 || names.some((name) => LOOKS_LIKE_PATH.test(name) && !LOOKS_LIKE_BRANCH.test(name));
}

export function judgeGit(call: Call, scope: Scope): void {
  const { report } = scope.analysis;
  const [subcommand = '', ...operands] = operandsOf(call, '-e', '--exclude');
  if (isUnresolved(subcommand)) report('shell.unresolved');
  if (subcommand === 'checkout' && discardsFiles(call)) report('git.discard');
  if (subcommand === 'clean' && !hasFlag(call, '-n', '-i', '--interactive')) {
    if (operands.length === 0 || !operands.every((path) => isDisposable(scope, resolve(scope, path))))
      report('git.clean');
  }
  if (
    subcommand === 'add' &&
    operands.some(
      (path) => isCredential(resolve(scope, path)) || (hasFlag(call, '-f', '--force') && /(^|\/)\.env$/.test(path)),
    )
  ) {
    report('secrets.expose');
  }
  if (/^(rm|mv)$/.test(subcommand) && operands.some(mayBeTeamPolicy)) report('files.startup');
  if (subcommand === 'rebase') for (const script of valuesOf(call, '-x', '--exec')) runScript(script, scope);
  const runs = (subcommand === 'submodule' && 'foreach') || (subcommand === 'bisect' && 'run');
  const start = runs ? call.args.indexOf(runs) : -1;
  if (start >= 0)
    runScript(
      call.args
        .slice(start + 1)
        .filter((arg) => arg !== '--recursive')
        .join(' '),
      scope,
    );
}
