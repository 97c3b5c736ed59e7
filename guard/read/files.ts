// Reports effects on files. Every reader uses these functions, so the same action gives the same effect in any shell.
import { classifyPath, type PathClass } from '../classify.ts';
import type { Read, Target, Write } from '../effects.ts';
import { followLinks, isWithin, lastName, normalisePath, withoutWildcards } from '../paths.ts';
import { setOf } from '../rules/rule.ts';
import { ENVIRONMENT, SECRET, TOKEN, UNKNOWN } from './marks.ts';
import { resolve, type Scope, spend } from './scope.ts';

/** Resolves a path as the system does. Links are followed before `..`, so `link/../x` is beside the link's target. */
function realPathOf(scope: Scope, written: string, resolved?: string): string {
  const { links, paths, home } = scope.reading;
  const [first = '', ...rest] = written.replaceAll('\\', '/').split(/(?<=^|\/)\.\.(?=\/|$)/);
  function follow(path: string): string {
    spend(scope, path.length >> 2);
    const real = followLinks(path, links);
    paths.add(path).add(real);
    return real;
  }
  return rest.reduce(
    (real, part) => follow(normalisePath(`${real}/..${part}`, { home })),
    follow((rest.length === 0 && resolved) || resolve(scope, first)),
  );
}

/** The folder that the command made and that holds this path. */
function madeAround({ reading: { made } }: Scope, path: string): string | undefined {
  for (let end = made.size > 0 ? Math.min(path.length, 4096) : 0; end > 0; end = path.lastIndexOf('/', end - 1)) {
    if (made.has(path.slice(0, end))) return path.slice(0, end);
  }
  return undefined;
}

/** Deleting or moving a link acts on the link itself, so those pass `followsLast` as false. */
export function targetOf(scope: Scope, written: string, followsLast = true): Target {
  const { remote, mounted, reading } = scope;
  const path = resolve(scope, written);
  let real = path;
  if (!path.includes(UNKNOWN) || !written.includes('..')) real = realPathOf(scope, written, path);
  const [, folder, name] = followsLast || real === path ? [] : (/^(.*\/)?([^/]+)$/s.exec(written.slice(-8192)) ?? []);
  if (name && !/^(\.\.?|~)$/.test(name)) real = resolve(scope, `${realPathOf(scope, folder ?? '.')}/${name}`);
  const around = madeAround(scope, withoutWildcards(path));
  const made = around !== undefined && isWithin(real, followLinks(around, reading.situation.links));
  return { path, real, made, remote, mounted, inDoubt: reading.inDoubt, afterLink: reading.afterLink };
}

export const classOf = (scope: Scope, written: string): PathClass =>
  classifyPath(resolve(scope, written), scope.reading.places);

/** Whether what a folder holds is build output, temporary or newly made. */
export function holdsScratch(scope: Scope, folder: string): boolean {
  const { real, made } = targetOf(scope, `${folder}/x`);
  const { area, output } = classOf(scope, real);
  return output || (!scope.mounted && (made || area === 'temporary'));
}

/**
 * Merges the working folder of a branch that may not run. Later commands are read in whichever of the two folders they
 * could do more harm.
 */
export function leaveBranch(scope: Scope, branch: Scope): void {
  if (branch.cwd === scope.cwd) return;
  scope.reading.inDoubt = true;
  if (!holdsScratch(scope, branch.cwd)) scope.cwd = branch.cwd;
}

/** The call names a path, and may list it. */
export function mention(scope: Scope, written: string, deep: Read['deep'] = false): void {
  scope.reading.add({ kind: 'read', target: targetOf(scope, written), use: 'name', deep });
}

/** Gives what the file holds, as far as that is known. */
export function readFile(scope: Scope, written: string, use: 'load' | 'content' = 'content'): string {
  const { reading } = scope;
  const target = targetOf(scope, written);
  const { path, real } = target;
  if (path === '/dev/null') return '';
  reading.add({ kind: 'read', target, use });
  if (use === 'content') reading.opened.push(path);
  const known = reading.written.get(path);
  spend(scope, known?.length ?? 0);
  if (/^\/proc\/[^/]+\/environ$/.test(path)) return SECRET + ENVIRONMENT;
  return [...new Set([path, real])].some((name) => classifyPath(name).sensitive) ? SECRET : (known ?? UNKNOWN);
}

