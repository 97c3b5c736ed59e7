// The project that a policy command is about.
import fs from 'node:fs';
import { CodedError, errnoOf } from '../../../shared/errors.ts';
import { absolutePath } from '../../../shared/host/home.ts';
import { projectOf } from '../../../shared/host/project.ts';

/** Named as the hook will name it. The Swordsman's own user may not be able to see the folder, which is then taken as given. */
export function projectAt(folder: string | true = true, { mayBeGone = false } = {}): string {
  if (folder === '') throw new CodedError('bad_usage', "The project's name is empty. Name its folder.");
  const given = absolutePath(folder === true ? '.' : folder);
  try {
    return projectOf(fs.realpathSync(given));
  } catch (error) {
    if (errnoOf(error) === 'EACCES' || mayBeGone) return given;
    throw new CodedError('bad_path', `${given} is not a folder. Name the project's folder.`);
  }
}
