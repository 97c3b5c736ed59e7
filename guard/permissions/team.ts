// The policy that a team keeps in its repository. Whoever can commit writes it, so it is read as hostile text.
import * as z from 'zod';
import { digest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { isObject, parseJson, repeatsMember } from '../../shared/json.ts';
import { MAX_TEAM_POLICY_BYTES, TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { textToBytes } from '../../shared/text.ts';
import { isWithin, normalisePath } from '../paths.ts';
import { projectFolder, teamPermissions } from './schema.ts';

export const TEAM_POLICY_KIND = 'sovereign-suite.team-policy/1';

const sharedPaths = z.array(z.string().min(1).max(4096)).max(100).optional();

// Strict, since a misspelt member would be a denial that is not in force.
const teamSchema = z.strictObject({
  kind: z.literal(TEAM_POLICY_KIND).default(TEAM_POLICY_KIND),
  note: z.string().optional(),
  permissions: teamPermissions.default([]),
  /** What `sovereign run` shares beyond the project. It counts only once the owner trusts the file. */
  run: z.strictObject({ read: sharedPaths, write: sharedPaths, ssh_agent: z.boolean().optional() }).optional(),
});

export type TeamPolicy = z.output<typeof teamSchema>;

/** The owner's word that one project's file may loosen the policy, while its text has this hash. */
export const trustedFiles = z.array(
  z.strictObject({ project: projectFolder, hash: z.string().regex(/^sha256:[0-9a-f]{64}$/, 'Give a sha256: hash.') }),
);

export type TrustedFile = z.output<typeof trustedFiles>[number];

/** Names the place and the cause in our own words, and repeats none of the file's. */
function explain({ code, path, message }: z.core.$ZodIssue): string {
  const [member, index, field] = path;
  const place = typeof index === 'number' ? `permission ${index + 1}${field ? `, ${String(field)}` : ''}` : member;
  const cause = code === 'unrecognized_keys' ? 'A member is not known.' : message.replace(/^".*"/, 'That');
  return `In ${TEAM_POLICY_FILE}${place ? `, ${String(place)}` : ''}: ${cause.replace(/\.?$/, '.')}`;
}

export function parseTeamPolicy(text: string): TeamPolicy {
  const bad = (why: string): CodedError => new CodedError('bad_team_policy', why);
  if (textToBytes(text).length > MAX_TEAM_POLICY_BYTES)
    throw bad(`${TEAM_POLICY_FILE} is over ${MAX_TEAM_POLICY_BYTES / 1024} KiB.`);
  let value: unknown;
  try {
    value = parseJson(text, TEAM_POLICY_FILE);
  } catch (error) {
    throw bad((error as CodedError).message);
  }
  if (repeatsMember(text, value)) throw bad(`${TEAM_POLICY_FILE} gives a member twice.`);
  const { data, error } = teamSchema.safeParse(value);
  if (error) throw bad(error.issues.slice(0, 1).map(explain).join());
  return data;
}

export function isTrusted(text: string, project: string, home: string, trusted: TrustedFile[] = []): boolean {
  const isSame = (folder: string): boolean => isWithin(folder, project) && isWithin(project, folder);
  return trusted.some((file) => isSame(normalisePath(file.project, { home })) && file.hash === digest(text));
}

/** The part of a file that holds before the owner trusts it. A member that is not named here waits for that trust. */
export function tighteningPart({ kind, permissions }: TeamPolicy): TeamPolicy {
  // A reason would be a stranger's words in a signed record, and in the question that the owner is asked.
  return { kind, permissions: permissions.flatMap(({ reason: _, ...rest }) => (rest.action === 'allow' ? [] : rest)) };
}

/** Each call brings its project's file, which seldom changes. */
let last: { text: string; team: TeamPolicy } | undefined;

/** All that a project's file adds to the owner's policy. */
export function teamPolicyInForce(text: string, project: string, home: string, trusted?: TrustedFile[]): TeamPolicy {
  if (last?.text !== text) last = { text, team: parseTeamPolicy(text) };
  return isTrusted(text, project, home, trusted) ? last.team : tighteningPart(last.team);
}

/** Whether a file is meant as a team's policy, and not as an owner's. */
export const isTeamPolicy = (value: unknown): boolean =>
  isObject(value) && (value.kind === TEAM_POLICY_KIND || 'permissions' in value);
