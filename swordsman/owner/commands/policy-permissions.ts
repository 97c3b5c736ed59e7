// The commands that add and remove permissions, and that trust a team's file.

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type Permission, SUBJECTS } from '../../../guard/permissions/schema.ts';
import { respelt } from '../../../guard/permissions/spelling.ts';
import type { Decision } from '../../../shared/call.ts';
import { CodedError } from '../../../shared/errors.ts';
import { readInput } from '../../../shared/host/input.ts';
import { worktreesOf } from '../../../shared/host/project.ts';
import { asCaller } from '../../../shared/host/sudo.ts';
import { readTeamPolicy } from '../../../shared/host/team-policy.ts';
import { TEAM_POLICY_FILE } from '../../../shared/team-policy.ts';
import { bytesToText, quoted } from '../../../shared/text.ts';
import type { PassphraseFlag } from '../open.ts';
import {
  describeTeamFile,
  editTeamPermissions,
  type PermissionEdit,
  type TeamFile,
  type Worktrees,
} from '../permissions.ts';
import type { Edited } from '../policy.ts';
import { projectAt } from '../project.ts';
import { changePolicy } from './policy-edit.ts';

export interface WhereFlags extends PassphraseFlag {
  team?: boolean;
  project?: string | true;
}

/**
 * Refuses an `allow` path whose leading `/` seems to mean the top of the project, as in .gitignore. A denial is matched
 * with both meanings, but doing that for an allowance would allow more than its author meant.
 */
function refuseGitignoreSlash({ action, path: written = '' }: Permission, { project }: WhereFlags): void {
  const [, first] = written.startsWith('/') ? written.split('/') : [];
  if (
    action !== 'allow' ||
    !first ||
    fs.existsSync(`/${first}`) ||
    !fs.existsSync(path.join(projectAt(project).root, first))
  )
    return;
  throw new CodedError(
    'bad_policy',
    `A path that starts with / starts at the top of the disk. For this project's, write ${quoted(`.${written}`)}.`,
  );
}

export function permissionFrom(
  action: Decision,
  flags: WhereFlags & Omit<Permission, 'project' | 'action'>,
): Permission {
  const [subject, another] = SUBJECTS.filter((name) => flags[name] !== undefined);
  if (!subject || another)
    throw new CodedError('bad_usage', `Give one of ${SUBJECTS.map((name) => `--${name}`).join(', ')}.`);
  const project = flags.project !== undefined && !flags.team ? projectAt(flags.project).repository : undefined;
  const permission = respelt({ action, [subject]: flags[subject]?.trim(), project, reason: flags.reason });
  asCaller(() => refuseGitignoreSlash(permission, flags));
  return permission;
}

/** Returns the file's path. */
export const changeTeamPermissions = (edit: PermissionEdit, { project }: WhereFlags): string =>
  asCaller(() => editTeamPermissions(projectAt(project).root, edit));

/** Reads the team file that the owner is about to trust. If `hash` is given, the file must have that hash. */
export async function fileToTrust(
  folder: string | undefined,
  { from, hash }: { from?: string; hash?: string },
): Promise<TeamFile> {
  const { root, repository } = projectAt(folder);
  const text =
    from === undefined
      ? asCaller(() => readTeamPolicy(root) ?? readTeamPolicy(repository))
      : bytesToText(await readInput(from));
  if (text === undefined) throw new CodedError('bad_path', `${root} has no ${TEAM_POLICY_FILE}. Name another project.`);
  const team = asCaller(() => describeTeamFile(text, repository, os.homedir()));
  if (hash === undefined || hash === team.hash) return team;
  throw new CodedError('file_changed', 'The file does not have that hash. Run this without --hash, and read it again.');
}

const withWorktrees = (project: string): Worktrees => ({ project, folders: asCaller(() => worktreesOf(project)) });

export const trustFile = ({ project, hash }: TeamFile, flags: PassphraseFlag): Promise<Edited> =>
  changePolicy({ trust: withWorktrees(project), hash }, flags);

export const distrustFile = (folder: string | undefined, flags: PassphraseFlag): Promise<Edited> =>
  changePolicy({ distrust: withWorktrees(projectAt(folder, { mayBeGone: true }).repository) }, flags);
