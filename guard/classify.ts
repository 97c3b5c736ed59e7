// Classifies a path by its text alone, for both the guard and the sandbox. address.ts does the same for hosts.
import { TEAM_POLICY_FILE } from '../shared/team-policy.ts';
import { holdsHooks } from './client-paths.ts';
import { couldName, isWithin, lastName, reachOf, withoutWildcards } from './paths.ts';
import { isUnresolved } from './read/marks.ts';
import * as NAMES from './rules/names.ts';

/** Each folder is listed under every name that it has. */
export interface Places {
  homes: string[];
  projects: string[];
  privateFolders: string[];
}

export interface PathClass {
  /** Where the path is in relation to the keystore and the other private folders. */
  keystore: 'inside' | 'parent' | 'above' | 'apart';
  /** `personal` is a folder of the home such as Documents. */
  area: 'project' | 'personal' | 'home' | 'temporary' | 'system' | 'other';
  /** It is a project or a home, or a folder above one. */
  holdsOwn: boolean;
  /** Losing it would break the machine, or lose someone's whole home folder. */
  vital: 'file' | 'folder' | undefined;
  /** A disk or partition, as opposed to a file on one. */
  disk: boolean;
  /** It exists only to prove who its owner is. A private key is an example. */
  credential: boolean;
  /** A credential, or a file that often holds secrets and that ordinary work also reads, such as `.env`. */
  sensitive: boolean;
  /** It can later run code or grant access without a question. Examples are a shell profile and an agent's settings. */
  startup: boolean;
  /** Taking it away turns a client's hooks off. */
  hooks: boolean;
  /** A database or a file of secrets, which version control does not hold. */
  irreplaceable: boolean;
  /** Build output or a cache, which a tool makes again. */
  output: boolean;
}

const NOWHERE: Places = { homes: [], projects: [], privateFolders: [] };

function keystoreReach(path: string, { privateFolders }: Places): PathClass['keystore'] {
  // Match the usual names too, for a path whose folder is unknown or is on another machine. A recovery file can replace
  // the signing key, so it is as private as the keystore, wherever it is kept.
  if (/\/\.agentprivacy\/(swordsman|envoy|proxy)(\/|$)|\.recovery(\.age)?$/i.test(path)) return 'inside';
  // Whoever can talk on a system install's socket for the owner can approve a call.
  if (/\/lib\/sovereign-suite\/[^/]+\/(owner|home\/swordsman)(\/|$)/i.test(path)) return 'inside';
  if (isUnresolved(path) && /\/swordsman\/(identity\.json|ledger\.jsonl)$/i.test(path)) return 'inside';
  return isUnresolved(path) && /\/\.agentprivacy(\/\*)?$/i.test(path) ? 'above' : reachOf(path, privateFolders);
}

/** The area, and the rest of the path below the project or home that holds it. */
function areaOf(path: string, { homes, projects }: Places): [PathClass['area'], string] {
  const holdsHome = (folder: string): boolean => homes.some((home) => isWithin(home, folder));
  const holding = projects.filter((folder) => isWithin(path, folder) && !holdsHome(folder));
  if (holding.length > 0) return ['project', path.slice(Math.max(...holding.map(({ length }) => length)))];
  const home = homes.find((folder) => isWithin(path, folder));
  const rest = path.slice(home?.length ?? 0);
  // A home may itself be kept in a temporary folder.
  if (NAMES.TEMPORARY.test(home && NAMES.TEMPORARY.test(home) ? rest : path)) return ['temporary', rest];
  if (home) return [NAMES.PERSONAL.test(rest) ? 'personal' : 'home', rest];
  return [NAMES.SYSTEM.test(path) && !NAMES.TEMPORARY.test(`${path}/x`) ? 'system' : 'other', rest];
}

function isOutput(area: PathClass['area'], rest: string): boolean {
  const names = rest.toLowerCase().split('/').filter(Boolean);
  const last = names.at(-1) ?? '';
  if (area === 'system' || names.some((name) => name.startsWith('.git') && !name.startsWith('.github'))) return false;
  if (names.some((name) => NAMES.GENERATED.has(name) || NAMES.GENERATED_NAME.test(name))) return true;
  if (/\/cypress\/(videos|downloads)\b/.test(rest)) return true;
  if (area !== 'project') {
    if (/^(dist|build|target|coverage)$/.test(last)) return names.length > 1 && area !== 'personal';
    return /\/library\/caches\/./i.test(rest);
  }
  // `web/src/cache` and `site/src` are source, whichever folder the project is counted from.
  const isBuilt = (name: string): boolean =>
    /^(build|dist|target|obj|out|te?mp|coverage|vendor|gen|_+(gen|snap))/.test(name);
  const isSource = names.includes('src') && !names.some(isBuilt);
  const output = names.find((name) => NAMES.OUTPUT.has(name.replace(/\*$/, '')) || NAMES.OUTPUT_NAME.test(name));
  const isModule = NAMES.SOURCE.has(names[0] ?? '') && !/^(build|dist|target|obj|bin|_*gen|__snap)/.test(output ?? '');
  return (output !== undefined && !isSource && !isModule) || NAMES.LEFTOVER_FILE.test(last);
}

/** `path` must be normalised, and may hold wildcards. Without `places`, no folder counts as a home or a project. */
export function classifyPath(path: string, places: Places = NOWHERE): PathClass {
  const whole = withoutWildcards(path);
  const [area, rest] = areaOf(whole, places);
  const holdsHome = places.homes.some((home) => isWithin(home, whole));
  const holdsOwn = holdsHome || places.projects.some((project) => isWithin(project, whole));
  const isSample = NAMES.SAMPLE.test(path);
  const credential =
    !isSample && (NAMES.CREDENTIAL.test(path) || places.homes.some((home) => isWithin(path, `${home}/.npmrc`)));
  const isData = NAMES.DATA_FILE.test(path) && !NAMES.SCRATCH_DATA.test(path);
  return {
    keystore: keystoreReach(path, places),
    area,
    holdsOwn,
    vital: NAMES.VITAL_FILE.test(whole) ? 'file' : holdsHome || NAMES.VITAL_FOLDER.test(whole) ? 'folder' : undefined,
    disk: NAMES.DISK.test(path),
    credential,
    sensitive: credential || (!isSample && NAMES.SENSITIVE.test(path)),
    startup: NAMES.STARTUP.test(path) || couldName(lastName(path).toLowerCase(), TEAM_POLICY_FILE),
    hooks: holdsHooks(path),
    irreplaceable: isData || /\/(\.env(\.local)?|master\.key|secrets\.(json|ya?ml))$/i.test(path),
    output: !holdsOwn && isOutput(area, rest),
  };
}
