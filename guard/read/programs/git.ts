// Git's own options, and the cases where its arguments must be read to tell a branch from a file.

import { shellWord } from '../../../shared/text.ts';
import type { RuleId } from '../../rules/index.ts';
import { classOf, deletePath, holdsScratch, landOn, makeFolder, mention, moveAway, targetOf } from '../files.ts';
import { isUnresolved, UNKNOWN } from '../marks.ts';
import { assigned, childOf, resolve, type Scope } from '../scope.ts';
import { callOf, hasFlag, operandsOf, type ProgramCall, valuesOf } from './call.ts';
import { applyPatch } from './files.ts';
import { discardsOf, OTHER_GIT } from './git-discards.ts';
import { runScript } from './interpreters.ts';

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

const MAIN_BRANCH = /^(main|master|trunk|develop)$/;
const SPARE_BRANCH = /(^|[/_.-])(backups?|bak|snapshot|safety|te?mp|scratch)([/_.-]|$)/i;

/** The settings that `-c`, `--config-env` and the environment give. */
function settingsOf(own: ProgramCall, scope: Scope): string[] {
  const value = (name: string): string => assigned(scope, name) ?? UNKNOWN;
  const count = Math.min(Number(assigned(scope, 'GIT_CONFIG_COUNT')) || 0, 32);
  return [
    ...valuesOf(own, '-c'),
    ...valuesOf(own, '--config-env').map((setting) => setting.replace(/=(\w+)$/, (_, name) => `=${value(name)}`)),
    ...Array.from({ length: count }, (_, i) => `${value(`GIT_CONFIG_KEY_${i}`)}=${value(`GIT_CONFIG_VALUE_${i}`)}`),
    ...(assigned(scope, 'GIT_CONFIG_PARAMETERS') ?? '').split("' '").map((setting) => setting.replaceAll("'", '')),
  ];
}

/** Reads a setting that holds a command. `rest` is the call from its subcommand on. */
function readSetting(setting: string, rest: string[], scope: Scope): void {
  const [, key = '', body = ''] = /^([^=]+)=(.*)/s.exec(setting) ?? [];
  const name = key.toLowerCase();
  const args = rest.slice(1).map(shellWord).join(' ');
  if (name === `alias.${rest[0]?.toLowerCase()}`)
    runScript(`${body.startsWith('!') ? body.slice(1) : `git ${body}`} ${args}`, scope);
  else if (RUNS_VALUE.test(name)) runScript(body.replace(/^!/, ''), scope);
  else if (rest[0] === 'push' && /^remote\..*\.(mirror=(true|yes|on|1)|push=[+:].+)$/i.test(setting))
    scope.reading.danger('git.force-push');
}

/** The call from its subcommand on, and a scope that stands in the repository which it would change. */
export function enterRepository(call: ProgramCall, scope: Scope): [ProgramCall, Scope] {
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
  if (elsewhere.some((folder) => folder && !holdsScratch(inner, folder))) inner.cwd = scope.reading.project;
  const isRedirected = [
    ...elsewhere,
    ...['GIT_INDEX_FILE', 'GIT_CONFIG_GLOBAL'].map((name) => assigned(scope, name)),
  ].some(Boolean);
  if (isRedirected || settingsOf(own, scope).some(Boolean) || own.args.some((arg) => arg.endsWith('-pathspecs')))
    scope.reading.made.add(OTHER_GIT);
  mention(inner, '.');
  for (const setting of settingsOf(own, scope)) readSetting(setting, rest, inner);
  return [callOf(['git', ...rest], call.input), inner];
}

/** Notes a danger, with the repositories or worktrees that it would harm if it harms nothing else. */
export function noteDanger(rule: RuleId, call: ProgramCall, scope: Scope): void {
  const { danger, made } = scope.reading;
  const [subcommand, ...names] = operandsOf(call);
  if (call.program !== 'git' || !LOCAL_LOSS.test(rule)) danger(rule);
  // Deleting something that this same command created loses no work.
  else if (names.length > 0 && names.every((name) => made.has(`${subcommand}:${name}`))) return;
  else {
    const folders = subcommand === 'worktree' ? names.slice(1) : ['.'];
    const stake = { isData: true, targets: folders.map((folder) => targetOf(scope, folder)) };
    scope.reading.add({ kind: 'danger', rule, stake, discards: discardsOf(call, scope) });
  }
}

/** Pointing a branch elsewhere loses only the commits that it alone has. A backup's name is meant to be reused. */
function forceBranch(call: ProgramCall, scope: Scope): void {
  const { reading, cwd, remote } = scope;
  const [, name = ''] = operandsOf(call);
  const isPlain = /^\w[\w./-]*$/.test(name) && !MAIN_BRANCH.test(name) && !remote;
  if (!isPlain || reading.made.has(`branch:${name}`) || holdsScratch(scope, '.'))
    noteDanger('git.delete-branch', call, scope);
  else reading.danger('git.delete-branch', { branch: JSON.stringify([cwd, name]), likelyNew: SPARE_BRANCH.test(name) });
}

