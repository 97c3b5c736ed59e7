// Looks up on the disk the paths that the guard asks about. The guard reads no files, and the Swordsman may run as a
// user who cannot read these.
import fs from 'node:fs';
import path from 'node:path';
import type { Disk, Lookup, Project } from '../call.ts';
import { CodedError, errnoOf } from '../errors.ts';
import { gitOptions } from './git.ts';
import { type Checkout, checkoutAt, projectOf, worktreesOf } from './project.ts';
import { smallText } from './small-text.ts';
import { readTeamPolicy } from './team-policy.ts';

/** The time limit for one round of look-ups, which leaves the hook time to answer. */
const TIMEOUT_MS = 3000;
const MAX_HOPS = 40;
/** Each `link/..` in a path needs one more round, since the path is not known until the link is. */
const MAX_ROUNDS = 6;
/** These lead somewhere else for each process that opens them. */
const OWN_STREAMS = /^\/(dev\/(std\w+|fd)|proc\/[^/]+\/fd)$/;

interface Seen {
  real: string;
  kind: Disk['found'][string];
}

/** Whether a branch has commits that no other branch or tag has. If git cannot say, it may have. */
function hasOwnCommits(branch: string): boolean {
  const [folder, name]: [string, string] = JSON.parse(branch);
  const others = ['--not', `--exclude=${name}`, '--branches', '--tags', '--remotes'];
  const { status, stdout } = process
    .getBuiltinModule('node:child_process')
    .spawnSync('git', ['-C', folder, 'rev-list', '-1', '--ignore-missing', `refs/heads/${name}`, ...others, '--'], {
      ...gitOptions(),
      timeout: 1000,
    });
  return status !== 0 || stdout.length > 0;
}

/**
 * Returns a function that looks up paths and returns everything found so far. It caches, so make a new one for each
 * call.
 */
export function lookAtDisk({ readsPolicies = true } = {}): (lookup: Partial<Lookup>) => Disk {
  const disk: Disk = { found: {}, links: {}, projects: [], branches: {} };
  const steps = new Map<string, Seen>();
  const byRepository = new Map<string, Project>();
  const roots = new Set<string>();

  /** The main worktree's policy file counts too, since a worktree may be on a branch that lacks it. */
  function addProject({ root, repository = root }: Checkout): void {
    if (roots.has(root)) return;
    roots.add(root);
    const key = follow(repository).real;
    const project = byRepository.get(key) ?? { folders: worktreesOf(repository), policies: [] };
    if (!byRepository.has(key)) disk.projects.push(project);
    byRepository.set(key, project);
    const texts = readsPolicies ? [...new Set([root, repository])].flatMap((top) => readTeamPolicy(top) ?? []) : [];
    project.folders = [...new Set([...project.folders, root])];
    project.policies = [...new Set([...project.policies, ...texts])];
  }

  /**
   * Resolves one component of a path. A dangling link is followed too, because writing through it creates its target.
   */
  function step(written: string, file: string, hops: number): Seen {
    try {
      const stats = fs.lstatSync(file, { throwIfNoEntry: false });
      if (!stats) return { real: file, kind: 'missing' };
      if (OWN_STREAMS.test(file) || hops > MAX_HOPS) return { real: file, kind: 'unknown' };
      // Windows' short names, such as PROGRA~1, are other names too.
      if (!stats.isSymbolicLink() && !/~\d/.test(path.basename(file)))
        return { real: file, kind: stats.isDirectory() ? 'folder' : 'file' };
      const target = fs.existsSync(file)
        ? fs.realpathSync.native(file)
        : path.resolve(file, '..', fs.readlinkSync(file));
      const seen: Seen =
        target === file ? { real: file, kind: stats.isDirectory() ? 'folder' : 'file' } : follow(target, hops + 1);
      if (seen.real !== file) disk.links[written] = seen.real;
      return seen;
    } catch (error) {
      if (!errnoOf(error)) throw error;
      return { real: file, kind: 'unknown' };
    }
  }

  /** Resolves a path one component at a time from the root, and stops at the first one that does not exist. */
  function follow(file: string, hops = 0): Seen {
    const { root } = path.parse(file);
    const names = file
      .slice(root.length)
      .split(path.sep === '/' ? '/' : /[\\/]/)
      .filter(Boolean);
    let [written, seen]: [string, Seen] = [root, { real: root, kind: 'folder' }];
    for (const [index, name] of names.entries()) {
      if (seen.kind !== 'folder') {
        return {
          real: path.join(seen.real, names.slice(index).join('/')),
          kind: seen.kind === 'unknown' ? 'unknown' : 'missing',
        };
      }
      written = path.join(written, name);
      const known = steps.get(written);
      seen = known ?? step(written, path.join(seen.real, name), hops);
      steps.set(written, seen);
      const checkout = !known && seen.kind === 'folder' && checkoutAt(written);
      if (checkout) addProject(checkout);
    }
    return seen;
  }

  return ({ paths = [], projects = [], branches = [], contents = [] }) => {
    const deadline = performance.now() + TIMEOUT_MS;
    function checkDeadline(): void {
      if (performance.now() < deadline) return;
      throw new CodedError(
        'timed_out',
        `Looking up the call's files took over ${TIMEOUT_MS / 1000} seconds. Name fewer.`,
      );
    }
    for (const file of [...projects, ...paths]) {
      checkDeadline();
      // Looking at a share on another machine would connect to it.
      const isHere = path.isAbsolute(file) && !/^[\\/]{2}/.test(file) && !file.includes('\0');
      const { real, kind }: Seen = isHere ? follow(path.resolve(file)) : { real: file, kind: 'unknown' };
      disk.found[file] = disk.found[real] = kind;
    }
    for (const folder of projects) addProject(projectOf(folder));
    for (const branch of branches) {
      checkDeadline();
      disk.branches[branch] = hasOwnCommits(branch);
    }
    for (const file of contents) disk.contents = { ...disk.contents, [file]: smallText(file) };
    return disk;
  };
}

/** Calls `judge` repeatedly, each time looking up the paths that it asked for, until it asks for no more. */
export async function judgeOnDisk<Judged extends { unseen?: Lookup | undefined }>(
  first: Partial<Lookup>,
  judge: (disk: Disk) => Promise<Judged>,
  look = lookAtDisk(),
): Promise<Judged> {
  let wanted = first;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const judged = await judge(look(wanted));
    if (!judged.unseen) return judged;
    wanted = judged.unseen;
  }
  throw new CodedError('not_checked', 'A path climbs out of too many links to be followed. Write it without "..".');
}
