// The facts that the guard cannot learn from a call's text. The caller passes them in, and the guard assumes the worst
// about any that are missing.
import type { Disk, Project } from '../shared/call.ts';
import type { KnownSecrets } from '../shared/secrets/known.ts';
import { classifyPath, type Places } from './classify.ts';
import type { Memory } from './origins/memory.ts';
import { followLinks, isWithin, type Links, normalisePath } from './paths.ts';

/** Stands in for an unknown working folder. It is deep, so that a few `..` do not appear to reach the root. */
export const SOME_FOLDER = '/some/folder/that/holds/a/project';

/**
 * For this long after a secret is read, sending data out needs a person. It applies only where there is no session, as
 * in the Mage's tools.
 */
export const CHAIN_WINDOW_MS = 10 * 60_000;

export interface Surroundings {
  /** The user's home folder. */
  home: string;
  /** Folders that no call may read or change. `$AGENTPRIVACY_HOME` stands for the parent of the first. */
  privateFolders: readonly string[];
  workingDir?: string | undefined;
  /** The top folder of the project that the call is made in. Without it, the working folder is taken for the project. */
  projectDir?: string | undefined;
  /** The top folder of the project that the session began in. */
  sessionDir?: string | undefined;
  disk?: Partial<Disk> | undefined;
  /** What the project's `.env` files and their like hold, or once held. Undefined if nobody looked. */
  secrets?: KnownSecrets | undefined;
  /** The model has been shown a secret. */
  hasReadSecret?: boolean | undefined;
  /** Who has said what in the session. Without it, no `origin.*` rule applies and no secret is followed by its value. */
  memory?: Memory | undefined;
  /** The name of the server to which a proxy would forward the call. */
  server?: string | undefined;
}

/** The same, with every path normalised. */
export interface Situation {
  home: string;
  privateFolders: string[];
  workingDir: string;
  projectDir: string | undefined;
  sessionDir: string | undefined;
  projects: Project[];
  links: Links;
  found: ReadonlyMap<string, Disk['found'][string]>;
  branches: Disk['branches'];
  losses: Disk['losses'];
  secrets: KnownSecrets | undefined;
  hasReadSecret: boolean;
  memory: Memory | undefined;
  server: string | undefined;
  contents: ReadonlyMap<string, string | null>;
}

export function situationOf(given: Surroundings): Situation {
  const { disk = {}, workingDir, projectDir, sessionDir, hasReadSecret = false } = given;
  const home = normalisePath(given.home, given);
  const start = normalisePath(workingDir || projectDir || '.', { home, workingDir: SOME_FOLDER });
  const plain = (path: string): string => normalisePath(path, { home, workingDir: start });
  const links = new Map(Object.entries(disk.links ?? {}).map(([link, real]) => [plain(link), plain(real)]));
  const found = Object.entries(disk.found ?? {});
  return {
    home,
    privateFolders: withRealNames(given.privateFolders.map(plain), links),
    workingDir: start,
    projectDir: projectDir && plain(projectDir),
    sessionDir: sessionDir && plain(sessionDir),
    projects: (disk.projects ?? []).map(({ folders, policies }) => ({ folders: folders.map(plain), policies })),
    links,
    // Each path is also kept as it was spelt in the lookup, so that the guard does not ask for it again.
    found: new Map([...found.map(([path, what]) => [plain(path), what] as const), ...found]),
    branches: disk.branches ?? {},
    losses: disk.losses,
    secrets: given.secrets,
    hasReadSecret,
    memory: given.memory,
    server: given.server,
    contents: new Map(Object.entries(disk.contents ?? {})),
  };
}

const withRealNames = (folders: string[], links: Links): string[] => [
  ...new Set([...folders, ...folders.map((folder) => followLinks(folder, links))]),
];

/** A project's top folder under each of its names, followed by those of the project's other worktrees. */
export function worktreesOf(folder: string, { projects, links }: Situation): string[] {
  const names = withRealNames([folder], links);
  const isNamed = (top: string): boolean => names.some((name) => isWithin(name, top) && isWithin(top, name));
  return [...new Set([...names, ...projects.flatMap(({ folders }) => (folders.some(isNamed) ? folders : []))])];
}

/** The folders that count as the home and the projects, for a call that starts in `start`. Its own project is first. */
export function placesFrom(start: string, situation: Situation): Places {
  const { home, privateFolders, projectDir, sessionDir, links } = situation;
  const isTemporary = (folder: string): boolean => classifyPath(`${folder}/x`).area === 'temporary';
  // An agent that has moved to a temporary folder keeps its project. Any other folder outside it counts as a new
  // project.
  const keeps = projectDir && !isWithin(home, projectDir) && (isWithin(start, projectDir) || isTemporary(start));
  const tops = withRealNames([keeps ? projectDir : start, ...(sessionDir ? [sessionDir] : [])], links);
  // A worktree in a temporary folder is meant to be thrown away, so it does not count as a project.
  const others = tops.flatMap((top) => worktreesOf(top, situation)).filter((top) => !isTemporary(top));
  return { homes: withRealNames([home], links), projects: [...new Set([...tops, ...others])], privateFolders };
}
