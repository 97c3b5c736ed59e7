// The project that a policy command is about.

import fs from 'node:fs';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { absolutePath } from '../../shared/host/home.ts';
import { projectOf } from '../../shared/host/project.ts';
import { asCaller } from '../../shared/host/sudo.ts';

/** `root` is the worktree that holds the team's file. Permissions and trust are stored under `repository`. */
export interface NamedProject {
  root: string;
  repository: string;
}

/** Resolves a project as the hook would. If this user may not look into the folder, its path is used as given. */
export function projectAt(folder: string | true = true, { mayBeGone = false } = {}): NamedProject {
  if (folder === '') throw new CodedError('bad_usage', "The project's name is empty. Name its folder.");
  const given = absolutePath(folder === true ? '.' : folder);
  try {
    const { root, repository = root } = asCaller(() => projectOf(fs.realpathSync(given)));
    return { root, repository };
  } catch (error) {
    if (errnoOf(error) === 'EACCES' || mayBeGone) return { root: given, repository: given };
    throw new CodedError('bad_path', `${given} is not a folder. Name the project's folder.`);
  }
}
