// Programs that delete, move and overwrite files, each read for the paths that it would change.

import { isCredential, isStartupFile, isSystemPath, isTemporary, normalisePath } from '../paths.ts';
import { type Call, hasFlag, isRehearsal, operandsOf, valuesOf } from './call.ts';
import { isUnresolved, UNKNOWN } from './marks.ts';
import { resolve, type Scope } from './scope.ts';
import { searchedFiles } from './secrets.ts';
import {
  forgetMade,
  isDisposable,
  isIrreplaceable,
  isScratch,
  judgeEmptying,
  judgeMove,
  judgePermissions,
  judgeRemoval,
  judgeWrite,
  markMade,
} from './targets.ts';

type Judge = (call: Call, scope: Scope) => void;

const isRemote = (path: string): boolean => /^[^/]{2,}:/.test(path);

function remove(call: Call, scope: Scope): void {
  const recursive = hasFlag(call, '-r', '-R', '--recursive') || /^(rimraf|del-cli|trash)/.test(call.program);
  if (hasFlag(call, '--no-preserve-root')) scope.analysis.report('files.wipe');
  // One variable may hold a list, as after `find | while read`.
  for (const path of operandsOf(call).flatMap((text) => text.split('\n'))) judgeRemoval(scope, path, recursive);
}

function removeOnWindows(call: Call, scope: Scope): void {
  const recursive = call.args.some((arg) => /^\/s$/i.test(arg)) || hasFlag(call, '-recurse', '-r');
  if (isRehearsal(call) || (call.program === 'rmdir' && !recursive)) return;
  const paths = operandsOf(call, '-ErrorAction').filter((arg) => !/^\/[a-z]$/i.test(arg));
  for (const path of paths.length > 0 ? paths.flatMap((list) => list.split(',')) : [UNKNOWN])
    judgeRemoval(scope, path, recursive);
}

function shred(call: Call, scope: Scope): void {
  for (const path of operandsOf(call, '-n', '-s', '--iterations', '--size')) {
    judgeRemoval(scope, path, hasFlag(call, '-r'));
    judgeEmptying(scope, path);
  }
}

/**
 * Whether a copy lands on secrets or data. Backing up does not. Nor does setting up from an example or another checkout,
 * unless the command `insists`, which says that it expects a file there.
 */
function replacesOwn(source: string, target: string, insists: boolean, scope: Scope): boolean {
  const [from, to] = [resolve(scope, source), resolve(scope, target)];
  if (
    !isIrreplaceable(to) ||
    /(backups?|bak|copy|old|snapshot)[^/]*(\/[^/]*)?$|\d{4}[^/]*$/i.test(to) ||
    isUnresolved(to)
  )
    return false;
  if (insists) return true;
  const nameOf = (path: string): string => path.slice(path.lastIndexOf('/'));
  return (
    !/example|sample|template|\.(dist|defaults)$/.test(nameOf(from)) &&
    !(nameOf(from) === nameOf(to) && to.includes('/.env'))
  );
}

/** A copy to another machine, where only the system's folders and the usual secrets can be told from the rest. */
export function copyToRemote(target: string, scope: Scope): void {
  const path = normalisePath(target.slice(target.indexOf(':') + 1), { home: '/home/user', workingDir: '/home/user' });
  if (isStartupFile(path)) scope.analysis.report('files.startup');
  else if (isSystemPath(path)) scope.analysis.report('files.system');
  else if (isCredential(path) || (isIrreplaceable(path) && !isTemporary(path)))
    scope.analysis.report('files.overwrite');
}

function secureCopy(call: Call, scope: Scope): void {
  const target = operandsOf(call, '-i', '-o', '-P', '-F', '-J').at(-1) ?? '';
  if (isRemote(target)) copyToRemote(target, scope);
  else judgeWrite(scope, target, 'copy');
}

/** The link may land inside a folder of that name, or fail, so it never makes what is there pass for scratch. */
function noteLink(source: string, target: string, scope: Scope): void {
  const real = resolve(scope, /^[~/]/.test(source) ? source : `${target}/../${source}`);
  if (!isScratch(scope, real)) scope.analysis.links.set(resolve(scope, target), real);
}

