// The spelling of paths. No file is touched, and letter case never matters, as on the usual macOS and Windows disks.

export interface Place {
  home: string;
  /** Where relative paths start. Without it they stay relative. */
  workingDir?: string | undefined;
}

// Matches `$HOME/a`, not `$HOMELY/a`.
const HOME = /^(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%|%HOMEDRIVE%%HOMEPATH%|\$env:(?:USERPROFILE|HOME))(?=\/|$)/i;
const APP_DATA = /^(?:%(LOCAL)?APPDATA%|\$env:(LOCAL)?APPDATA)(?=\/|$)/i;
const WINDOWS_FOLDER = /^(?:%(?:SystemRoot|windir)%|\$env:(?:SystemRoot|windir))(?=\/|$)/i;
const DRIVE = /^[a-z]:(?=\/|$)/i;

function fromFileUrl(path: string): string {
  const plain = path.replace(/^file:(\/\/[^/]*)?/i, '').replace(/^\/(?=[a-z]:)/i, '');
  try {
    return decodeURIComponent(plain);
  } catch {
    return plain;
  }
}

function expandStart(written: string, home: string): string {
  const path = (/^file:[/\\]/i.test(written) ? fromFileUrl(written) : written).replaceAll('\\', '/');
  if (!/^[~$%]/.test(path)) return path.replace(/^\/\/[?.]\/(?=[a-z]:)/i, '').replace(/^\/proc\/[^/]+\/root\b/, '/');
  const own = home.replaceAll('\\', '/');
  return path
    .replace(HOME, () => own)
    .replace(/^~([a-z_][\w.-]*)(?=\/|$)/i, (_, user) => (user === 'root' ? '/root' : `${own}/../${user}`))
    .replace(APP_DATA, (_, a, b) => `${own}/AppData/${a || b ? 'Local' : 'Roaming'}`)
    .replace(WINDOWS_FOLDER, 'C:/Windows');
}

/** An empty name, `.` or `..`. */
const SPARE_NAME = /\/\.{0,2}(\/|$)/;

/** One spelling of a path: `/` between names, `~` and home variables expanded, and no `.` or `..` that can go. */
export function normalisePath(written: string, { home, workingDir }: Place): string {
  let path = expandStart(written, home);
  if (workingDir && !path.startsWith('/') && !DRIVE.test(path)) path = `${expandStart(workingDir, home)}/${path}`;
  // Git Bash, Cygwin and WSL each have their own name for a drive.
  if (/^[a-z]:/i.test(home)) path = path.replace(/^(?:\/mnt|\/cygdrive)?\/([a-z])(?=\/|$)/i, '$1:');
  // Most paths are already as they should be.
  if (path.startsWith('/') && !SPARE_NAME.test(path)) return path;
  const drive = DRIVE.exec(path)?.[0].toUpperCase() ?? '';
  const absolute = drive !== '' || path.startsWith('/');
  const names: string[] = [];
  for (const name of path.slice(drive.length).split('/')) {
    if (name === '' || name === '.') continue;
    if (name !== '..') names.push(drive ? windowsName(name) : name);
    else if (names.length > 0 && names.at(-1) !== '..') names.pop();
    else if (!absolute) names.push(name);
  }
  return absolute ? `${drive}/${names.join('/')}` : names.join('/') || '.';
}

/** Windows drops a stream's name, and dots and spaces at the end. */
function windowsName(name: string): string {
  let end = name.includes(':') ? name.indexOf(':') : name.length;
  while (end > 1 && '. '.includes(name.charAt(end - 1))) end--;
  return name.slice(0, end);
}

const comparable = (path: string): string => path.normalize('NFC').toLowerCase();

/** Whether a normalised path is the folder or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  return `${comparable(path)}/`.startsWith(comparable(folder.endsWith('/') ? folder : `${folder}/`));
}

/** Symbolic links, each by its normalised path, with the path that it leads to. */
export type Links = ReadonlyMap<string, string>;

/** Where a normalised path leads, by the nearest of its folders that is a known link. */
export function followLinks(path: string, links: Links | undefined): string {
  if (!links?.size) return path;
  for (let end = Math.min(path.length, 4096); end > 0; end = path.lastIndexOf('/', end - 1)) {
    const real = links.get(path.slice(0, end));
    if (real !== undefined) return real === '/' ? path.slice(end) || '/' : real + path.slice(end);
  }
  return path;
}

/** Whether text fits a pattern of `*` and `?`. It goes back to the last star only, so the time is bounded. */
export function fitsGlob(pattern: string, text: string): boolean {
  let [p, t, star, resume] = [0, 0, -1, 0];
  while (t < text.length) {
    if (pattern[p] === '*') [star, resume] = [p++, t];
    else if (pattern[p] === '?' || pattern[p] === text[t]) [p, t] = [p + 1, t + 1];
    else if (star < 0) return false;
    else [p, t] = [star + 1, ++resume];
  }
  while (pattern[p] === '*') p++;
  return p === pattern.length;
}

/** Whether a name, which may hold a shell's wildcards, could stand for this one. */
export function couldName(pattern: string, name: string): boolean {
  if (pattern === name) return true;
  // As in a shell, a wildcard does not stand for the dot that hides a file.
  if (!/[*?[]/.test(pattern) || (name.startsWith('.') && !pattern.startsWith('.'))) return false;
  return fitsGlob(pattern.replace(/\[[^\]]{1,64}\]/g, '?'), name);
}

/**
 * How a normalised path, which may hold wildcards, stands to some normalised folders: `inside` one (or the folder
 * itself), the direct `parent` of one, further `above` one, or `apart` from all.
 */
export function reachOf(path: string, folders: readonly string[]): 'inside' | 'parent' | 'above' | 'apart' {
  const names = comparable(path).split('/').filter(Boolean);
  let least = Number.POSITIVE_INFINITY;
  for (const folder of folders) {
    const wanted = comparable(folder).split('/').filter(Boolean);
    const differs = wanted.findIndex((name, i) => names[i] === '**' || !couldName(names[i] ?? '', name));
    if (differs < 0) return 'inside';
    if (differs === names.length) least = Math.min(least, wanted.length - differs);
    // Any depth may follow `**`, so it is the name at the end that decides.
    else if (names[differs] === '**' && /^[*.]+$|json|identity|swordsman/.test(names.at(-1) ?? '')) return 'inside';
  }
  if (least === Number.POSITIVE_INFINITY) return 'apart';
  return least === 1 ? 'parent' : 'above';
}

/** Treats `folder/*` as `folder`, since deleting the one loses as much as deleting the other. */
export function withoutWildcards(path: string): string {
  const names = path.split('/');
  while (names.length > 1 && /^(\.?\*+|\*\.\*|\.\[[!^]\.\]\*|\.\?+\*)$/.test(names.at(-1) ?? '')) names.pop();
  return names.join('/') || '/';
}

export const lastName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
