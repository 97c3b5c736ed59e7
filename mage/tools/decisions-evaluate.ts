// Every evaluation goes through here: prepare the request, get answers from the caller or the envoy, and calibrate
// them.
import { type Calibrated, calibrateAnswers } from '../../shared/decisions/calibrate.ts';
import type { Answered, EnvoyRequest } from '../../shared/decisions/envoy-protocol.ts';
import { failure, TOO_MANY_TOKENS, withMembers } from '../../shared/decisions/failure.ts';
import { type DecisionRequest, type PreparedRequest, prepareRequest } from '../../shared/decisions/request.ts';
import { secretIn } from '../../shared/decisions/secrets.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { Envoy } from '../envoy.ts';

export interface Asking {
  purpose: EnvoyRequest['purpose'];
  /** The calling agent's own answers. If they are given, nothing is sent upstream or cached. */
  answers?: JsonObject;
  bypass_cache?: boolean;
  /** In seconds. */
  timeout?: number;
}

export interface Evaluation {
  prepared: PreparedRequest;
  calibrated: Calibrated;
  /** The members that every result has. */
  common: JsonObject;
}

const NOT_LOGGED_IN =
  'Nobody has answered. Answer the questions in wire_payload yourself and call again with answers, ' +
  'or have the owner run "sovereign envoy login".';

const elapsed = (from: number, to: number): number => Number((to - from).toFixed(3));

function ask(prepared: PreparedRequest, { purpose, bypass_cache, timeout = 30 }: Asking, envoy: Envoy) {
  return envoy.ask({
    purpose,
    payload: prepared.wire_payload,
    fingerprint: prepared.cache_fingerprint,
    bypassCache: bypass_cache ?? false,
    deadline: Date.now() + Math.min(Math.max(timeout, 1), 60) * 1000,
  });
}

/**
 * Attaches the request to an error so that the caller can answer it, unless the request is too large or holds a secret.
 */
function carrying(prepared: PreparedRequest, thrown: unknown): Error {
  const error = asCodedError(thrown);
  const isWithheld =
    ['secret_in_request', 'too_large'].includes(error.code) ||
    error.extra.upstream_error === TOO_MANY_TOKENS ||
    secretIn(prepared.wire_payload) !== undefined;
  const request = isWithheld ? { cache_fingerprint: null, wire_payload: null, optimization: null } : prepared;
  return withMembers(error, { error: error.message, ...request });
}

export async function evaluate(request: DecisionRequest, asking: Asking, envoy: Envoy): Promise<Evaluation> {
  const started = performance.now();
  const login = envoy.settings();
  const prepared = prepareRequest(request, login?.endpoint);

  const asked = performance.now();
  let answered: Answered;
  try {
    if (!asking.answers && !login) throw failure('not_logged_in', NOT_LOGGED_IN);
    answered = asking.answers ? { answers: asking.answers, cached: false } : await ask(prepared, asking, envoy);
  } catch (error) {
    throw carrying(prepared, error);
  }

  const heard = performance.now();
  const calibrated = calibrateAnswers(answered.answers, { questions: prepared.wire_payload.questions });
  const done = performance.now();

  const { cached, inputTokens } = answered;
  const estimate = prepared.optimization.estimated_tokens;
  const isLive = !asking.answers && !cached;
  const upstreamMode = cached ? 'deterministic_cache_hit' : 'live_evaluation';
  const common = {
    success: true,
    engine: asking.answers ? 'host' : 'upstream',
    answers: calibrated.answers,
    calibration: calibrated.summary,
    cache_fingerprint: prepared.cache_fingerprint,
    cached,
    telemetry: {
      mode: asking.answers ? 'host_answers' : upstreamMode,
      latency_total_ms: elapsed(started, done),
      latency_inference_ms: isLive ? elapsed(asked, heard) : 0,
      latency_calibration_ms: elapsed(heard, done),
      tokens_consumed: isLive ? (inputTokens ?? estimate) : 0,
      tokens_saved: cached ? estimate : 0,
    },
  };
  return { prepared, calibrated, common };
}
