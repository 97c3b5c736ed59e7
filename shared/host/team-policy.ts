// Reads a project's policy file on behalf of the Swordsman, which may run as a user who cannot read it.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../errors.ts';
import { MAX_TEAM_POLICY_BYTES, TEAM_POLICY_FILE } from '../team-policy.ts';
import { bytesToText } from '../text.ts';
import { readChecked } from './files.ts';

/**
 * Returns undefined only if there is no such file. An unreadable file throws, because it might have denied the call.
 */
export function readTeamPolicy(project: string | undefined): string | undefined {
  if (!project) return undefined;
  const file = path.join(project, TEAM_POLICY_FILE);
  const bad = (fault: string, next: string): CodedError =>
    new CodedError('bad_team_policy', `${file} ${fault}, so no call in this project is allowed. ${next}`);

  function check(stats: fs.Stats): void {
    if (stats.isSymbolicLink()) throw bad('is a link', 'A person must put the file itself in its place.');
    if (!stats.isFile()) throw bad('is not a regular file', 'A person must remove it.');
    if (stats.size > MAX_TEAM_POLICY_BYTES)
      throw bad(`is over ${MAX_TEAM_POLICY_BYTES / 1024} KiB`, 'A person must shorten it.');
  }

  try {
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    check(stats);
    return bytesToText(readChecked(file, check));
  } catch (error) {
    const cause = errnoOf(error);
    throw cause ? bad(`cannot be read (${cause})`, 'A person must check its permissions.') : error;
  }
}
