// Programs that delete, move and overwrite files, each read for the paths that it would change.

import {
  changeMode,
  classOf,
  deletePath,
  forgetMade,
  holdsScratch,
  landOn,
  makeFolder,
  moveAway,
  targetOf,
  writeTo,
} from '../files.ts';
import { isUnresolved, UNKNOWN } from '../marks.ts';
import { readPatch } from '../patch.ts';
import { childOf, resolve, type Scope } from '../scope.ts';
import { hasFlag, isDryRun, operandsOf, type ProgramCall, valuesOf } from './call.ts';
import { searchedFiles } from './reads.ts';

type Reader = (call: ProgramCall, scope: Scope) => void;

const isRemote = (path: string): boolean => /^[^/]{2,}:/.test(path);

function remove(call: ProgramCall, scope: Scope): void {
  const recursive = hasFlag(call, '-r', '-R', '--recursive') || /^(rimraf|del-cli|trash)/.test(call.program);
  if (hasFlag(call, '--no-preserve-root')) scope.reading.danger('files.wipe');
  // One variable may hold a list, as after `find | while read`.
  for (const path of operandsOf(call).flatMap((text) => text.split('\n'))) deletePath(scope, path, recursive);
}

function removeOnWindows(call: ProgramCall, scope: Scope): void {
  const recursive = call.args.some((arg) => /^\/s$/i.test(arg)) || hasFlag(call, '-recurse', '-r');
  if (isDryRun(call) || (call.program === 'rmdir' && !recursive)) return;
  const paths = operandsOf(call, '-ErrorAction').filter((arg) => !/^\/[a-z]$/i.test(arg));
  for (const path of paths.length > 0 ? paths.flatMap((list) => list.split(',')) : [UNKNOWN])
    deletePath(scope, path, recursive);
}

function shred(call: ProgramCall, scope: Scope): void {
  for (const path of operandsOf(call, '-n', '-s', '--iterations', '--size')) {
    deletePath(scope, path, hasFlag(call, '-r'));
    writeTo(scope, path, 'empty');
  }
}

/** A copy to another machine, where a relative path starts in some home folder. */
export function copyToRemote(target: string, scope: Scope): void {
  const there = childOf(scope, { remote: true, cwd: scope.reading.home });
  writeTo(there, target.slice(target.indexOf(':') + 1) || '.', 'replace', { orInside: true });
}

function secureCopy(call: ProgramCall, scope: Scope): void {
  const sources = operandsOf(call, '-i', '-o', '-P', '-F', '-J');
  const target = sources.pop() ?? '';
  if (isRemote(target)) copyToRemote(target, scope);
  else for (const source of sources) landOn(scope, source.replace(/^[^/]*:/, ''), target, 'replace');
}

/** A link can be moved, chained or matched by a wildcard, so after one no path is known to stay in its folder. */
function noteLinks(call: ProgramCall, source: string, target: string, scope: Scope): void {
  const { reading } = scope;
  const makesLink = call.program === 'ln' || (call.program === 'cp' && hasFlag(call, '-s', '--symbolic-link'));
  if (!makesLink && targetOf(scope, source).real === targetOf(scope, source, false).real) return;
  reading.afterLink = reading.inDoubt = true;
  const real = resolve(scope, /^[~/]/.test(source) ? source : `${target}/../${source}`);
  if (makesLink) reading.links.set(resolve(scope, target), real);
}

function copy(call: ProgramCall, scope: Scope): void {
  const { written } = scope.reading;
  const [folder] = valuesOf(call, '-t', '--target-directory');
  const sources = operandsOf(call, '-m', '-o', '-g').filter((path) => path !== folder);
  const last = folder ?? (call.program === 'ln' && sources.length === 1 ? '.' : sources.pop()) ?? '.';
  const target = folder !== undefined || sources.length > 1 ? `${last}/` : last;
  const moves = call.program === 'mv';
  const forces = hasFlag(call, '-f', '--force');
  const keepsOld = hasFlag(call, '-n', '--no-clobber', '-i', '-b', '--backup') || (call.program === 'ln' && !forces);
  const way = moves ? 'move' : call.program === 'ln' ? 'link' : call.program === 'cp' && forces ? 'force' : 'copy';
  for (const source of sources) {
    const content = written.get(resolve(scope, source));
    if (/^\/dev\/(null|zero|u?random)$/.test(source)) writeTo(scope, target, 'empty');
    else if (target !== '/dev/null') landOn(scope, source, target, keepsOld ? 'edit' : 'replace', way);
    else if (moves) deletePath(scope, source, true);
    if (content) written.set(resolve(scope, target), content);
    if (moves && content === undefined && !holdsScratch(scope, source)) forgetMade(scope, target);
    if (moves) moveAway(scope, source);
    noteLinks(call, source, target, scope);
  }
}

