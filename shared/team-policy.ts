/** At the top of a project. It is one file, and not one in a folder, so that no linked folder can stand in for it. */
export const TEAM_POLICY_FILE = '.sovereign-policy.json';

export const MAX_TEAM_POLICY_BYTES = 64 * 1024;
