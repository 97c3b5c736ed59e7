// What a sandbox sees of the system and of the user's home: programs and their settings, and no credential or socket.
import fs from 'node:fs';
import path from 'node:path';
import { isCredential, isSensitive } from '../../guard/paths.ts';
import { allow, contains, isLink, isShown, keepLinks, type Mounts, realPath } from './mounts.ts';

/** Not /run, /var or /srv, where services keep their sockets. */
const SYSTEM = '/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix/store /sys /etc/resolv.conf'.split(' ');

/** Much that is in these runs later, such as what npx has fetched, so only the downloads below are shared. */
const PRIVATE_IN_HOME = ['.cache', '.npm'];
const PACKAGE_CACHES = [
  ...['.npm/_cacache', '.cache/yarn', '.cache/pnpm', '.local/share/pnpm/store', '.bun/install/cache'],
  ...['.cache/pip', '.cache/uv', '.cargo/registry', '.cargo/git', 'go/pkg/mod', '.cache/go-build'],
  ...['.m2/repository', '.gradle/caches'],
];

/** Browsers and mail programs keep logins further down than is searched. */
const PROFILES = [
  ...['.mozilla', '.thunderbird', '.pki', '.var', '.config/mozilla'],
  ...['.config/google-chrome', '.config/chromium', '.config/BraveSoftware', '.config/microsoft-edge'],
];
const SEARCHED_DEEPER = /\/(\.config(\/[^/]+)?|\.local\/share(\/opencode)?)$/;

export function entriesOf(folder: string): string[] {
  try {
    return fs.readdirSync(folder).map((name) => path.join(folder, name));
  } catch {
    return [];
  }
}

const dotEntriesOf = (home: string): string[] => entriesOf(home).filter((file) => path.basename(file).startsWith('.'));

/** A mount would let a socket be reached, and one on `/dev/null` would break that. A link to the home would show it all. */
function isSettings(file: string, home: string): boolean {
  const real = realPath(file);
  const stats = real === undefined ? undefined : fs.statSync(real);
  return Boolean(real && (stats?.isFile() || stats?.isDirectory()) && !contains(real, realPath(home) ?? home));
}

/** Tools that keep dot files in one folder link them from here too. */
function linksInConfig(home: string): string[] {
  return ['.config', '.config/git'].flatMap((name) => entriesOf(path.join(home, name))).filter(isLink);
}

export function showSystemAndHome(mounts: Mounts, home: string): void {
  for (const folder of SYSTEM) allow(mounts, 'read', folder);
  for (const folder of ['/tmp', '/var/tmp', home]) allow(mounts, 'private', folder);
  for (const file of [...dotEntriesOf(home), ...linksInConfig(home)]) {
    if (isSettings(file, home)) allow(mounts, 'read', file);
  }
  for (const name of PRIVATE_IN_HOME) allow(mounts, 'private', path.join(home, name));
  for (const name of PACKAGE_CACHES) allow(mounts, 'write', path.join(home, name));
}

/** Shows what is installed beside a folder of programs, since most of them are links into it. */
export function showPrograms(mounts: Mounts, folder: string, home: string): void {
  const isTooWide = (real: string): boolean => contains(real, realPath(home) ?? home) || real.lastIndexOf('/') === 0;
  const real = path.isAbsolute(folder) ? realPath(folder) : undefined;
  if (!real) return;
  keepLinks(mounts, folder);
  const prefix = /\/\.?s?bin$/.test(real) ? path.dirname(real) : real;
  const shown = [prefix, real].find((candidate) => !isTooWide(candidate));
  if (shown && !isShown(mounts, shown)) allow(mounts, 'read', shown);
}

/** The credentials that the guard knows, as far as they are in the home's dot folders. */
export function credentialsIn(home: string): string[] {
  function below(file: string, search: boolean): string[] {
    if (isCredential(file) || isCredential(`${file}/`)) return [file];
    return search ? entriesOf(file).flatMap((inner) => below(inner, SEARCHED_DEEPER.test(inner))) : [];
  }
  const found = dotEntriesOf(home).flatMap((file) => (isSensitive(file) ? [file] : below(file, true)));
  return [...found, ...PROFILES.map((name) => path.join(home, name))];
}

/** Every socket that is bound to a path now. A read-only mount would not stop a connection to one. */
export function boundSockets(): string[] {
  const paths = [...fs.readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(
    ([, file]) => file,
  );
  return [...new Set(paths)].flatMap((file) => {
    const real = realPath(file as string);
    return real && fs.statSync(real, { throwIfNoEntry: false })?.isSocket() ? [real] : [];
  });
}
