// An agent may choose its call's folder, and no timer can fire while each of that folder's parents is looked at.
import { CodedError } from '../../shared/errors.ts';

/** As much as the Swordsman accepts. */
const LONGEST_FOLDER = 4096;

/** Returns the folder, unless looking it up could outlast the hook's deadline. */
export function boundedFolder(folder: string): string {
  if (folder.length <= LONGEST_FOLDER) return folder;
  throw new CodedError('too_large', `The working folder's path is over ${LONGEST_FOLDER} characters. Use another.`);
}
