// The policy that an organisation sets for everyone on a machine. It is a team's file with further members.
// docs/reference/organisation.md explains each of them.
import * as z from 'zod';
import { CodedError } from '../../shared/errors.ts';
import { addressFault, isCosigningKey } from '../../shared/formats/ledger/witness-place.ts';
import { isObject } from '../../shared/json.ts';
import { organisationRules } from './schema.ts';
import { neverMatching } from './spelling.ts';
import { parseSharedPolicy, TEAM_POLICY_KIND } from './team.ts';

const BAD = 'bad_organisation_policy';
const WHOLE_DAYS = 'Give a whole number of days, from 1 to 36500.';

const days = z.int(WHOLE_DAYS).min(1, WHOLE_DAYS).max(36_500, WHOLE_DAYS).optional();

const witness = z
  .strictObject({
    name: z.string().regex(/^[a-z0-9][a-z0-9._-]{0,49}$/, 'Use up to 50 lowercase letters, digits, dots or dashes.'),
    url: z.string().max(2000).optional(),
    key: z.string().trim().optional(),
    folder: z.string().max(4096).startsWith('/', 'Give the folder as an absolute path.').optional(),
  })
  .transform(({ name, url, key, folder }, context) => {
    const refuse = (message: string): never => {
      context.addIssue({ code: 'custom', message });
      return z.NEVER;
    };
    if (folder !== undefined && url === undefined && key === undefined) return { name, folder };
    if (folder !== undefined || url === undefined) return refuse('Give either "url" and "key", or "folder".');
    const fault = addressFault(url);
    if (fault) return refuse(fault);
    if (key === undefined || !isCosigningKey(key))
      return refuse('Give "key" the whole cosigning key, as its operator publishes it: NAME+ID+KEY.');
    return { name, url, key };
  });

/** The members that a team's file cannot have. */
const ownMembers = {
  /** If set, this replaces each person's `guard.mode`. */
  mode: z.enum(['block', 'audit']).optional(),
  keep_details: z
    .strictObject({ least_days: days, most_days: days })
    .refine(({ least_days = 0, most_days = Infinity }) => least_days <= most_days, 'least_days is over most_days.')
    .optional(),
  witnesses: z
    .array(witness)
    .max(16)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'Give each witness its own name.')
    .optional(),
  mcp_servers: organisationRules.shape.mcp_servers,
};

const organisationSchema = z.strictObject({
  kind: z.literal(TEAM_POLICY_KIND).default(TEAM_POLICY_KIND),
  note: z.string().optional(),
  permissions: organisationRules.shape.permissions,
  run: z.never("An organisation's policy cannot widen the sandbox. Put this in a project's file.").optional(),
  ...ownMembers,
});

export type OrganisationPolicy = z.output<typeof organisationSchema>;

/** Throws `bad_organisation_policy`, with the place and the cause of the first fault. `file` is what the message calls it. */
export function parseOrganisationPolicy(text: string, file = "the organisation's policy"): OrganisationPolicy {
  const policy = parseSharedPolicy(organisationSchema, text, file, BAD);
  const [fault] = neverMatching(policy.permissions);
  if (fault) throw new CodedError(BAD, `In ${file}: ${fault}`);
  return policy;
}

/** Whether a file has a member that only an organisation's policy can have. */
export const isOrganisationPolicy = (value: unknown): boolean =>
  isObject(value) && Object.keys(ownMembers).some((member) => member in value);
