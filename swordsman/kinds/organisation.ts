// Lays an organisation's policy over a person's own. docs/reference/organisation.md says what each member does.
import { type OrganisationPolicy, parseOrganisationPolicy } from '../../guard/permissions/organisation.ts';
import { readOrganisationText } from '../../shared/host/organisation.ts';
import { organisationFileFor } from '../../shared/host/organisation-file.ts';
import { remembering } from '../keystore/keystore.ts';
import { type Overlay, type Policy, withOverrides } from '../keystore/policy.ts';

/** The organisation's policy that is part of this policy in force, if there is one. */
export const organisationIn = (policy: Policy): OrganisationPolicy | undefined =>
  policy.organisation as OrganisationPolicy | undefined;

export const daysAgo = (now: number, days: number): number => now - days * 86_400_000;

/** The policy in force for a person with these settings. */
export function underOrganisation(own: Policy, organisation: OrganisationPolicy | undefined): Policy {
  if (!organisation) return own;
  const { mode, keep_details, permissions, mcp_servers } = organisation;
  return withOverrides(own, organisation, {
    ...(mode && { 'guard.mode': mode }),
    ...(keep_details?.least_days && { recordCalls: true }),
    // These go inside `guard`, so that the hash in each verdict covers them.
    ...((permissions.length > 0 || mcp_servers) && {
      'guard.organisation': { permissions, ...(mcp_servers && { mcp_servers }) },
    }),
  });
}

export const organisationOverlay: Overlay = {
  reader({ folder }) {
    let place = organisationFileFor(folder);
    const parse = remembering((text: string) => parseOrganisationPolicy(text, place?.file));
    return () => {
      place ??= organisationFileFor(folder);
      const text = place && readOrganisationText(place);
      return text === undefined ? undefined : parse(text);
    };
  },
  apply: (own, organisation) => underOrganisation(own, organisation as OrganisationPolicy | undefined),
};
