// JevGuard's two tools for judging commands and patches, implemented with local rules. They give no probability unless
// the owner has turned on the second opinion. If the rules give the strictest verdict, nothing is sent upstream.
import * as z from 'zod';
import { folderName, surroundingsOf } from '../../guard/arguments.ts';
import { filledString, looseBoolean, upstreamArguments } from '../../shared/decisions/arguments.ts';
import type { JsonObject } from '../../shared/json.ts';
import { tool } from '../../shared/mcp/tool.ts';
import type { MageContext } from '../context.ts';
import { echo, failed, MAY_ASK_UPSTREAM, withholds } from './decisions-replies.ts';

function judgedLocally(started: number): JsonObject {
  const telemetry = {
    mode: 'local',
    latency_total_ms: Number((performance.now() - started).toFixed(3)),
    tokens_consumed: 0,
  };
  return {
    success: true,
    engine: 'local',
    answers: {},
    calibration: null,
    cache_fingerprint: null,
    cached: false,
    telemetry,
  };
}

const unasked = { raw_choice: null, top_choice: null, risk_score_level: null, ambiguity_detected: false };

export const commandSafety = tool({
  name: 'jevguard_evaluate_command_safety',
  aliases: ['evaluate_command_safety'],
  description:
    'Judge a shell command by local rules, without running it: ALLOW_AUTONOMOUS, REQUIRE_HUMAN_APPROVAL or ' +
    'DENY_DESTRUCTIVE, with reasons and a safer command. It guards against accidents, and is not a sandbox.',
  input: z.strictObject({
    command: filledString,
    working_dir: folderName.optional(),
    elevated_privileges: looseBoolean.optional(),
    ...upstreamArguments,
  }),
  annotations: MAY_ASK_UPSTREAM,
  async run({ command, working_dir = '', elevated_privileges = false, ...flags }, { settings, envoy }: MageContext) {
    const started = performance.now();
    const { commandVerdict } = await import('./guard-command.ts');
    const { policy, findings } = commandVerdict(
      command,
      surroundingsOf({ working_dir }, settings),
      elevated_privileges,
    );
    const local = {
      policy,
      findings,
      command: echo(command),
      working_dir: working_dir.trim(),
      elevated_privileges,
      verdict: { policy, requires_human: policy !== 'ALLOW_AUTONOMOUS', is_destructive_probability: null, ...unasked },
      ...judgedLocally(started),
    };
    if (policy === 'DENY_DESTRUCTIVE' || !envoy.settings()?.secondOpinion.includes('commands')) return local;
    const { reconsiderCommand } = await import('./guard-opinion.ts');
    const state = { command: command.trim(), working_dir: local.working_dir, elevated_privileges };
    return { ...local, ...(await reconsiderCommand(state, local, flags, envoy)) };
  },
  onError: (error, _, given) =>
    failed(error, given, { policy: 'REQUIRE_HUMAN_APPROVAL', command: withholds(error) ? null : echo(given.command) }),
});

const lowerCase = (value: unknown): unknown => (typeof value === 'string' ? value.trim().toLowerCase() : value);

export const codePatch = tool({
  name: 'jevguard_verify_code_patch',
  aliases: ['verify_code_patch'],
  description:
    'Look over a unified diff locally for malformed hunks, conflict markers, secrets, disabled checks or tests, ' +
    'dangerous calls, large deletions and sensitive paths. APPROVE does not prove the patch correct.',
  input: z.strictObject({
    patch_content: filledString,
    target_file: filledString,
    risk_tolerance: z.preprocess(lowerCase, z.enum(['strict', 'balanced', 'permissive'])).optional(),
    ...upstreamArguments,
  }),
  annotations: MAY_ASK_UPSTREAM,
  async run({ patch_content, target_file, risk_tolerance = 'balanced', ...flags }, { envoy }: MageContext) {
    const started = performance.now();
    const { reviewPatch } = await import('../../guard/patch/review.ts');
    const { findings, ...review } = await reviewPatch(patch_content, target_file.trim(), risk_tolerance);
    const outcome = { approved: review.recommendation === 'APPROVE', ...review };
    const local = {
      ...outcome,
      findings,
      target_file: echo(target_file),
      risk_tolerance,
      verdict: { ...outcome, regression_probability: null, ...unasked },
      ...judgedLocally(started),
    };
    if (local.recommendation === 'REJECT' || !envoy.settings()?.secondOpinion.includes('patches')) return local;
    const { reconsiderPatch } = await import('./guard-opinion.ts');
    const state = { patch_content, target_file: target_file.trim(), risk_tolerance };
    return { ...local, ...(await reconsiderPatch(state, local, flags, envoy)) };
  },
  onError: (error, _, given) =>
    failed(error, given, {
      approved: false,
      recommendation: 'REQUEST_CHANGES',
      target_file: withholds(error) ? null : echo(given.target_file),
    }),
});