/** This output comes back to the model. */
export function show(output: string, { reading }: Scope): void {
  if (output.includes(TOKEN) || output.includes(ENVIRONMENT)) reading.add({ kind: 'print', secret: 'value' });
  else if (output.includes(SECRET)) reading.add({ kind: 'print', secret: 'file' });
}

export function writeTo(
  scope: Scope,
  written: string,
  how: Write['how'],
  more?: Partial<Write>,
  followsLast = true,
): void {
  const target = targetOf(scope, written, followsLast);
  if (target.path !== '/dev/null') scope.reading.add({ ...more, kind: 'write', target, how });
}

/** Backing up, and setting up from an example or another checkout, both expect to make a new file. */
function expectsNew(from: string, to: string): boolean {
  const isBackup = /(backups?|bak|copy|old|snapshot)[^/]*(\/[^/]*)?$|\d{4}[^/]*$/i.test(to.slice(-512));
  return (
    isBackup ||
    /example|sample|template|\.(dist|defaults)$/.test(from) ||
    (from === lastName(to) && from.startsWith('.env'))
  );
}

/**
 * How a file arrives at its target. `force` and `move` expect a file to be there already. `move` and `link` replace an
 * existing link, whereas a copy writes through it.
 */
type Landing = 'copy' | 'force' | 'move' | 'link';

/** The source lands on `target`, or inside it if that is a folder. */
export function landOn(
  scope: Scope,
  source: string,
  target: string,
  how: 'edit' | 'replace',
  way: Landing = 'copy',
): void {
  const [insists, followsLast] = [way === 'force' || way === 'move', way === 'copy' || way === 'force'];
  const name = lastName(source.replaceAll('\\', '/').replace(/\/$/, ''));
  const isFolder = /(^|\/)\.{0,2}$/.test(target);
  // A name with an extension is taken for a file's, unless the disk says otherwise.
  const mayBeFolder = !/\.\w+$/.test(target) || scope.reading.situation.found.get(resolve(scope, target)) === 'folder';
  for (const path of [target, ...(isFolder || mayBeFolder ? [`${target}/${name}`] : [])]) {
    const likelyNew = /[*?]/.test(lastName(path)) || expectsNew(insists ? '' : name, resolve(scope, path));
    const more = { likelyNew, orInside: path === target };
    writeTo(scope, path, path === target && isFolder ? 'edit' : how, more, followsLast);
  }
}

export function deletePath(scope: Scope, written: string, deep: boolean, recoverable = false): void {
  if (written !== '') scope.reading.add({ kind: 'delete', target: targetOf(scope, written, false), deep, recoverable });
}

/** Call this after `landOn`. From now on, a path that the lookup found empty may hold the moved file. */
export function moveAway(scope: Scope, written: string): void {
  scope.reading.add({ kind: 'move', target: targetOf(scope, written, false) });
  scope.reading.inDoubt = true;
}

export function changeMode(scope: Scope, written: string, deep: boolean, drastic: boolean): void {
  scope.reading.add({ kind: 'chmod', target: targetOf(scope, written), deep, drastic });
}

/** Most projects already have these folders, so `mkdir -p` of one does not show that the command created it. */
const LASTING = setOf(`src source lib libs app apps pkg packages internal cmd docs doc test tests spec scripts config
  public static assets data db database migrations uploads backup backups storage media content notes components server
  client backend frontend api web infra secrets certs`);

/** Notes a folder that the command makes, so that it may delete it again. */
export function makeFolder(scope: Scope, written: string): void {
  const { made, situation } = scope.reading;
  const path = resolve(scope, written);
  const name = lastName(path).toLowerCase();
  const { area, holdsOwn } = classOf(scope, path);
  const mayBeOld = LASTING.has(name) || /^\.(?!te?mp|test|scratch)/.test(name) || /[*?]/.test(path);
  writeTo(scope, written, 'folder');
  made.add(`folder:${path}`);
  if (mayBeOld || situation.found.get(path) === 'folder') return;
  if (area === 'project' && !holdsOwn && !isWithin(scope.cwd, path)) made.add(path);
}

/**
 * Call this when an existing file is moved into a folder that the command made. Deleting that folder is then a loss.
 */
export function forgetMade(scope: Scope, written: string): void {
  scope.reading.made.delete(madeAround(scope, resolve(scope, written)) ?? '');
}
