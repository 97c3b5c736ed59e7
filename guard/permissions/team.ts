// The policy that a team keeps in its repository. Anyone who can commit can change it, so it is treated as untrusted.

import * as z from 'zod';
import { digest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { isObject } from '../../shared/json.ts';
import { memberName, parsePolicyJson } from '../../shared/policy-json.ts';
import { MAX_TEAM_POLICY_BYTES, TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { textToBytes } from '../../shared/text.ts';
import { isWithin, normalisePath } from '../paths.ts';
import type { Permission } from './schema.ts';
import { projectFolder, teamPermissions } from './schema.ts';

export const TEAM_POLICY_KIND = 'sovereign-suite.team-policy/1';

const sharedPaths = z.array(z.string().min(1).max(4096)).max(100).optional();

// The team's schema is strict, because a misspelt member would otherwise leave a denial silently unenforced.
const variableNames = z.array(z.string().regex(/^[A-Za-z_]\w*$/, "Give a variable's name.")).optional();

const teamSchema = z.strictObject({
  kind: z.literal(TEAM_POLICY_KIND).default(TEAM_POLICY_KIND),
  note: z.string().optional(),
  permissions: teamPermissions.default([]),
  /** What `sovereign run` shares beyond the project. It counts only once the owner trusts the file. */
  run: z
    .strictObject({ read: sharedPaths, write: sharedPaths, ssh_agent: z.boolean().optional(), env: variableNames })
    .optional(),
});

export type TeamPolicy = z.output<typeof teamSchema>;

/** The project files that the owner allows to loosen the policy. Trust ends when a file's hash changes. */
export const trustedFiles = z.array(
  z.strictObject({ project: projectFolder, hash: z.string().regex(/^sha256:[0-9a-f]{64}$/, 'Give a sha256: hash.') }),
);

export type TrustedFile = z.output<typeof trustedFiles>[number];

const ITEMS: Record<string, string> = { permissions: 'permission', witnesses: 'witness' };

/**
 * Describes a fault in our own words. The file may be hostile, so only a member's name is quoted, and only if it is one
 * plain word.
 */
function explain(issue: z.core.$ZodIssue, file: string): string {
  const [member, index, ...fields] = issue.path.map((step) => (typeof step === 'number' ? step + 1 : String(step)));
  const item = typeof index === 'number' && ITEMS[String(member)];
  const place = [file, ...(item ? [`${item} ${index}`] : [member, index]), ...fields].filter(Boolean).join(', ');
  const cause =
    issue.code === 'unrecognized_keys'
      ? `${memberName(issue.keys[0])} is not known.`
      : issue.message.replace(/^".*"/, 'That');
  return `In ${place}: ${cause.replace(/\.?$/, '.')}`;
}

/** Reads a team's file or an organisation's. The first fault is thrown with this code. */
export function parseSharedPolicy<Policy>(schema: z.ZodType<Policy>, text: string, file: string, code: string): Policy {
  if (textToBytes(text).length > MAX_TEAM_POLICY_BYTES)
    throw new CodedError(code, `${file} is over ${MAX_TEAM_POLICY_BYTES / 1024} KiB.`);
  let value: unknown;
  try {
    value = parsePolicyJson(text, file);
  } catch (error) {
    throw new CodedError(code, (error as CodedError).message);
  }
  const { data, error } = schema.safeParse(value);
  if (error) throw new CodedError(code, explain(error.issues[0] as z.core.$ZodIssue, file));
  return data;
}

export const parseTeamPolicy = (text: string): TeamPolicy =>
  parseSharedPolicy(teamSchema, text, TEAM_POLICY_FILE, 'bad_team_policy');

/** `folders` are the project's worktrees. Trust that was given in one of them holds in all. */
export function isTrusted(text: string, folders: string[], home: string, trusted: TrustedFile[] = []): boolean {
  const isOwn = (project: string): boolean => folders.some((top) => isWithin(top, project) && isWithin(project, top));
  return trusted.some((file) => isOwn(normalisePath(file.project, { home })) && file.hash === digest(text));
}

/** Caches the last parsed file, because every call supplies its project's file and the text seldom changes. */
let last: { text: string; team: TeamPolicy } | undefined;

/**
 * The permissions of a project's file that apply, each with its number. An `allow` applies only if the owner trusts the
 * file.
 */
export function teamPolicyInForce(
  text: string,
  folders: string[],
  home: string,
  trusted?: TrustedFile[],
): [number, Permission][] {
  if (last?.text !== text) last = { text, team: parseTeamPolicy(text) };
  const numbered = last.team.permissions.map((permission, index): [number, Permission] => [index + 1, permission]);
  if (isTrusted(text, folders, home, trusted)) return numbered;
  // Drop the reasons, which would put a stranger's words into a signed record and into the question for the owner.
  return numbered.flatMap(([number, { reason: _, ...rest }]) => (rest.action === 'allow' ? [] : [[number, rest]]));
}

/** Whether a file is meant as a team's policy, and not as an owner's. */
export const isTeamPolicy = (value: unknown): boolean =>
  isObject(value) && (value.kind === TEAM_POLICY_KIND || 'permissions' in value);
