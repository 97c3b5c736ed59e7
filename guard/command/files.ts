// Programs that delete, move and overwrite files, each read for the paths that it would change.
import { type Call, hasFlag, isRehearsal, operandsOf, valuesOf } from './call.ts';
import { UNKNOWN } from './marks.ts';
import { resolve, type Scope } from './scope.ts';
import { searchedFiles } from './secrets.ts';
import { isDisposable, judgeEmptying, judgeMove, judgePermissions, judgeRemoval, judgeWrite } from './targets.ts';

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
  } else if (!isRemote(target)) judgeWrite(scope, target, 'copy');
  if (hasFlag(call, '--remove-source-files')) for (const source of paths) judgeRemoval(scope, source, true);
}

function dd(call: Call, scope: Scope): void {
  const named = (key: string): string | undefined =>
    call.args.findLast((arg) => arg.startsWith(key))?.slice(key.length);
  const target = named('of=');
  if (!target) return;
  // With a count it makes a file of that size, which is how test files are made.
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
    scope.analysis.written.set(resolve(scope, path), call.input);
  }
}

function editInPlace(call: Call, scope: Scope): void {
  if (!call.args.some((arg) => /^(-[a-zA-Z]{0,4}i|--in-?place)/.test(arg))) return;
  const files = searchedFiles(call);
  // BSD sed takes an empty suffix first, which puts its script among the files.
  for (const path of files.slice(call.args.includes('') ? 1 : 0)) judgeWrite(scope, path, 'edit');
}

function archive(call: Call, scope: Scope): void {
  const extracts = call.program === 'unzip' || hasFlag(call, '-x', '--extract') || /^x[a-z]*$/.test(call.args[0] ?? '');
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
