// Says which keystores are under an organisation's policy. No setting can change the path, so tests replace this
// module.
import path from 'node:path';
import { ORGANISATION_POLICY, serviceAt } from './system.ts';

export interface OrganisationFile {
  file: string;
  /** The id of the user who may own the file and its folders. */
  owner: number;
}

/** Only a system install's keystore has one. The file itself need not exist. */
export const organisationFileFor = (keystore: string): OrganisationFile | undefined =>
  serviceAt(path.dirname(keystore)) && { file: ORGANISATION_POLICY, owner: 0 };