function noteMade(call: ProgramCall, scope: Scope): void {
  const [subcommand = '', ...names] = operandsOf(call, '-b', '-B', '--depth', '--branch');
  const folder =
    subcommand === 'init'
      ? names[0]
      : subcommand === 'clone' || (subcommand === 'worktree' && names[0] === 'add')
        ? names[1]
        : undefined;
  if (folder) makeFolder(scope, folder);
  const branches = /^(checkout|switch|worktree)$/.test(subcommand)
    ? valuesOf(call, '-b', '-c')
    : subcommand === 'branch' && call.flags.size === 0
      ? names.slice(0, 1)
      : [];
  for (const branch of branches) scope.reading.made.add(`branch:${branch}`);
  if (subcommand === 'tag' && names[0] && call.flags.size === 0) scope.reading.made.add(`tag:${names[0]}`);
}

/** Taking one side settles a file's conflict. Over a folder, it also resets every changed file that had none. */
function takesSideWidely(call: ProgramCall): boolean {
  return (
    hasFlag(call, '--ours', '--theirs') &&
    operandsOf(call)
      .slice(1)
      .some((path) => MANY_FILES.test(path))
  );
}

function discardsFiles(call: ProgramCall): boolean {
  if (hasFlag(call, '--ours', '--theirs', '-p', '--patch')) return false;
  if (hasFlag(call, '--pathspec-from-file')) return true;
  const separator = call.args.indexOf('--');
  if (separator >= 0) return separator < call.args.length - 1;
  if (hasFlag(call, '-b', '-B', '--orphan', '-t', '--track')) return false;
  const names = operandsOf(call, '--conflict').slice(1);
  return names.length > 1 || names.some((name) => LOOKS_LIKE_PATH.test(name) && !LOOKS_LIKE_BRANCH.test(name));
}

/** `-B` mostly starts a branch afresh. It loses commits when it winds one back, or puts the remote's copy in its place. */
function resetsBranch(call: ProgramCall): boolean {
  const [name] = valuesOf(call, '-B', '-C', '--force-create');
  const start = operandsOf(call, '-B', '-C', '--force-create')[1];
  if (!name || !start) return false;
  return MAIN_BRANCH.test(name) || start.endsWith(`/${name}`) || /[~^]|^[\da-f]{7,40}$/.test(start);
}

/** `git show HEAD:a > a` and `git archive HEAD | tar x` restore files as `git restore` does. */
function noteCommitted(call: ProgramCall, scope: Scope): void {
  const [subcommand = '', ...names] = operandsOf(call);
  if (/^(diff|archive)$/.test(subcommand)) scope.reading.made.add(subcommand);
  if (!/^(show|cat-file)$/.test(subcommand)) return;
  for (const name of names)
    if (/^HEAD:./.test(name)) scope.reading.made.add(`committed:${resolve(scope, name.slice(5))}`);
}

export function readGit(call: ProgramCall, scope: Scope): void {
  const danger = (rule: RuleId): void => noteDanger(rule, call, scope);
  noteMade(call, scope);
  const [subcommand = '', ...operands] = operandsOf(call, '-e', '--exclude');
  if (isUnresolved(subcommand)) danger('shell.unresolved');
  if (subcommand === 'checkout' && discardsFiles(call)) danger('git.discard');
  if (/^(checkout|restore)$/.test(subcommand) && takesSideWidely(call)) danger('git.discard');
  if (subcommand === 'clean' && !hasFlag(call, '-n', '-i', '--interactive')) {
    if (operands.length === 0) danger('git.clean');
    else {
      const stake = { targets: operands.map((path) => targetOf(scope, path)) };
      scope.reading.add({ kind: 'danger', rule: 'git.clean', stake, discards: discardsOf(call, scope) });
    }
  }
  if (
    subcommand === 'branch' &&
    hasFlag(call, '-f', '--force') &&
    !hasFlag(call, '-d', '--delete', '-m', '--move', '-c', '--copy')
  )
    forceBranch(call, scope);
  if (
    subcommand === 'add' &&
    operands.some(
      (path) => classOf(scope, path).credential || (hasFlag(call, '-f', '--force') && /(^|\/)\.env$/.test(path)),
    )
  ) {
    danger('secrets.expose');
  }
  if (/^(rm|mv)$/.test(subcommand) && !hasFlag(call, '--cached', '-n')) {
    // Git removes only what it can give back, and moves nothing onto a file unless it is forced.
    const target = subcommand === 'mv' ? operands.pop() : undefined;
    for (const path of operands) {
      if (target) landOn(scope, path, target, hasFlag(call, '-f', '--force') ? 'replace' : 'edit', 'move');
      if (target) moveAway(scope, path);
      else deletePath(scope, path, false, true);
    }
  }
  if (subcommand === 'apply') applyPatch(call, scope);
  if (/^(checkout|switch)$/.test(subcommand) && resetsBranch(call)) danger('git.delete-branch');
  // A patch file that is reversed is still there afterwards. One that is piped in is not.
  const reverses =
    subcommand === 'apply' && hasFlag(call, '-R', '--reverse') && !hasFlag(call, '--check', '--cached', '--stat');
  if (reverses && operands.every((path) => path === '-' || path.startsWith('/dev/')) && scope.reading.made.has('diff'))
    danger('git.discard');
  noteCommitted(call, scope);
  if (subcommand === 'config' && operands.length > 1) {
    const [key = '', value] = operands.slice(-2);
    readSetting(`${key}=${value}`, [key.replace(/^alias\./, '')], scope);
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
