// Gets a model's second opinion on a command or a patch. It can make the rules' verdict stricter, but never looser.

import type { PatchReview, Tolerance } from '../../guard/patch/review.ts';
import type { Subject } from '../../shared/decisions/envoy-protocol.ts';
import { withMembers } from '../../shared/decisions/failure.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { Envoy } from '../envoy.ts';
import {
  commandOpinion,
  opinionRequest,
  POLICIES,
  patchOpinion,
  RECOMMENDATIONS,
  RISK_LEVELS,
  stricter,
} from '../opinions.ts';
import { type Asking, type Evaluation, evaluate } from './decisions-evaluate.ts';

type CallFlags = Pick<Asking, 'bypass_cache' | 'timeout'>;

interface ByRules {
  findings: object[];
}

/** If the model cannot be reached, the call fails, and the error includes the rules' findings. */
async function consult(
  purpose: Subject,
  state: object,
  { findings }: ByRules,
  { bypass_cache, timeout }: CallFlags,
  envoy: Envoy,
): Promise<Evaluation> {
  try {
    return await evaluate(opinionRequest(purpose, state), { purpose, bypass_cache, timeout }, envoy);
  } catch (error) {
    // Remove the request from the error. These tools do not accept answers, so the caller could not use it.
    throw withMembers(asCodedError(error), { findings, wire_payload: undefined, optimization: undefined });
  }
}

function withFinding({ findings }: ByRules, before: string, after: string, members: JsonObject): object[] {
  if (before === after) return findings;
  const reason = `The rules gave ${before}, and the model's second opinion ${after}.`;
  return [{ rule: 'upstream.second-opinion', reason, ...members }, ...findings];
}

/** The members of the result that the opinion replaces or adds. */
export async function reconsiderCommand(
  state: { command: string; working_dir: string; elevated_privileges: boolean },
  local: ByRules & { policy: (typeof POLICIES)[number] },
  flags: CallFlags,
  envoy: Envoy,
): Promise<JsonObject> {
  const { common, calibrated } = await consult('commands', state, local, flags, envoy);
  const { outcome, facts } = commandOpinion(calibrated, state.elevated_privileges);
  const policy = stricter(POLICIES, local.policy, outcome.policy);
  return {
    ...common,
    engine: 'local+upstream',
    policy,
    findings: withFinding(local, local.policy, policy, { at: 'the whole command' }),
    verdict: { policy, requires_human: policy !== 'ALLOW_AUTONOMOUS', ...facts },
    second_opinion: outcome,
  };
}

export async function reconsiderPatch(
  state: { patch_content: string; target_file: string; risk_tolerance: Tolerance },
  local: PatchReview,
  // A patch is judged afresh unless the caller says otherwise, as in JevGuard.
  { bypass_cache = true, timeout }: CallFlags,
  envoy: Envoy,
): Promise<JsonObject> {
  const { common, calibrated } = await consult('patches', state, local, { bypass_cache, timeout }, envoy);
  const { outcome, facts } = patchOpinion(calibrated, state.risk_tolerance);
  const recommendation = stricter(RECOMMENDATIONS, local.recommendation, outcome.recommendation);
  const risk_level = stricter(RISK_LEVELS, local.risk_level, outcome.risk_level);
  const merged = { approved: recommendation === 'APPROVE', recommendation, risk_level };
  const finding = { severity: outcome.risk_level.toLowerCase(), at: 'the whole patch', count: 1 };
  return {
    ...common,
    engine: 'local+upstream',
    ...merged,
    findings: withFinding(local, local.recommendation, recommendation, finding),
    verdict: { ...merged, ...facts },
    second_opinion: outcome,
  };
}
