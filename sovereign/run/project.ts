// The project that a sandbox may write to, and the parts of it that would run outside later.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { projectConfigsOf } from '../../shared/clients/client.ts';
import { CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { projectOf } from '../../shared/host/project.ts';
import { TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { contains, foldersUpTo, realPath, SYSTEM_PROGRAMS } from './view.ts';

/** A path that nothing inside may change, or make if it is not there. */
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

/** A client reads hooks, commands and plugins from all over its own folder. `.github` is everyone's. */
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

/** The repository's own folder. That of a linked worktree or a submodule counts only if it names this project in turn. */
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

/** What chooses the commands that git runs, in a repository's folder and those of its submodules and worktrees. */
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

/** A submodule's name may have slashes. A sandbox can remove `HEAD`, so it is the guarded files that show a repository. */
function repositoriesIn(folder: string): string[] {
  const isOne = ['config', 'commondir'].some((name) => lineIn(path.join(folder, name)) !== undefined);
  return isOne ? [folder] : foldersIn(folder).flatMap(repositoriesIn);
}

/** Hooks and further settings that git is told to read from the working tree. Listing them runs none. */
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
  // A link may lead to a repository in the project.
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
