// What a path is, from its spelling alone. No file is touched, so links are not followed.
// Letter case never matters here, because it does not on the usual macOS and Windows disks.
import { TEAM_POLICY_FILE } from '../shared/team-policy.ts';
import { CLIENT_CREDENTIALS, CLIENT_SETTINGS } from './client-paths.ts';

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
export const MAX_LINKS = 256;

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

function couldName(pattern: string, name: string): boolean {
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

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

// Matches `/a/.env.example`, not `/a/.env`.
const SAMPLE = /\.(pub|example|sample|template|tpl|dist|defaults|schema|md)$|\/(fixtures|testdata|node_modules)\//i;
const CREDENTIAL = anyOf(
  /(^|\/)\.ssh(\/(?!(known_hosts|config|authorized_keys)[^/]*$)|$)/,
  /(^|\/)(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|ssh_host_[a-z0-9]+_key)$/,
  /(^|\/)\.(aws|azure|gnupg|kube|docker|password-store|oci)(\/\*+)?$/,
  // Matches `/a/.kube/config`, not `/a/.kube/cache`.
  /(^|\/)\.(aws\/(credentials|sso|cli)|azure\/|gnupg\/|password-store\/|kube\/config|docker\/config\.json)/,
  /(^|\/)\.config\/(gcloud|gh\/hosts|hub$|op\/|rclone|doctl|sops|age\/)/,
  // Matches `/a/.netrc`, not `/a/netrc.go`.
  /(^|\/)[._](netrc|pgpass|my\.cnf|git-credentials|pypirc|vault-token|s3cfg|boto|credentials\.json)$/,
  /(^|\/)\.(cargo|gem|terraform\.d)\/credentials/,
  CLIENT_CREDENTIALS,
  /(^|\/)\.env\.(prod|production|live)(\.local)?$/,
  // Matches `/etc/shadow`, not `/etc/hosts`.
  /^(\/private)?\/etc\/(g?shadow-?|master\.passwd|ssl\/private(\/.*)?|kubernetes\/admin\.conf)$/,
  // Matches `/library/keychains/a`, not `/library/fonts/a`.
  /\/library\/keychains|\/\.local\/share\/keyrings|\/system32\/config\/(sam|security|system)$/,
  /\/(login data|cookies|cookies\.sqlite|logins\.json|key[34]\.db|wallet\.dat)$/,
  /\.(kdbx|ppk)$/,
);
const SENSITIVE = anyOf(
  // Matches `/a/.env.local`, not `/a/.environment`.
  /(^|\/)\.env(rc|\*|[.-][^/]*)?$|\.env$|(^|\/)\.(npmrc|dev\.vars|htpasswd|yarnrc\.yml)$/,
  /\.(pem|key|p8|p12|pfx|jks|keystore|tfstate|tfstate\.backup|tfvars|ovpn)$/,
  // Matches `/a/secrets.json`, not `/a/secrets.ts`.
  /(^|\/)(\.?secrets?|credentials?|kubeconfig)(\.(json|ya?ml|toml|ini|txt|xml|csv))?$/,
  /(^|\/)(service[-_]?account|client[-_]secret)[^/]*\.json$/,
  // Matches `/a/.bash_history`, not `/a/history`.
  /(^|\/)\.[a-z]+_history$|^\/proc\/[^/]+\/environ$|^(\/var)?\/run\/secrets\/|^\/etc\/passwd$/,
);

/** A file whose whole purpose is to prove who its owner is: a private key, or a cloud's or registry's login. */
export function isCredential(path: string): boolean {
  return (CREDENTIAL.test(path) || /^(\/(home|users)\/[^/]+|\/root)\/\.npmrc$/i.test(path)) && !SAMPLE.test(path);
}

/** A credential, or a file that often holds secrets and that ordinary work also reads, such as `.env`. */
export function isSensitive(path: string): boolean {
  return (SENSITIVE.test(path) || CREDENTIAL.test(path)) && !SAMPLE.test(path);
}

// Matches `/tmp/a`, not `/tmp`.
const TEMPORARY =
  /^((\/private)?(\/var)?\/tmp|(\/private)?\/var\/folders|\/dev\/shm|[a-z]:\/(windows\/)?te?mp)\/.|\/appdata\/local\/temp\/./i;
const SYSTEM = anyOf(
  // Matches `/usr/bin`, not `/users/dev`.
  /^(\/private)?\/(etc|usr|bin|sbin|lib(32|64)?|boot|efi|sys|proc|var|opt|run|snap|nix|system|library|applications)(\/|$)/,
  /^[a-z]:\/(windows|program files( \(x86\))?|programdata)(\/|$)/,
);
const STARTUP = anyOf(
  // Matches `/a/.zshrc`, not `/a/zshrc.md`.
  /(^|\/)\.(bashrc|bash_(profile|login|logout|aliases)|profile|z(shrc|shenv|profile|login)|[kc]shrc|xinitrc|gitconfig)$/,
  /(^|\/)\.ssh\/(authorized_keys2?|config|rc|known_hosts)$/,
  /(^|\/)\.config\/(fish|autostart|systemd|environment\.d)\//,
  // Matches `/library/launchagents/a`, not `/library/logs/a`.
  /\/library\/launch(agents|daemons)\/|\/start menu\/programs\/startup\/|profile\.ps1$/,
  /(^|\/)\.git\/(hooks\/|config$)/,
  CLIENT_SETTINGS,
  /(^|\/)dist\/((sovereign|swordsman)\/[^/]+\.js|own-tools\.json)$/,
);
// Matches `/dev/sda1`, not `/dev/stdin`.
const DISK =
  /^\/dev\/((s|h|v|xv)d[a-z*?[]|nvme|mmcblk|r?disk|md\d|md\/|dm-|mapper\/|loop\d|nbd|ada?\d|da\d|k?mem$|root$|vg)|^\/physicaldrive\d/i;

/** The file that can replace the signing key. It is as private as the keystore, wherever it is kept. */
export const isRecoveryFile = (path: string): boolean => /\/[^/]*\.recovery(\.age)?$/i.test(path);

/** Something inside a folder for temporary files. */
export function isTemporary(path: string): boolean {
  return TEMPORARY.test(path);
}

/** Part of the operating system or of installed software. */
export function isSystemPath(path: string): boolean {
  return SYSTEM.test(path) && !isTemporary(`${path}/x`);
}

/** A project's own policy, or a wildcard that would take it in. */
export function mayBeTeamPolicy(path: string): boolean {
  return couldName(path.slice(path.lastIndexOf('/') + 1).toLowerCase(), TEAM_POLICY_FILE);
}

/** A file that runs or grants access later with nobody asking: shell profiles, SSH access, hooks, an agent's settings. */
export function isStartupFile(path: string): boolean {
  return mayBeTeamPolicy(path) || STARTUP.test(path);
}

/** A disk or partition, as opposed to a file on one. */
export function isDisk(path: string): boolean {
  return DISK.test(path);
}