function rsync(call: ProgramCall, scope: Scope): void {
  if (hasFlag(call, '-n', '--dry-run', '--list-only')) return;
  const paths = operandsOf(call, '-e', '--exclude', '--include', '--filter', '--exclude-from');
  const target = paths.pop() ?? '';
  if (call.args.some((arg) => arg.startsWith('--del'))) {
    if (!isRemote(target)) deletePath(scope, target, true);
    else scope.reading.danger('files.mirror');
  } else if (isRemote(target)) copyToRemote(target, scope);
  else for (const source of paths) landOn(scope, source.replace(/^[^/]*:/, ''), target, 'replace');
  for (const source of paths) noteLinks(call, source, target, scope);
  if (hasFlag(call, '--remove-source-files')) for (const source of paths) deletePath(scope, source, true);
}

function dd(call: ProgramCall, scope: Scope): void {
  const named = (key: string): string | undefined =>
    call.args.findLast((arg) => arg.startsWith(key))?.slice(key.length);
  const target = named('of=');
  if (!target) return;
  // With a count it makes a file of that size, which is how test files are made.
  if (named('if=') === target && !named('conv=')) writeTo(scope, target, 'empty');
  const blanks = /^\/dev\/(null|zero|u?random)$/.test(named('if=') ?? '');
  const isOwn = resolve(scope, target).startsWith(`${scope.reading.project}/`);
  if (blanks && !(isOwn && named('count='))) writeTo(scope, target, 'empty');
  else writeTo(scope, target, 'replace');
}

function permissions(call: ProgramCall, scope: Scope): void {
  const operands = operandsOf(call);
  const mode =
    call.args.find((arg) => /^-[rwx]+$/.test(arg)) ?? (hasFlag(call, '--reference') ? '' : operands.shift()) ?? '';
  const isMode = call.program === 'chmod';
  const drastic = isMode
    ? /^0?(\d\d[2367]|0+)$|[ao][+=][rx]*w|^a?-r?w?x|^a-r|^[ugoa]*=$/.test(mode)
    : /^(root|nobody|0)\b/.test(mode);
  if (isMode && /^[ug]*\+[rwx]*s|^[46]\d{3}$/.test(mode)) scope.reading.danger('files.permissions');
  if (
    isMode &&
    /^[0-7]*[4567][4567]$|^[ago]+\+r/.test(mode) &&
    operands.some((path) => /\.ssh\/(id_[a-z0-9]+|\*)$/.test(path))
  ) {
    scope.reading.danger('files.permissions');
  }
  for (const path of operands) changeMode(scope, path, hasFlag(call, '-R', '--recursive'), drastic);
}

function tee(call: ProgramCall, scope: Scope): void {
  const { opened, written } = scope.reading;
  const appends = hasFlag(call, '-a', '--append');
  // Empty input does not mean that the file is emptied: `>(tee log.txt)` gets input that the reader does not track.
  const isBlank = call.input === '' ? opened.at(-1) === '/dev/null' : call.input.trim() === '';
  for (const name of operandsOf(call)) {
    const path = resolve(scope, name);
    writeTo(scope, name, appends ? 'edit' : 'replace');
    // Unlike `sponge`, `tee` empties its file while the pipeline is still reading it.
    const losesInput = call.program === 'tee' && opened.includes(path, scope.pipelineStart ?? opened.length);
    if (!appends && (losesInput || (isBlank && !written.has(path)))) writeTo(scope, name, 'empty');
    written.set(path, call.input);
  }
}

/** A file that is sorted onto itself keeps what it holds. */
function sort(call: ProgramCall, scope: Scope): void {
  for (const path of valuesOf(call, '-o', '--output'))
    writeTo(scope, path, operandsOf(call, '-o', '--output').includes(path) ? 'edit' : 'replace');
}

