// Reads the organisation's policy. It is binding only if ordinary users cannot change it, so every read checks that.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../errors.ts';
import { MAX_TEAM_POLICY_BYTES } from '../team-policy.ts';
import { bytesToText } from '../text.ts';
import { ifPresent, readChecked } from './files.ts';
import type { OrganisationFile } from './organisation-file.ts';

const GROUP_OR_OTHERS_WRITE = 0o022;
/** In such a folder, as in /tmp, people cannot rename or remove what is not their own. */
const STICKY = 0o1000;

const withParents = (file: string): string[] =>
  file === path.dirname(file) ? [file] : [file, ...withParents(path.dirname(file))];

/**
 * Returns undefined only if the file does not exist and no ordinary user could have removed it. Any other problem
 * throws.
 */
export function readOrganisationText({ file, owner }: OrganisationFile): string | undefined {
  const refuse = (fault: string, next: string): CodedError =>
    new CodedError('bad_organisation_policy', `The organisation's policy ${file} ${fault}. An administrator ${next}.`);

  function checkOwner(name: string, stats: fs.Stats): void {
    const what = name === file ? 'it' : name;
    if (stats.uid !== 0 && stats.uid !== owner)
      throw refuse(`cannot be trusted, because root does not own ${what}`, `must run "chown root ${name}"`);
    const isShielded = stats.isSymbolicLink() || (stats.isDirectory() && (stats.mode & STICKY) !== 0);
    if (!isShielded && stats.mode & GROUP_OR_OTHERS_WRITE)
      throw refuse(`cannot be trusted, because others can write to ${what}`, `must run "chmod go-w ${name}"`);
  }

  function checkFile(stats: fs.Stats): void {
    if (!stats.isFile()) throw refuse('is not a regular file', 'must put the file itself there');
    checkOwner(file, stats);
    if (stats.size > MAX_TEAM_POLICY_BYTES)
      throw refuse(`is over ${MAX_TEAM_POLICY_BYTES / 1024} KiB`, 'must shorten it');
  }

  try {
    // On macOS /etc is a link, so the folders that it leads to are checked as well.
    const folder = path.dirname(file);
    for (const name of new Set([folder, fs.realpathSync(folder)].flatMap(withParents)))
      checkOwner(name, fs.lstatSync(name));
    return ifPresent(() => {
      checkFile(fs.lstatSync(file));
      return bytesToText(readChecked(file, checkFile));
    });
  } catch (error) {
    const cause = errnoOf(error);
    throw cause ? refuse(`cannot be read (${cause})`, 'must let everyone read it') : error;
  }
}
