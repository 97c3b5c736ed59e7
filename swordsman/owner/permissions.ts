// The owner's permissions, and their trust in a team's file, as edits of a policy.
import fs from 'node:fs';
import path from 'node:path';
import { type Permission, subjectOf } from '../../guard/permissions/schema.ts';
import { refuseNeverMatching } from '../../guard/permissions/spelling.ts';
import { isTrusted, parseTeamPolicy, type TeamPolicy, type TrustedFile } from '../../guard/permissions/team.ts';
import { digest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { writeAll, writeAtomically } from '../../shared/host/disk.ts';
import { worktreesOf } from '../../shared/host/project.ts';
import { readTeamPolicy } from '../../shared/host/team-policy.ts';
import { listIn, objectIn, sameJson } from '../../shared/json.ts';
import { TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { asFile, type Edited, editPolicy, type PolicyGate, withMember } from './policy.ts';

/** A list that ends up empty is taken out, so that the policy has its earlier hash again. */
const editList = <Item>(gate: PolicyGate, name: string, change: (items: Item[]) => Item[]): Promise<Edited> =>
  editPolicy(gate, (written) => {
    const items = change(listIn(objectIn(written.guard)[name]) as Item[]);
    return withMember(written, `guard.${name}`, items.length > 0 ? items : undefined);
  });

/** Adds a permission. It replaces any existing one with the same subject, pattern and project. */
function withPermission(permissions: Permission[], added: Permission): Permission[] {
  const about = (permission: Permission): unknown => {
    const subject = subjectOf(permission);
    return [subject, permission[subject], permission.project];
  };
  const at = permissions.findIndex((other) => sameJson(about(other), about(added)));
  return at < 0 ? [...permissions, added] : permissions.with(at, added);
}

function withoutPermission(permissions: Permission[], number: number): Permission[] {
  if (number <= permissions.length) return permissions.toSpliced(number - 1, 1);
  throw new CodedError('bad_input', `There is no permission ${number}. "sovereign policy" lists them by number.`);
}

export type PermissionEdit = { add: Permission } | { remove: number };

const edited = (permissions: Permission[], edit: PermissionEdit): Permission[] =>
  'add' in edit ? withPermission(permissions, edit.add) : withoutPermission(permissions, edit.remove);

export const editPermissions = (gate: PolicyGate, edit: PermissionEdit): Promise<Edited> =>
  editList<Permission>(gate, 'permissions', (permissions) => edited(permissions, edit));

/** Changes the file that the team commits, and returns its path. That needs no keystore. */
export function editTeamPermissions(project: string, edit: PermissionEdit): string {
  const team = parseTeamPolicy(readTeamPolicy(project) ?? '{}');
  const text = asFile({ ...team, permissions: edited(team.permissions, edit) });
  refuseNeverMatching(parseTeamPolicy(text).permissions, team.permissions);
  const file = path.join(project, TEAM_POLICY_FILE);
  writeAtomically(file, (fd) => {
    fs.fchmodSync(fd, 0o644);
    writeAll(fd, Buffer.from(text));
  });
  return file;
}

export interface TeamFile {
  project: string;
  hash: string;
  /** `changed` means that the owner trusted an earlier version of the file, and has not trusted this one. */
  trust: 'trusted' | 'changed' | 'untrusted';
  policy: TeamPolicy;
}

export function describeTeamFile(text: string, project: string, home: string, trusted: TrustedFile[] = []): TeamFile {
  const folders = worktreesOf(project);
  const earlier = trusted.some((file) => folders.includes(file.project)) ? 'changed' : 'untrusted';
  const trust = isTrusted(text, folders, home, trusted) ? 'trusted' : earlier;
  return { project, hash: digest(text), trust, policy: parseTeamPolicy(text) };
}

/** A project with the folders of its worktrees, which only the person's own command can look up. */
export interface Worktrees {
  project: string;
  folders: string[];
}

const outside = (files: TrustedFile[], { folders }: Worktrees): TrustedFile[] =>
  files.filter((file) => !folders.includes(file.project));

/** Only one version is trusted for each project, so checking out an older commit cannot restore older permissions. */
export const trustTeamFile = (gate: PolicyGate, where: Worktrees, hash: string): Promise<Edited> =>
  editList<TrustedFile>(gate, 'trusted_files', (files) => [...outside(files, where), { project: where.project, hash }]);

export const distrustTeamFile = (gate: PolicyGate, where: Worktrees): Promise<Edited> =>
  editList<TrustedFile>(gate, 'trusted_files', (files) => {
    const others = outside(files, where);
    if (others.length < files.length) return others;
    throw new CodedError(
      'bad_input',
      `No file of ${where.project} is trusted. "sovereign policy" lists those that are.`,
    );
  });
