// Which permissions a path, a host or a tool falls under. Where a match is in doubt, it stops a call and allows none.
import type { Finding } from '../../shared/formats/evidence/conclusion.ts';
import { fitsHost } from '../address.ts';
import { holdsHooks } from '../client-paths.ts';
import { isUnresolved } from '../command/marks.ts';
import { fitsGlob, isCredential, isStartupFile, isWithin, normalisePath } from '../paths.ts';
import type { Permit } from './in-force.ts';
import type { Subject } from './schema.ts';

/** A permission that stops a call. */
export type Stop = Permit & { action: 'ask' | 'deny' };

export const stopsOf = (permits: Permit[], subject: Subject): Stop[] =>
  permits.filter((permit): permit is Stop => permit.subject === subject && permit.action !== 'allow');

export const allowsOf = (permits: Permit[], subject: Subject): Permit[] =>
  permits.filter((permit) => permit.subject === subject && permit.action === 'allow');

export const findingOf = ({ action, finding }: Stop, at?: string): Finding => ({
  ...finding,
  dimension: 'Security',
  action,
  ...(at && { at }),
});

const namesOf = (path: string): string[] => path.normalize('NFC').toLowerCase().split('/').filter(Boolean);

const patterns = new WeakMap<Permit, string[]>();

/** As in .gitignore, a bare name is found in any folder. One that allows is taken at the project's top only. */
function patternOf(permit: Permit): string[] {
  const { pattern, action, root, home } = permit;
  const known = patterns.get(permit);
  if (known) return known;
  // Matches `*.pem`, `secrets/` and `**/db/dumps`, not `./secrets` or `~`.
  const anywhere = action !== 'allow' && /^\*\*[/\\]|^(?!\.\.?[/\\]?$|[~$%])[^/\\]+[/\\]?$/.test(pattern);
  const names = namesOf(normalisePath(anywhere ? `/**/${pattern}` : pattern, { home, workingDir: root }));
  patterns.set(permit, names);
  return names;
}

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

/** The call's own wildcards may reach it too, as `.en*` does `.env`. A lone `*` does so only in a known folder. */
function mayName(wanted: string, name: string, anywhere: boolean): boolean {
  if (fitsGlob(wanted, name)) return true;
  if (!/[*?[]/.test(name) || (wanted.startsWith('.') && !name.startsWith('.'))) return false;
  return !(anywhere && /^\*+$/.test(name)) && fitsGlob(name.replace(/\[[^\]]{1,64}\]/g, '?'), wanted);
}

/** `descends` says that the call goes down into the folder. Searching the whole project is everyday work, and passes. */
export function stopsForPath(permits: Permit[], path: string, descends: boolean): Stop[] {
  const stops = stopsOf(permits, 'path');
  const [first] = stops;
  if (!first) return [];
  // A path is still relative only if the call named no folder, and then all permits have one root.
  const names = namesOf(normalisePath(path, { home: first.home, workingDir: first.root }));
  return stops.filter((permit) => {
    const pattern = patternOf(permit);
    const anywhere = pattern[0] === '**';
    const isAbove = descends && !anywhere && !isWithin(permit.root, path) && names.length < pattern.length;
    const wanted = isAbove && !pattern.slice(0, names.length).includes('**') ? pattern.slice(0, names.length) : pattern;
    return covers(wanted, names, (part, name) => mayName(part, name, anywhere));
  });
}

const isGuarded = (path: string): boolean => isStartupFile(path) || holdsHooks(path) || isCredential(path);

/** Allowing a folder does not allow the hooks, start-up files and credentials in it. They must be named. */
export function allowsPath(permits: Permit[], path: string): boolean {
  return allowsOf(permits, 'path').some((permit) => {
    const pattern = patternOf(permit);
    const whole = normalisePath(path, { home: permit.home, workingDir: permit.root });
    if (isUnresolved(path) || !covers(pattern, namesOf(whole), fitsGlob)) return false;
    return !isGuarded(whole) || [`/${pattern.join('/')}`, `/${pattern.join('/')}/`].some(isGuarded);
  });
}

export const stopsForHost = (permits: Permit[], url: string): Stop[] =>
  stopsOf(permits, 'host').filter(({ pattern }) => fitsHost(pattern, url));

const fitsTool = ({ pattern }: Permit, tool: string): boolean => fitsGlob(pattern.toLowerCase(), tool.toLowerCase());

/** Allowing a tool lifts what was found about the tool itself. Its arguments are judged as before. */
export function underToolPermits(permits: Permit[], tool: string, findings: Finding[]): Finding[] {
  const stops = stopsOf(permits, 'tool').filter((permit) => fitsTool(permit, tool));
  const isAllowed = allowsOf(permits, 'tool').some((permit) => fitsTool(permit, tool));
  const kept = isAllowed ? findings.filter(({ rule }) => !rule.startsWith('tool.')) : findings;
  return [...stops.map((stop) => findingOf(stop)), ...kept];
}
