/** This file is at the top of a project. It is not inside a folder, so a symlinked folder cannot substitute another. */
export const TEAM_POLICY_FILE = '.sovereign-policy.json';

export const MAX_TEAM_POLICY_BYTES = 64 * 1024;
