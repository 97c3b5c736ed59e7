// The commands that show and check a policy.

import os from 'node:os';
import * as z from 'zod';
import {
  isOrganisationPolicy,
  type OrganisationPolicy,
  parseOrganisationPolicy,
} from '../../../guard/permissions/organisation.ts';
import { neverMatching, refuseNeverMatching } from '../../../guard/permissions/spelling.ts';
import { isTeamPolicy, parseTeamPolicy } from '../../../guard/permissions/team.ts';
import type { GuardPolicy } from '../../../guard/policy.ts';
import { CodedError } from '../../../shared/errors.ts';
import { readInput } from '../../../shared/host/input.ts';
import { ORGANISATION_POLICY } from '../../../shared/host/system.ts';
import { readTeamPolicy } from '../../../shared/host/team-policy.ts';
import { type JsonObject, tryJson } from '../../../shared/json.ts';
import { TEAM_POLICY_FILE } from '../../../shared/team-policy.ts';
import { bytesToText } from '../../../shared/text.ts';
import { differences, ownPolicy, type Policy, parsePolicy } from '../../keystore/policy.ts';
import { evidencePolicy } from '../../kinds/evidence/rules.ts';
import { organisationIn } from '../../kinds/organisation.ts';
import { KINDS } from '../../kinds/registry.ts';
import { existingKeystore } from '../open.ts';
import { operation } from '../operation.ts';
import { describeTeamFile, type TeamFile } from '../permissions.ts';
import { permissionsIn } from '../policy.ts';
import { projectAt } from '../project.ts';

export interface PolicyInForce {
  /** False if the project's file cannot be used. */
  ok: boolean;
  file: string;
  policy: Policy;
  team: TeamFile | null;
  error?: string;
  code?: string;
}

export const readPolicy = operation('policy', z.object({}), (_, { gate }) => {
  const keystore = existingKeystore(gate);
  return { file: keystore.files.policy, policy: keystore.policy() };
});

/** The owner's policy, with the team's file of the project that holds this folder. */
export async function policyAt(folder?: string): Promise<PolicyInForce> {
  const { root, repository } = projectAt(folder);
  const own: PolicyInForce = { ok: true, ...(await readPolicy({})), team: null };
  const { trusted_files: trusted } = evidencePolicy.of(own.policy).guard;
  try {
    const text = readTeamPolicy(root) ?? readTeamPolicy(repository);
    return text === undefined ? own : { ...own, team: describeTeamFile(text, repository, os.homedir(), trusted) };
  } catch (error) {
    if (!(error instanceof CodedError)) throw error;
    return { ...own, ok: false, error: error.message, code: error.code };
  }
}

export interface PolicyOverview {
  guard: GuardPolicy;
  /** The person's own settings that are not at their default, apart from the guard's two lists, which are shown whole. */
  settings: JsonObject;
  organisation: OrganisationPolicy | undefined;
}

export function policyOverview({ file, policy }: PolicyInForce): PolicyOverview {
  const changed = differences(parsePolicy(KINDS, '{}', file), ownPolicy(policy)).filter(
    ({ member }) => !['guard.permissions', 'guard.trusted_files'].includes(member),
  );
  const settings = Object.fromEntries(changed.map(({ member, after }) => [member, after]));
  return { guard: evidencePolicy.of(policy).guard, settings, organisation: organisationIn(policy) };
}

/** A policy that is not in force: a team's, an organisation's, or a whole one of an owner's. */
export type Candidate = { team: string } | { organisation: OrganisationPolicy } | { policy: Policy };

export interface CandidateFlags {
  /** Read the file as an organisation's policy. One with only `permissions` would otherwise be taken for a team's. */
  organisation?: boolean;
}

export async function readCandidate(file: string, { organisation }: CandidateFlags = {}): Promise<Candidate> {
  const text = bytesToText(await readInput(file));
  const [value, isInProject] = [tryJson(text), file.endsWith(TEAM_POLICY_FILE)];
  if (organisation || file === ORGANISATION_POLICY || (!isInProject && isOrganisationPolicy(value)))
    return { organisation: parseOrganisationPolicy(text, file) };
  if (!isInProject && !isTeamPolicy(value)) return { policy: parsePolicy(KINDS, text, file) };
  parseTeamPolicy(text);
  return { team: text };
}

/** Throws unless the file could be put in force, and says whose kind of policy it is. */
export async function checkCandidate(file: string, flags?: CandidateFlags): Promise<'team' | 'organisation' | 'owner'> {
  const candidate = await readCandidate(file, flags);
  if ('organisation' in candidate) return 'organisation';
  refuseNeverMatching(
    'team' in candidate ? parseTeamPolicy(candidate.team).permissions : permissionsIn(candidate.policy),
  );
  return 'team' in candidate ? 'team' : 'owner';
}

/** Returns a warning for each stored permission that could never match. */
export const cautionsFor = ({ policy, team }: PolicyInForce): string[] => [
  ...neverMatching(permissionsIn(policy)),
  ...neverMatching(team?.policy.permissions ?? []).map((caution) => `In ${TEAM_POLICY_FILE}: ${caution}`),
];