function copy(call: Call, scope: Scope): void {
  const [folder] = valuesOf(call, '-t', '--target-directory');
  const sources = operandsOf(call, '-m', '-o', '-g').filter((path) => path !== folder);
  const target = folder ?? sources.pop();
  if (target === undefined) return;
  const moves = call.program === 'mv';
  for (const source of sources) {
    if (moves && target === '/dev/null') judgeRemoval(scope, source, true);
    else if (moves) judgeMove(scope, source);
    if (/^\/dev\/(null|zero|u?random)$/.test(source)) judgeEmptying(scope, target);
    // A target without an extension may be a folder.
    if (!/[^/]\.\w+$/.test(target)) judgeWrite(scope, `${target}/${source.slice(source.lastIndexOf('/') + 1)}`, 'edit');
    const content = scope.analysis.written.get(resolve(scope, source));
    if (content) scope.analysis.written.set(resolve(scope, target), content);
    if (moves && !isDisposable(scope, resolve(scope, source)) && content === undefined) forgetMade(scope, target);
    if (call.program === 'ln') noteLink(source, target, scope);
    const keepsOld =
      hasFlag(call, '-n', '--no-clobber', '-i', '-b', '--backup') || (call.program === 'ln' && !hasFlag(call, '-f'));
    if (
      !keepsOld &&
      replacesOwn(source, target, moves || (call.program === 'cp' && hasFlag(call, '-f', '--force')), scope)
    )
      judgeWrite(scope, target, 'replace');
  }
  judgeWrite(scope, target, 'copy');
}

function rsync(call: Call, scope: Scope): void {
  if (hasFlag(call, '-n', '--dry-run', '--list-only')) return;
  const paths = operandsOf(call, '-e', '--exclude', '--include', '--filter', '--exclude-from');
  const target = paths.pop() ?? '';
  if (call.args.some((arg) => arg.startsWith('--del'))) {
    if (!isRemote(target)) judgeRemoval(scope, target, true);
    else scope.analysis.report('files.mirror');
  } else if (isRemote(target)) copyToRemote(target, scope);
  else
    judgeWrite(scope, target, paths.some((source) => replacesOwn(source, target, false, scope)) ? 'replace' : 'copy');
  if (hasFlag(call, '--remove-source-files')) for (const source of paths) judgeRemoval(scope, source, true);
}

function dd(call: Call, scope: Scope): void {
  const named = (key: string): string | undefined =>
    call.args.findLast((arg) => arg.startsWith(key))?.slice(key.length);
  const target = named('of=');
  if (!target) return;
  // With a count it makes a file of that size, which is how test files are made.
  if (named('if=') === target && !named('conv=')) judgeEmptying(scope, target);
  const blanks = /^\/dev\/(null|zero|u?random)$/.test(named('if=') ?? '');
  const isOwn = resolve(scope, target).startsWith(`${scope.analysis.project}/`);
  if (blanks && !(isOwn && named('count='))) judgeEmptying(scope, target);
  else judgeWrite(scope, target, 'replace');
}

function permissions(call: Call, scope: Scope): void {
  const operands = operandsOf(call);
  const mode =
    call.args.find((arg) => /^-[rwx]+$/.test(arg)) ?? (hasFlag(call, '--reference') ? '' : operands.shift()) ?? '';
  const isMode = call.program === 'chmod';
  const drastic = isMode
    ? /^0?(\d\d[2367]|0+)$|[ao][+=][rx]*w|^a?-r?w?x|^a-r|^[ugoa]*=$/.test(mode)
    : /^(root|nobody|0)\b/.test(mode);
  if (isMode && /^[ug]*\+[rwx]*s|^[46]\d{3}$/.test(mode)) scope.analysis.report('files.permissions');
  if (
    isMode &&
    /^[0-7]*[4567][4567]$|^[ago]+\+r/.test(mode) &&
    operands.some((path) => /\.ssh\/(id_[a-z0-9]+|\*)$/.test(path))
  ) {
    scope.analysis.report('files.permissions');
  }
  for (const path of operands) judgePermissions(scope, path, hasFlag(call, '-R', '--recursive'), drastic);
}

