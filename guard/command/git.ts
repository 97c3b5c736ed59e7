// Git's own options, and the cases where its arguments must be read to tell a branch from a file.

import { shellWord } from '../../shared/text.ts';
import { holdsHooks } from '../client-paths.ts';
import { isCredential, mayBeTeamPolicy } from '../paths.ts';
import { type Call, callOf, hasFlag, operandsOf, valuesOf } from './call.ts';
import { runScript } from './interpreters.ts';
import { isUnresolved, UNKNOWN } from './marks.ts';
import type { RuleId } from './rules/index.ts';
import { assigned, childOf, resolve, type Scope } from './scope.ts';
import { isDisposable, isScratch, markMade } from './targets.ts';

const GLOBAL_VALUED = ['-C', '-c', '--git-dir', '--work-tree', '--namespace', '--config-env', '--attr-source'];
/** Settings whose value git runs. */
// Matches `core.sshcommand`, not `core.autocrlf`.
const RUNS_VALUE =
  /^(core\.(sshcommand|pager|editor|fsmonitor|askpass)|diff\.external|sequence\.editor|credential\.helper)$/;
/** What these lose is in one repository alone. */
const LOCAL_LOSS = /^git\.(discard|clean|delete-branch|delete-tag|drop-stash|rewrite)$/;
// Matches `src/a.ts`, not `main`.
const LOOKS_LIKE_PATH = /^\.\.?(\/|$)|\/$|\*|^:\/|\.[a-z]{1,5}$|^(src|lib|app|tests?|Makefile|Dockerfile)$/;
const MANY_FILES = /^(\.\.?|:\/|src|lib|app|tests?)$|\/$|\*$/;

// Matches `feature/a.js`, not `src/a.js`.
const LOOKS_LIKE_BRANCH =
  /\d\.x$|^(origin|upstream|feat|feature|fix|bugfix|hotfix|chore|release|dependabot|renovate)\/./;

/** The settings that `-c`, `--config-env` and the environment give. */
function settingsOf(own: Call, scope: Scope): string[] {
  const value = (name: string): string => assigned(scope, name) ?? UNKNOWN;
  const count = Math.min(Number(assigned(scope, 'GIT_CONFIG_COUNT')) || 0, 32);
  return [
    ...valuesOf(own, '-c'),
    ...valuesOf(own, '--config-env').map((setting) => setting.replace(/=(\w+)$/, (_, name) => `=${value(name)}`)),
    ...Array.from({ length: count }, (_, i) => `${value(`GIT_CONFIG_KEY_${i}`)}=${value(`GIT_CONFIG_VALUE_${i}`)}`),
    ...(assigned(scope, 'GIT_CONFIG_PARAMETERS') ?? '').split("' '").map((setting) => setting.replaceAll("'", '')),
  ];
}

/** Judges a setting that holds a command. `rest` is the call from its subcommand on. */
function judgeSetting(setting: string, rest: string[], scope: Scope): void {
  const [, key = '', body = ''] = /^([^=]+)=(.*)/s.exec(setting) ?? [];
  const name = key.toLowerCase();
  const args = rest.slice(1).map(shellWord).join(' ');
  if (name === `alias.${rest[0]?.toLowerCase()}`)
    runScript(`${body.startsWith('!') ? body.slice(1) : `git ${body}`} ${args}`, scope);
  else if (RUNS_VALUE.test(name)) runScript(body.replace(/^!/, ''), scope);
  else if (rest[0] === 'push' && /^remote\..*\.(mirror=(true|yes|on|1)|push=[+:].+)$/i.test(setting))
    scope.analysis.report('git.force-push');
}

/** The call from its subcommand on, and a scope that stands in the repository which it would change. */
export function enterRepository(call: Call, scope: Scope): [Call, Scope] {
  const start = call.operands.find(({ after }) => !after || !GLOBAL_VALUED.includes(after))?.index ?? 0;
  const rest = call.args.slice(start);
  const own = callOf(['options', ...call.args.slice(0, start)], '');
  const inner = childOf(scope);
  for (const folder of valuesOf(own, '-C')) inner.cwd = resolve(inner, folder);
  const elsewhere = [
    ...valuesOf(own, '--git-dir', '--work-tree'),
    assigned(scope, 'GIT_DIR'),
    assigned(scope, 'GIT_WORK_TREE'),
  ];
  if (elsewhere.some((folder) => folder && !isScratch(scope, resolve(inner, folder))))
    inner.cwd = scope.analysis.project;
  for (const setting of settingsOf(own, scope)) judgeSetting(setting, rest, inner);
  return [callOf(['git', ...rest], call.input), inner];
}

