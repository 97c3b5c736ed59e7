// What a sandbox sees of the system and of the user's home: programs and their settings, and no credential or socket.
import fs from 'node:fs';
import path from 'node:path';
import { classifyPath } from '../../guard/classify.ts';
import { CLIENTS } from '../../shared/clients/index.ts';
import { findSecret } from '../../shared/secrets/issuers.ts';
import { assignsSecret } from '../../shared/secrets.ts';
import { accessAt, allow, contains, isLink, isShown, keepLinks, realPath, type View } from './view.ts';

/** The system folders to show. /run, /var and /srv are left out, because services keep their sockets there. */
const SYSTEM = '/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix/store /sys /etc/resolv.conf'.split(' ');
/** Not all of /System, since the whole disk can be reached below /System/Volumes/Data. */
const SYSTEM_ON_MACOS = [
  ...['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes', '/Library', '/Applications'],
  ...['/var/db/dyld', '/var/db/mds', '/var/db/timezone', '/var/select'],
];

/**
 * The sandbox gets empty copies of these, since programs outside later run code from them. Only `PACKAGE_CACHES` are
 * shared.
 */
const PRIVATE_IN_HOME = ['.cache', '.npm'];
const PACKAGE_CACHES = [
  ...['.npm/_cacache', '.cache/yarn', '.cache/pnpm', '.local/share/pnpm/store', '.bun/install/cache'],
  ...['.cache/pip', '.cache/uv', '.cargo/registry', '.cargo/git', 'go/pkg/mod', '.cache/go-build'],
  ...['.m2/repository', '.gradle/caches'],
  ...['Library/pnpm/store', ...['Yarn', 'pnpm', 'pip', 'go-build'].map((name) => `Library/Caches/${name}`)],
];

/** Browsers and mail programs are hidden whole, because they keep logins deeper than `credentialsIn` searches. */
const PROFILES = [
  ...['.mozilla', '.thunderbird', '.pki', '.var', '.config/mozilla'],
  ...['.config/google-chrome', '.config/chromium', '.config/BraveSoftware', '.config/microsoft-edge'],
];
const SEARCHED_DEEPER = /\/(\.config(\/[^/]+)?|\.local\/share)$/;

/** The names of the folders in which clients keep their logins. */
const LOGIN_FOLDERS = CLIENTS.flatMap(({ protectedPaths }) => protectedPaths.credentials ?? []).map((file) =>
  path.basename(path.dirname(file)),
);

const isSearched = (folder: string): boolean =>
  SEARCHED_DEEPER.test(folder) || LOGIN_FOLDERS.includes(path.basename(folder));

export function entriesOf(folder: string): string[] {
  try {
    return fs.readdirSync(folder).map((name) => path.join(folder, name));
  } catch {
    return [];
  }
}

const dotEntriesOf = (home: string): string[] => entriesOf(home).filter((file) => path.basename(file).startsWith('.'));

/**
 * Accepts only files and folders. Showing a socket would let it be used, and a link to the home would expose all of it.
 */
function isSettings(file: string, home: string): boolean {
  const real = realPath(file);
  const stats = real === undefined ? undefined : fs.statSync(real);
  return Boolean(real && (stats?.isFile() || stats?.isDirectory()) && !contains(real, realPath(home) ?? home));
}

/** Finds the links in `.config`, which dotfile managers make there as well as in the home itself. */
function linksInConfig(home: string): string[] {
  return ['.config', '.config/git'].flatMap((name) => entriesOf(path.join(home, name))).filter(isLink);
}

export function showSystemAndHome(view: View, home: string, platform: string): void {
  for (const folder of [...SYSTEM, ...(platform === 'darwin' ? SYSTEM_ON_MACOS : [])]) allow(view, 'read', folder);
  for (const folder of ['/tmp', '/var/tmp', home]) allow(view, 'private', folder);
  for (const file of [...dotEntriesOf(home), ...linksInConfig(home)]) {
    // Skip `.Trash`, which on macOS holds the user's deleted files.
    if (isSettings(file, home) && path.basename(file) !== '.Trash') allow(view, 'read', file);
  }
  for (const name of PRIVATE_IN_HOME) allow(view, 'private', path.join(home, name));
  for (const name of PACKAGE_CACHES) allow(view, 'write', path.join(home, name));
}

/**
 * Shows a folder of programs together with its parent, such as `~/.local`, because most programs are links into the
 * parent.
 */
export function showPrograms(view: View, folder: string, home: string): void {
  const isTooWide = (real: string): boolean => contains(real, realPath(home) ?? home) || real.lastIndexOf('/') === 0;
  const real = path.isAbsolute(folder) ? realPath(folder) : undefined;
  if (!real) return;
  keepLinks(view, folder);
  const prefix = /\/\.?s?bin$/.test(real) ? path.dirname(real) : real;
  const shown = [prefix, real].find((candidate) => !isTooWide(candidate));
  if (shown && !isShown(view, shown)) allow(view, 'read', shown);
}

/** The credentials that the guard knows, as far as they are in the home's dot folders. */
export function credentialsIn(home: string): string[] {
  function below(file: string, search: boolean): string[] {
    if (classifyPath(file).credential || classifyPath(`${file}/`).credential) return [file];
    return search ? entriesOf(file).flatMap((inner) => below(inner, isSearched(inner))) : [];
  }
  const found = dotEntriesOf(home).flatMap((file) => (classifyPath(file).sensitive ? [file] : below(file, true)));
  return [...found, ...PROFILES.map((name) => path.join(home, name))];
}

const MAX_SETTINGS_BYTES = 256 * 1024;
/** Matches `tool/config.toml` and `tool/config`, and not `nvm/nvm.sh`. */
const SETTINGS_NAME = /(\.(json|ya?ml|toml|ini|conf|cfg|properties|xml|fish)|\/(config|auth|token|env|\w*rc))$/;

function holdsSecret(file: string): boolean {
  try {
    const stats = fs.statSync(file);
    const text = stats.isFile() && stats.size <= MAX_SETTINGS_BYTES ? fs.readFileSync(file, 'utf8') : '';
    return findSecret(text) !== undefined || assignsSecret(text);
  } catch {
    return false; // What we cannot read, the sandbox cannot read either.
  }
}

/**
 * The dot files, and the settings directly in dot folders, that the view shows and that seem to hold a secret. Withholding
 * a variable would be of little use if the `.zshrc` that exports it could be read.
 */
export function settingsWithSecrets(view: View, home: string): string[] {
  const dotEntries = dotEntriesOf(home);
  const below = [...dotEntries, ...entriesOf(path.join(home, '.config'))].flatMap(entriesOf);
  return [...dotEntries, ...below.filter((file) => SETTINGS_NAME.test(file))].filter(
    (file) => accessAt(view, realPath(file) ?? file) === 'read' && holdsSecret(file),
  );
}
