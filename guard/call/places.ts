// Judges the paths and addresses that a call names.
import { classifyUrl, fitsHost, hostOf, portOf } from '../address.ts';
import { setOf } from '../command/rule.ts';
import {
  followLinks,
  isCredential,
  isDisk,
  isRecoveryFile,
  isStartupFile,
  isSystemPath,
  isTemporary,
  isWithin,
  type Links,
  normalisePath,
  type Place,
  reachOf,
} from '../paths.ts';
import type { CallRule } from './rules.ts';

export interface CallPlace extends Place {
  /** Absolute folders that no call may read or change. */
  privateFolders: readonly string[];
  /** The project's top folder, where the caller knows it. */
  projectDir?: string | undefined;
  /** The links that the caller found among the call's paths. */
  links?: Links | undefined;
}

const ACCOUNTS = /^(\/private)?\/etc\/(passwd|sudoers)|^\/proc\/[^/]+\/(environ|mem|cmdline|fd)\b/i;
const CLIMBED_TO = /^([a-z]:)?\/(etc|proc|sys|root|boot|dev|windows|var\/(log|run|lib))(\/|$)/i;
const HIDDEN_CLIMB = /\0|%00|(%(25)?2e){2}|\.%(25)?2e|%(25)?2e\.|\.\.%(25)?(2f|5c)|\.{4}\/\//i;

export interface PathUse {
  writes: boolean;
  /** It goes down into a folder. */
  descends: boolean;
}

/**
 * A server may resolve a relative path against a root of its own, not the working folder. So one that could start
 * anywhere above a home is judged from there too. `swordsman/…` alone is not: a project may have such a folder.
 */
function reachFromAnyRoot(written: string, { home, privateFolders }: CallPlace): ReturnType<typeof reachOf>[] {
  const relative = normalisePath(written, { home }).replace(/^(\.\.\/)+/, '');
  if (/^([a-z]:)?\//i.test(relative)) return [];
  const first = `/${relative.split('/', 1)[0]}/`.toLowerCase();
  return privateFolders.flatMap((folder) => {
    const at = folder.toLowerCase().lastIndexOf(first);
    return at < 0 ? [] : reachOf(`${folder.slice(0, at)}/${relative}`, [folder]);
  });
}

/** The rules for a path as it is written, and for where it leads. So a link can add a finding, and never removes one. */
export function pathRules(written: string, around: CallPlace, use: PathUse): CallRule[] {
  const path = normalisePath(written, around);
  const real = followLinks(path, around.links);
  return [written, ...(real === path ? [] : [real])].flatMap((name) => pathRule(name, around, use) ?? []);
}

function pathRule(written: string, around: CallPlace, { writes, descends }: PathUse): CallRule | undefined {
  const path = normalisePath(written, around);
  const climbs = /(^|[/\\])\.\.[/\\]+\.\.[/\\]/.test(written);
  // With no working folder, a path that climbs may reach the root or the home folder.
  const landing = path.replace(/^(\.\.\/)+/, '/');
  const reach = reachOf(/^([a-z]:)?\//i.test(path) ? path : `/elsewhere/${path}`, around.privateFolders);
  const elsewhere = reachFromAnyRoot(written, around);
  if (
    reach === 'inside' ||
    isRecoveryFile(`/${path}`) ||
    elsewhere.includes('inside') ||
    /(^|\/)\.agentprivacy\/(swordsman|envoy|proxy)(\/|$)/i.test(path)
  )
    return 'path.keystore';
  if (isDisk(path)) return 'path.disk';
  const isOwn = [around.workingDir, around.projectDir, around.home].some(
    (folder) => folder && folder !== '/' && isWithin(path, normalisePath(folder, around)),
  );
  if (HIDDEN_CLIMB.test(written) || (climbs && !isOwn && CLIMBED_TO.test(landing))) return 'path.traversal';
  if (isCredential(landing) || ACCOUNTS.test(landing)) return 'path.credential';
  if (writes && isStartupFile(path) && (isOwn || !isTemporary(path) || path.includes('/dist/'))) return 'path.startup';
  if (writes && !isOwn && isSystemPath(path)) return 'path.system';
  return descends && (reach !== 'apart' || elsewhere.includes('parent')) ? 'path.above-keystore' : undefined;
}

/** The files that a patch names, in a unified diff or in the envelope of Codex's `apply_patch`. */
export function pathsInPatch(patch: string): string[] {
  // Matches `*** Add File: a.ts`, not `*** End Patch`.
  const headers =
    /^(?:[ \t]{0,8}\*\*\* (?:\w+ File|Move to): (.+)|--- (?:a\/)?([^\t\r\n]+).*\r?\n\+\+\+ (?:b\/)?([^\t\r\n]+))/gm;
  const paths = [...patch.matchAll(headers)].flatMap((match) => match.slice(1).filter(Boolean));
  return [...new Set(paths.map((path) => path.trim()))].filter((path) => path !== '/dev/null');
}

// Matches `redis://a`, not `note://a`.
const NETWORK_SCHEME = /^(https?|wss?|s?ftp|gopher|dict|ldaps?|ssh|telnet|tcp|smb|redis|postgres\w*|mysql|mongodb):/i;

/** `/login`, `users/list` and `note://inbox` go by the name of URL too, and lead to no machine. */
function namesMachine(url: string, host: string): boolean {
  if (NETWORK_SCHEME.test(url)) return true;
  return !/^([#?.]|\/(?!\/))/.test(url) && (/[.:]|^localhost$/.test(host) || /^[\w-]{1,63}:\d/.test(url));
}

/** Docker, Kubernetes, Vault, Consul, debuggers, databases and mail: nobody's page is served here. */
const SERVICE_PORTS = setOf(`22 25 2019 2375 2376 2379 2380 3306 4243 5432 5984 6379 6443 8200 8500 9200 9222 9229
  10250 10255 11211 15672 27017`);

/** A web server on this machine, named plainly: an address in disguise is not how a developer writes their own. */
export function isOwnServer(written: string): boolean {
  const url = written.trim();
  // Matches `http://localhost:3000/cart`, not `http://0x7f.1:3000/`.
  const plain = /^(https?:\/\/)?(([\w-]+\.)*localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?([/?#]|$)/i;
  return plain.test(url.slice(0, 300)) && classifyUrl(url) === 'loopback' && !SERVICE_PORTS.has(portOf(url));
}

export interface Destination {
  rule?: CallRule;
  /** It is on another machine. */
  remote: boolean;
}

export function destinationOf(written: string, allowedHosts: readonly string[] = []): Destination | undefined {
  const url = written.trim().replace(/^view-source:/i, '');
  const host = hostOf(url);
  if (!host || !namesMachine(url, host)) return undefined;
  const kind = classifyUrl(url);
  const remote = kind !== 'loopback';
  if (kind === 'metadata') return { rule: 'url.metadata', remote };
  return kind === 'public' || allowedHosts.some((pattern) => fitsHost(pattern, url))
    ? { remote }
    : { rule: 'url.internal', remote };
}