/** Whether all that a rule fears for is scratch, or was made by this command. */
export function losesOnlyScratch(rule: RuleId, call: Call, scope: Scope): boolean {
  if (call.program !== 'git' || !LOCAL_LOSS.test(rule)) return false;
  const [subcommand, ...names] = operandsOf(call);
  if (subcommand === 'worktree')
    return names.length > 1 && names.slice(1).every((path) => isScratch(scope, resolve(scope, path)));
  const areOwn = names.length > 0 && names.every((name) => scope.analysis.made.has(`${subcommand}:${name}`));
  return areOwn || isScratch(scope, scope.cwd);
}

function noteMade(call: Call, scope: Scope): void {
  const [subcommand = '', ...names] = operandsOf(call, '-b', '-B', '--depth', '--branch');
  const folder =
    subcommand === 'init'
      ? names[0]
      : subcommand === 'clone' || (subcommand === 'worktree' && names[0] === 'add')
        ? names[1]
        : undefined;
  if (folder) markMade(scope, folder);
  const branches = /^(checkout|switch|worktree)$/.test(subcommand)
    ? valuesOf(call, '-b', '-c')
    : subcommand === 'branch' && call.flags.size === 0
      ? names.slice(0, 1)
      : [];
  for (const branch of branches) scope.analysis.made.add(`branch:${branch}`);
  if (subcommand === 'tag' && names[0] && call.flags.size === 0) scope.analysis.made.add(`tag:${names[0]}`);
}

/** Taking one side settles a file's conflict. Over a folder, it also resets every changed file that had none. */
function takesSideWidely(call: Call): boolean {
  return (
    hasFlag(call, '--ours', '--theirs') &&
    operandsOf(call)
      .slice(1)
      .some((path) => MANY_FILES.test(path))
  );
}

function discardsFiles(call: Call): boolean {
  if (hasFlag(call, '--ours', '--theirs', '-p', '--patch')) return false;
  if (hasFlag(call, '--pathspec-from-file')) return true;
  const separator = call.args.indexOf('--');
  if (separator >= 0) return separator < call.args.length - 1;
  if (hasFlag(call, '-b', '-B', '--orphan', '-t', '--track')) return false;
  const names = operandsOf(call, '--conflict').slice(1);
  return names.length > 1 || names.some((name) => LOOKS_LIKE_PATH.test(name) && !LOOKS_LIKE_BRANCH.test(name));
}

/** `-B` mostly starts a branch afresh. It loses commits when it winds one back, or puts the remote's copy in its place. */
function resetsBranch(call: Call): boolean {
  const [name] = valuesOf(call, '-B', '-C', '--force-create');
  const start = operandsOf(call, '-B', '-C', '--force-create')[1];
  if (!name || !start) return false;
  return /^(main|master|trunk|develop)$/.test(name) || start.endsWith(`/${name}`) || /[~^]|^[\da-f]{7,40}$/.test(start);
}

/** `git show HEAD:a > a` and `git archive HEAD | tar x` restore files as `git restore` does. */
function noteCommitted(call: Call, scope: Scope): void {
  const [subcommand = '', ...names] = operandsOf(call);
  if (/^(diff|archive)$/.test(subcommand)) scope.analysis.made.add(subcommand);
  if (!/^(show|cat-file)$/.test(subcommand)) return;
  for (const name of names)
    if (/^HEAD:./.test(name)) scope.analysis.made.add(`committed:${resolve(scope, name.slice(5))}`);
}

export function judgeGit(call: Call, scope: Scope): void {
  const report = (rule: RuleId): void => {
    if (!losesOnlyScratch(rule, call, scope)) scope.analysis.report(rule);
  };
  noteMade(call, scope);
  const [subcommand = '', ...operands] = operandsOf(call, '-e', '--exclude');
  if (isUnresolved(subcommand)) report('shell.unresolved');
  if (subcommand === 'checkout' && discardsFiles(call)) report('git.discard');
  if (/^(checkout|restore)$/.test(subcommand) && takesSideWidely(call)) report('git.discard');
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
  if (
    /^(rm|mv)$/.test(subcommand) &&
    operands.some((path) => mayBeTeamPolicy(path) || holdsHooks(resolve(scope, path))) &&
    !hasFlag(call, '--cached')
  )
    report('files.startup');
  if (/^(checkout|switch)$/.test(subcommand) && resetsBranch(call)) report('git.delete-branch');
  // A patch file that is reversed is still there afterwards. One that is piped in is not.
  const reverses =
    subcommand === 'apply' && hasFlag(call, '-R', '--reverse') && !hasFlag(call, '--check', '--cached', '--stat');
  if (reverses && operands.every((path) => path === '-' || path.startsWith('/dev/')) && scope.analysis.made.has('diff'))
    report('git.discard');
  noteCommitted(call, scope);
  if (subcommand === 'config' && operands.length > 1) {
    const [key = '', value] = operands.slice(-2);
    judgeSetting(`${key}=${value}`, [key.replace(/^alias\./, '')], scope);
  }
  if (subcommand === 'rebase' || subcommand === 'difftool')
    for (const script of valuesOf(call, '-x', '--exec')) runScript(script, scope);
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
