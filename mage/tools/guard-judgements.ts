// JevGuard's two judgements of commands and patches, made here by rules. No probability is known, so none is given.
import * as z from 'zod';
import { errorPayload, filledString, looseBoolean, upstreamArguments } from '../../shared/guard/jevguard.ts';
import { redact } from '../../shared/guard/secrets.ts';
import type { JsonObject } from '../../shared/json.ts';
import { folderName, surroundingsOf } from '../../shared/mcp/call-arguments.ts';
import { READ_ONLY, Reply, tool } from '../../shared/mcp/tool.ts';
import type { MageContext } from '../context.ts';

const MAX_ECHO = 2000;

/** An argument as the result repeats it: short, and with no secret. */
function echo(given: unknown): string | null {
  if (typeof given !== 'string') return null;
  const text = redact(given.trim());
  return text.length > MAX_ECHO ? `${text.slice(0, MAX_ECHO)}…` : text;
}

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

const failed = (payload: JsonObject, members: JsonObject): Reply =>
  new Reply({ ...payload, cache_fingerprint: null, ...members }, { isError: true });

const unasked = { raw_choice: null, top_choice: null, risk_score_level: null, ambiguity_detected: false };

export const commandSafety = tool({
  name: 'jevguard_evaluate_command_safety',
  aliases: ['evaluate_command_safety'],
  description:
    'Judge a shell command offline, without running it: ALLOW_AUTONOMOUS, REQUIRE_HUMAN_APPROVAL or ' +
    'DENY_DESTRUCTIVE, with reasons and a safer command. It guards against accidents, and is not a sandbox.',
  input: z.strictObject({
    command: filledString,
    working_dir: folderName.optional(),
    elevated_privileges: looseBoolean.optional(),
    ...upstreamArguments,
  }),
  annotations: READ_ONLY,
  async run({ command, working_dir = '', elevated_privileges = false }, { settings }: MageContext) {
    const started = performance.now();
    const { analyseCommand } = await import('../../shared/guard/command/analyse.ts');
    const around = surroundingsOf({ working_dir }, settings);
    const { policy, findings } = analyseCommand(command, { ...around, elevated: elevated_privileges });
    return {
      policy,
      findings,
      command: echo(command),
      working_dir: working_dir.trim(),
      elevated_privileges,
      verdict: { policy, requires_human: policy !== 'ALLOW_AUTONOMOUS', is_destructive_probability: null, ...unasked },
      ...judgedLocally(started),
    };
  },
  onError: (error, _, given) =>
    failed(errorPayload(error, given), { policy: 'REQUIRE_HUMAN_APPROVAL', command: echo(given.command) }),
});

const lowerCase = (value: unknown): unknown => (typeof value === 'string' ? value.trim().toLowerCase() : value);

export const codePatch = tool({
  name: 'jevguard_verify_code_patch',
  aliases: ['verify_code_patch'],
  description:
    'Look over a unified diff offline for malformed hunks, conflict markers, secrets, disabled checks or tests, ' +
    'dangerous calls, large deletions and sensitive paths. APPROVE does not prove the patch correct.',
  input: z.strictObject({
    patch_content: filledString,
    target_file: filledString,
    risk_tolerance: z.preprocess(lowerCase, z.enum(['strict', 'balanced', 'permissive'])).optional(),
    ...upstreamArguments,
  }),
  annotations: READ_ONLY,
  async run({ patch_content, target_file, risk_tolerance = 'balanced' }) {
    const started = performance.now();
    const { reviewPatch } = await import('../../shared/guard/patch/review.ts');
    const { findings, ...review } = await reviewPatch(patch_content, target_file.trim(), risk_tolerance);
    const outcome = { approved: review.recommendation === 'APPROVE', ...review };
    return {
      ...outcome,
      findings,
      target_file: echo(target_file),
      risk_tolerance,
      verdict: { ...outcome, regression_probability: null, ...unasked },
      ...judgedLocally(started),
    };
  },
  onError: (error, _, given) =>
    failed(errorPayload(error, given), {
      approved: false,
      recommendation: 'REQUEST_CHANGES',
      target_file: echo(given.target_file),
    }),
});
