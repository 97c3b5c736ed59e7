// This user's system install, and the organisation's policy that it is under.
import type { OrganisationPolicy } from '../../guard/permissions/organisation.ts';
import { readOrganisationText } from '../../shared/host/organisation.ts';
import { ORGANISATION_POLICY, serviceFor } from '../../shared/host/system.ts';
import { counted } from '../../shared/text.ts';
import { checkInstall } from '../system/check.ts';
import { attempt, type Check, fine, warning } from './check.ts';

const SUBJECT = "Organisation's policy";

export async function organisationPolicy(): Promise<OrganisationPolicy | undefined> {
  const text = readOrganisationText({ file: ORGANISATION_POLICY, owner: 0 });
  if (text === undefined) return undefined;
  return (await import('../../guard/permissions/organisation.ts')).parseOrganisationPolicy(text, ORGANISATION_POLICY);
}

async function checkOrganisation(): Promise<Check[]> {
  const policy = await organisationPolicy();
  if (!policy) return [fine(SUBJECT, 'There is none.')];
  const rules = counted(policy.permissions.length, 'rule');
  const mode = policy.mode ? ` It sets ${policy.mode} mode.` : '';
  const held = `${ORGANISATION_POLICY} has ${rules}, and only root can change it.${mode}`;
  if (policy.mode !== 'audit') return [fine(SUBJECT, held)];
  const fix = 'When the trial is over, an administrator can set "mode" to "block" there.';
  return [warning(SUBJECT, `${held} The guard blocks only what those rules stop.`, fix)];
}

/** There are no checks for a user who has no system install. */
export function checkSystem(): Promise<Check[]> {
  return attempt('System install', async () => {
    const service = serviceFor(process.getuid?.());
    return service ? [...(await checkInstall(service)), ...(await attempt(SUBJECT, checkOrganisation))] : [];
  });
}
