// Limits the length of a call's folder. An agent can choose it, and the hook's deadline cannot fire while the hook
// checks each of the folder's parents.
import { CodedError } from '../../shared/errors.ts';

/** The longest folder that the Swordsman accepts. */
const LONGEST_FOLDER = 4096;

/** Returns the folder, unless looking it up could outlast the hook's deadline. */
export function boundedFolder(folder: string): string {
  if (folder.length <= LONGEST_FOLDER) return folder;
  throw new CodedError('too_large', `The working folder's path is over ${LONGEST_FOLDER} characters. Use another.`);
}
