// Finds the project that a sandbox may write to, and the files in it that could later run code outside the sandbox.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { projectConfigsOf } from '../../shared/clients/client.ts';
import { CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { projectOf } from '../../shared/host/project.ts';
import { TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { contains, foldersUpTo, realPath, SYSTEM_PROGRAMS } from './view.ts';

/** A path that no program in the sandbox may change or create. */
export interface Guarded {
  path: string;
  isFolder: boolean;
}

/** The repository that holds `folder`, unless that is the whole home, as it is for some people's dotfiles. */
export function projectFor(folder: string, home: string): string {
  const isTooWide = (candidate: string): boolean =>
    [home, '/tmp', '/usr', '/etc'].some((wide) => contains(candidate, realPath(wide) ?? wide));
  const project = [projectOf(folder).root, folder].find((candidate) => !isTooWide(candidate));
  if (project && !path.relative(home, project).match(/^(\.config|\.local(\/(bin|share))?|Library(\/[^/]+)?)$/))
    return project;
  throw new CodedError(
    'bad_project',
    `${folder} cannot be the project: it is your home folder, or holds your settings or the system's. Change to a project's own folder.`,
  );
}

/**
 * Guards each client's whole folder, since it loads code from all over it. `.github` has other uses, so only parts are
 * guarded.
 */
function clientSettingsIn(project: string): Guarded[] {
  const declared = CLIENTS.flatMap((client) => {
    const { servers, hooks = [] } = client.protectedPaths;
    return [...projectConfigsOf(client), ...servers, ...hooks];
  });
  const names = [...declared, '.github/hooks/any.json'].filter((name) => name.startsWith('.') || !name.includes('/'));
  return names.map((name) => {
    const own = name
      .split('/')
      .slice(0, name.startsWith('.github/') ? 2 : 1)
      .join('/');
    return { path: path.join(project, own), isFolder: own !== name };
  });
}

const lineIn = (file: string): string | undefined =>
  fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, 'utf8').trim() : undefined;

/**
 * Finds the project's git folder. One outside the project, as for a worktree or submodule, must point back to the
 * project.
 */
export function gitFolderOf(project: string): string | undefined {
  const dotGit = path.join(project, '.git');
  if (fs.lstatSync(dotGit, { throwIfNoEntry: false })?.isDirectory()) return dotGit;
  const named = lineIn(dotGit)?.match(/^gitdir: (.+)$/)?.[1];
  const own = named && realPath(path.resolve(project, named));
  if (!own || contains(project, own)) return undefined;
  const worktree = lineIn(path.join(own, 'config'))?.match(/^\s*worktree = (.+)$/m)?.[1];
  if (worktree && own.includes('/modules/') && path.resolve(own, worktree) === project) return own;
  if (path.basename(path.dirname(own)) !== 'worktrees') return undefined;
  return path.resolve(own, lineIn(path.join(own, 'gitdir')) ?? '') === dotGit ? path.resolve(own, '../..') : undefined;
}

const foldersIn = (folder: string): string[] =>
  fs.existsSync(folder)
    ? fs
        .readdirSync(folder, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => path.join(folder, name))
    : [];

/** The files that decide which commands git runs, for a repository and for its submodules and worktrees. */
function gitSettingsIn(folder: string): Guarded[] {
  const files = ['config', 'config.worktree', 'commondir'].map((name) => ({
    path: path.join(folder, name),
    isFolder: false,
  }));
  const inner = ['modules', 'worktrees'].flatMap((name) => foldersIn(path.join(folder, name)));
  return [
    { path: path.join(folder, 'hooks'), isFolder: true },
    ...files,
    ...inner.flatMap(repositoriesIn).flatMap(gitSettingsIn),
  ];
}

/**
 * Recurses, as a submodule's name may have slashes. It looks for guarded files and not `HEAD`, which a sandbox can
 * delete.
 */
function repositoriesIn(folder: string): string[] {
  const isOne = ['config', 'commondir'].some((name) => lineIn(path.join(folder, name)) !== undefined);
  return isOne ? [folder] : foldersIn(folder).flatMap(repositoriesIn);
}

/** The hook folders and included config files that git's settings name. `git config` lists them without running any. */
function namedByGit(project: string, gitFolder: string): Guarded[] {
  const args = ['config', '--null', '--type=path', '--get-regexp', '^(core\\.hookspath|include(if\\..*)?\\.path)$'];
  const { stdout } = spawnSync('git', args, {
    cwd: project,
    env: { ...process.env, PATH: SYSTEM_PROGRAMS.join(':') },
    encoding: 'utf8',
  });
  return (stdout ?? '')
    .split('\0')
    .filter(Boolean)
    .map((setting) => {
      const [name, value = ''] = setting.split('\n');
      const isFolder = name === 'core.hookspath';
      // Husky's generated hooks run the scripts in the folder above them.
      return { path: path.resolve(isFolder ? project : gitFolder, value).replace(/(?<=\/\.husky)\/_$/, ''), isFolder };
    });
}

/** Clients read settings from `folder`, where they start, and from each folder above it. */
export function guardedIn(project: string, folder: string): Guarded[] {
  const dotGit = path.join(project, '.git');
  // `.git` may be a symlink to a repository inside the project.
  const gitFolder = gitFolderOf(project) ?? (fs.existsSync(`${dotGit}/`) ? dotGit : undefined);
  const git = gitFolder ? [...gitSettingsIn(gitFolder), ...namedByGit(project, realPath(gitFolder) ?? gitFolder)] : [];
  const pointer = lineIn(dotGit) === undefined ? [] : [{ path: dotGit, isFolder: false }];
  return [
    ...foldersUpTo(project, folder).flatMap(clientSettingsIn),
    { path: path.join(project, TEAM_POLICY_FILE), isFolder: false },
    ...git,
    ...pointer,
  ];
}

/** Returns a test of whether a sandbox in this project guards a file, in whichever of its folders it was started. */
export function guardedTest(project: string): (file: string) => boolean {
  const atTop = guardedIn(project, project).flatMap((one) => [one.path, realPath(one.path) ?? one.path]);
  return (file) => {
    const nearer = foldersUpTo(project, path.dirname(file)).flatMap(clientSettingsIn);
    // Some disks ignore letter case.
    return [...atTop, ...nearer.map((one) => one.path)].some((one) => contains(one.toLowerCase(), file.toLowerCase()));
  };
}