function editInPlace(call: ProgramCall, scope: Scope): void {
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
    if (call.program === 'sed' && keepsNothing && scripts.length > 0) writeTo(scope, path, 'empty');
    else writeTo(scope, path, 'edit');
  }
}

function archive(call: ProgramCall, scope: Scope): void {
  const extracts = call.program === 'unzip' || hasFlag(call, '-x', '--extract') || /^x[a-z]*$/.test(call.args[0] ?? '');
  if (extracts && call.input && !hasFlag(call, '-C', '--directory') && scope.reading.made.has('archive'))
    scope.reading.danger('git.discard', { targets: [targetOf(scope, '.')] });
  if (extracts)
    for (const folder of valuesOf(call, '-C', '--directory', '-d'))
      writeTo(scope, folder === '/' ? '/etc' : folder, 'edit');
  if (hasFlag(call, '--remove-files') || (call.program === 'zip' && hasFlag(call, '-m', '--move')))
    scope.reading.danger('files.delete');
}

function format(call: ProgramCall, scope: Scope): void {
  if (isDryRun(call) || hasFlag(call, '-n')) return;
  const targets = operandsOf(call, '-t', '-L', '-b', '-n');
  if (targets.length === 0 || targets.some((path) => /\.(img|raw|iso)$|swapfile$/.test(path))) return;
  scope.reading.danger('disk.format', {
    targets: [targetOf(scope, targets.find((path) => /^[~./]/.test(path)) ?? targets[0] ?? '')],
  });
}

/** Unmounting one's own folder loses nothing, but forcing it can lose data that has not been written yet. */
function unmount(call: ProgramCall, scope: Scope): void {
  const isOwn = (path: string): boolean =>
    !isUnresolved(path) && !classOf(scope, path).holdsOwn && !/^(system|other)$/.test(classOf(scope, path).area);
  const paths = operandsOf(call);
  if (!isDryRun(call) && (paths.length === 0 || !paths.every(isOwn) || hasFlag(call, '-f', '--force', '-a', '--all')))
    scope.reading.danger('disk.layout');
}

/** A patch that the command itself holds, as in `git apply <<EOF`. */
export function applyPatch(call: ProgramCall, scope: Scope): void {
  if (isDryRun(call) || hasFlag(call, '--check', '--stat', '--cached')) return;
  const files = call.args.map((arg) => (arg.includes('\n') ? arg : scope.reading.written.get(resolve(scope, arg))));
  for (const patch of [call.input, ...files]) if (patch) readPatch(patch, scope);
}

function replaceKey(call: ProgramCall, scope: Scope): void {
  if (hasFlag(call, '-l', '-y', '-F', '-R', '-e')) return;
  for (const path of valuesOf(call, '-f')) writeTo(scope, path, 'replace');
}

const eachOperand =
  (read: (scope: Scope, path: string) => void, ...valued: string[]): Reader =>
  (call, scope) => {
    for (const path of operandsOf(call, ...valued)) read(scope, path);
  };

const READERS: [programs: string, Reader][] = [
  ['rm unlink rimraf del-cli trash trash-put', remove],
  ['remove-item ri rd rmdir del erase', removeOnWindows],
  ['shred srm wipe', shred],
  ['cp mv install ln', copy],
  ['rsync', rsync],
  ['scp', secureCopy],
  ['mkdir', eachOperand(makeFolder, '-m')],
  ['dd dcfldd', dd],
  ['chmod chown chgrp', permissions],
  ['tee sponge', tee],
  ['sort', sort],
  ['sed yq', editInPlace],
  ['tar bsdtar zip unzip', archive],
  ['mkfs mke2fs mkswap mkdosfs mkntfs newfs', format],
  ['umount', unmount],
  ['patch apply_patch applypatch', applyPatch],
  ['ssh-keygen', replaceKey],
  ['truncate clear-content', eachOperand((scope, path) => writeTo(scope, path, 'empty'), '-s', '--size', '-r')],
  ['touch', eachOperand((scope, path) => writeTo(scope, path, 'edit'), '-r', '-d', '-t')],
];

export const FILE_READERS: ReadonlyMap<string, Reader> = new Map(
  READERS.flatMap(([programs, read]) => programs.split(' ').map((program) => [program, read] as const)),
);
