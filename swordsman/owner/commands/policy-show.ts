// The commands that show and check a policy.

import os from 'node:os';
import * as z from 'zod';
import { neverMatching, refuseNeverMatching } from '../../../guard/permissions/spelling.ts';
import { isTeamPolicy, parseTeamPolicy } from '../../../guard/permissions/team.ts';
import type { GuardPolicy } from '../../../guard/policy.ts';
import { CodedError } from '../../../shared/errors.ts';
import { readInput } from '../../../shared/host/input.ts';
import { readTeamPolicy } from '../../../shared/host/team-policy.ts';
import { type JsonObject, tryJson } from '../../../shared/json.ts';
import { TEAM_POLICY_FILE } from '../../../shared/team-policy.ts';
import { bytesToText } from '../../../shared/text.ts';
import { differences, type Policy, parsePolicy } from '../../keystore/policy.ts';
import { evidencePolicy } from '../../kinds/evidence/rules.ts';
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

/** `settings` are those that are not at their default, apart from the guard's two lists, which people are shown whole. */
export function policyOverview({ file, policy }: PolicyInForce): { guard: GuardPolicy; settings: JsonObject } {
  const changed = differences(parsePolicy(KINDS, '{}', file), policy).filter(
    ({ member }) => !['guard.permissions', 'guard.trusted_files'].includes(member),
  );
  const settings = Object.fromEntries(changed.map(({ member, after }) => [member, after]));
  return { guard: evidencePolicy.of(policy).guard, settings };
}

/** A policy that is not in force: a team's, or a whole one of an owner's. */
export async function readCandidate(file: string): Promise<{ team: string } | { policy: Policy }> {
  const text = bytesToText(await readInput(file));
  if (!file.endsWith(TEAM_POLICY_FILE) && !isTeamPolicy(tryJson(text)))
    return { policy: parsePolicy(KINDS, text, file) };
  parseTeamPolicy(text);
  return { team: text };
}

/** Throws unless the file could be put in force, and says whose kind of policy it is. */
export async function checkCandidate(file: string): Promise<'team' | 'owner'> {
  const candidate = await readCandidate(file);
  refuseNeverMatching(
    'team' in candidate ? parseTeamPolicy(candidate.team).permissions : permissionsIn(candidate.policy),
  );
  return 'team' in candidate ? 'team' : 'owner';
}

/** The stored permissions that do nothing. */
export const cautionsFor = ({ policy, team }: PolicyInForce): string[] => [
  ...neverMatching(permissionsIn(policy)),
  ...neverMatching(team?.policy.permissions ?? []).map((caution) => `In ${TEAM_POLICY_FILE}: ${caution}`),
];
