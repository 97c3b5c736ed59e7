// Matches a permission's path pattern against the path that an effect touches.
import { remembered } from '../../shared/lazy.ts';
import { classifyPath } from '../classify.ts';
import type { FileAct, Target } from '../effects.ts';
import { fitsGlob, isWithin, normalisePath } from '../paths.ts';
import { isUnresolved } from '../read/marks.ts';
import type { Permit } from './permits.ts';

const namesOf = (path: string): string[] => path.normalize('NFC').toLowerCase().split('/').filter(Boolean);

/**
 * The pattern as it applies in each worktree. As in .gitignore, a bare name matches in any folder, but in an `allow` it
 * matches only at the top.
 */
const patternsOf = remembered(({ patterns, action, roots, home, reach }: Permit): string[][] => {
  const whole = patterns.flatMap((pattern) => {
    // Matches `*.pem`, not `./secrets`.
    if (action !== 'allow' && /^\*\*[/\\]|^(?!\.\.?[/\\]?$|[~$%])[^/\\]+[/\\]?$/.test(pattern))
      return normalisePath(`/**/${pattern}`, { home });
    const paths = roots.map((workingDir) => normalisePath(pattern, { home, workingDir }));
    // In a project's permission, an absolute path inside one worktree also covers the same file in the other worktrees.
    const top =
      reach === 'general' || new Set(paths).size > 1 ? undefined : roots.find((root) => isWithin(paths[0] ?? '', root));
    return top ? roots.map((root) => root + paths[0]?.slice(top.length)) : paths;
  });
  return [...new Set(whole)].map(namesOf);
}, new WeakMap());

/** Whether the pattern names this path or a folder above it. `**` stands for any number of folders. */
function covers(pattern: string[], names: string[], fits: (wanted: string, name: string) => boolean): boolean {
  let [p, n, star, resume] = [0, 0, -1, 0];
  while (p < pattern.length) {
    const [wanted = '', name] = [pattern[p], names[n]];
    if (wanted === '**') [star, resume] = [p++, n];
    else if (name !== undefined && fits(wanted, name)) [p, n] = [p + 1, n + 1];
    else if (star < 0 || resume >= names.length) return false;
    else [p, n] = [star + 1, ++resume];
  }
  return true;
}

/**
 * Whether a name in a call may refer to `wanted`. The name may have wildcards of its own: `.en*` may mean `.env`. A
 * lone `*` does not count if the pattern applies in any folder.
 */
function mayName(wanted: string, name: string, anywhere: boolean): boolean {
  if (fitsGlob(wanted, name)) return true;
  if (!/[*?[]/.test(name) || (wanted.startsWith('.') && !name.startsWith('.'))) return false;
  return !(anywhere && /^\*+$/.test(name)) && fitsGlob(name.replace(/\[[^\]]{1,64}\]/g, '?'), wanted);
}

/**
 * Whether an `ask` or `deny` permission covers this action. It also covers a recursive action on a parent folder,
 * unless that folder is the whole project or above it, as in a search of the project.
 */
export function stopsPath(permit: Permit, act: FileAct): boolean {
  const descends = act.kind === 'move' || (act.kind !== 'write' && act.deep === true);
  return [...new Set([act.target.path, act.target.real])].some((path) => {
    const names = namesOf(path);
    const mayBeAbove = descends && !permit.roots.some((root) => isWithin(root, path));
    return patternsOf(permit).some((pattern) => {
      const start = pattern.slice(0, names.length);
      const wanted = mayBeAbove && !start.includes('**') ? start : pattern;
      return covers(wanted, names, (part, name) => mayName(part, name, pattern[0] === '**'));
    });
  });
}

function isGuarded(path: string): boolean {
  const { startup, hooks, credential } = classifyPath(path);
  return startup || hooks || credential;
}

/** Allowing a folder does not allow the hooks, start-up files and credentials in it. A permission must name those. */
export function allowsPath(permit: Permit, { path, real, afterLink }: Target): boolean {
  const allows =
    (name: string) =>
    (pattern: string[]): boolean =>
      covers(pattern, namesOf(name), fitsGlob) &&
      (!isGuarded(name) || ['', '/'].some((end) => isGuarded(`/${pattern.join('/')}${end}`)));
  return !afterLink && !isUnresolved(path) && [path, real].every((name) => patternsOf(permit).some(allows(name)));
}