function tee(call: Call, scope: Scope): void {
  for (const path of operandsOf(call)) {
    judgeWrite(scope, path, hasFlag(call, '-a', '--append') ? 'edit' : 'replace');
    // Unlike `sponge`, `tee` empties its file while the pipeline is still reading it.
    const isInput = scope.analysis.opened.includes(
      resolve(scope, path),
      scope.pipelineStart ?? Number.POSITIVE_INFINITY,
    );
    if (call.program === 'tee' && isInput && !hasFlag(call, '-a', '--append')) judgeEmptying(scope, path);
    scope.analysis.written.set(resolve(scope, path), call.input);
  }
}

function editInPlace(call: Call, scope: Scope): void {
  if (!call.args.some((arg) => /^(-[a-zA-Z]{0,4}i|--in-?place)/.test(arg))) return;
  const files = searchedFiles(call);
  // BSD sed takes an empty suffix first, which puts its script among the files.
  const edited = files.slice(call.args.includes('') ? 1 : 0);
  const scripts = operandsOf(call).filter((arg) => arg !== '' && !edited.includes(arg));
  const quiet = call.args.some((arg) => /^(-[Ers]*n|--quiet|--silent)/.test(arg)) && !hasFlag(call, '-f');
  // With -n only what the script prints is kept.
  const keepsNothing = quiet
    ? !scripts.some((script) => /(?<![a-z])[gi]{0,2}[pP][gi]{0,2}\s*($|[;}])/.test(script))
    : scripts.some((script) => /^(1,\$)?d$/.test(script));
  for (const path of edited) {
    if (call.program === 'sed' && keepsNothing && scripts.length > 0) judgeEmptying(scope, path);
    else judgeWrite(scope, path, 'edit');
  }
}

function archive(call: Call, scope: Scope): void {
  const extracts = call.program === 'unzip' || hasFlag(call, '-x', '--extract') || /^x[a-z]*$/.test(call.args[0] ?? '');
  const overProject = !hasFlag(call, '-C', '--directory') && !isDisposable(scope, scope.cwd);
  if (extracts && call.input && overProject && scope.analysis.made.has('archive')) scope.analysis.report('git.discard');
  if (extracts)
    for (const folder of valuesOf(call, '-C', '--directory', '-d'))
      judgeWrite(scope, folder === '/' ? '/etc' : folder, 'edit');
  if (hasFlag(call, '--remove-files') || (call.program === 'zip' && hasFlag(call, '-m', '--move')))
    scope.analysis.report('files.delete');
}

function format(call: Call, scope: Scope): void {
  if (isRehearsal(call) || hasFlag(call, '-n')) return;
  const targets = operandsOf(call, '-t', '-L', '-b', '-n');
  const isImage = (path: string): boolean =>
    /\.(img|raw|iso)$|swapfile$/.test(path) || isDisposable(scope, resolve(scope, path));
  if (targets.length > 0 && !targets.some(isImage)) scope.analysis.report('disk.format');
}

function replaceKey(call: Call, scope: Scope): void {
  if (hasFlag(call, '-l', '-y', '-F', '-R', '-e')) return;
  for (const path of valuesOf(call, '-f')) judgeWrite(scope, path, 'replace');
}

const eachOperand =
  (judge: (scope: Scope, path: string) => void, ...valued: string[]): Judge =>
  (call, scope) => {
    for (const path of operandsOf(call, ...valued)) judge(scope, path);
  };

const JUDGES: [programs: string, Judge][] = [
  ['rm unlink rimraf del-cli trash trash-put', remove],
  ['remove-item ri rd rmdir del erase', removeOnWindows],
  ['shred srm wipe', shred],
  ['cp mv install ln', copy],
  ['rsync', rsync],
  ['scp', secureCopy],
  ['mkdir', eachOperand(markMade, '-m')],
  ['dd dcfldd', dd],
  ['chmod chown chgrp', permissions],
  ['tee sponge', tee],
  ['sed yq', editInPlace],
  ['tar bsdtar zip unzip', archive],
  ['mkfs mke2fs mkswap mkdosfs mkntfs newfs', format],
  ['ssh-keygen', replaceKey],
  ['truncate clear-content', eachOperand(judgeEmptying, '-s', '--size', '-r')],
  ['touch', eachOperand((scope, path) => judgeWrite(scope, path, 'edit'), '-r', '-d', '-t')],
];

export const FILE_JUDGES: ReadonlyMap<string, Judge> = new Map(
  JUDGES.flatMap(([programs, judge]) => programs.split(' ').map((program) => [program, judge] as const)),
);
