// A request for a decision: what is sent, and the fingerprint that it is cached under.
import { sha256Hex } from '../crypto.ts';
import { CodedError } from '../errors.ts';
import { isObject, without } from '../json.ts';
import { DEFAULT_ENDPOINT } from './endpoint.ts';
import { estimateTokens, pruneState } from './prune.ts';
import { byCodePoint, folded, pythonJson, trim } from './python.ts';
import { ESCAPE_LABEL, hashedForm, normaliseQuestions, type Questions } from './questions.ts';

const DEFAULT_MODEL = 'jev-latest';
/** The JevGuard release whose fingerprints these are. It is hashed. */
const RUNTIME_VERSION = '1.1.0';
const VOLATILE_KEYS = [
  ...['correlation_id', 'nonce', 'request_id', 'requestid', 'span_id', 'timestamp', 'trace_id', 'traceid'],
  ...['x_correlation_id', 'x_request_id', 'x_trace_id', 'xrequestid', 'xtraceid'],
];

export interface DecisionRequest {
  state: unknown;
  questions?: unknown;
  /** Default: `jev-latest`. */
  model?: string;
  /** Default: true. */
  autoInjectEscapes?: boolean;
  /** Keys that do not count in the fingerprint, besides the usual ones. They are still sent. */
  ignoreKeys?: string[];
  /** Default: true. */
  collapseWhitespace?: boolean;
}

/** The body of a call to TypeSafe's System One API. */
export interface WirePayload {
  model: string;
  questions: Questions;
  state: unknown;
}

export interface PreparedRequest {
  cache_fingerprint: string;
  wire_payload: WirePayload;
  optimization: {
    auto_inject_escapes_enabled: boolean;
    estimated_tokens: number;
    injected_escapes: Record<string, string>;
    question_count: number;
  };
}

export interface Fingerprint {
  fingerprint: string;
  masked_volatile_keys: string[];
  model: string;
}

const foldKey = (name: string): string => folded(name).replaceAll('-', '_');
const modelOf = ({ model = '' }: DecisionRequest): string => trim(model) || DEFAULT_MODEL;

function masked(value: unknown, volatile: Set<string>): unknown {
  if (Array.isArray(value)) return value.map((item) => masked(item, volatile));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([name]) => !volatile.has(foldKey(name)));
  return Object.fromEntries(kept.map(([name, child]) => [name, masked(child, volatile)]));
}

function hashOf(request: DecisionRequest, pruned: unknown, questions: object, endpoint: string): string {
  const volatile = new Set(VOLATILE_KEYS.concat(request.ignoreKeys?.map(foldKey) ?? []));
  return sha256Hex(
    pythonJson({
      endpoint: folded(endpoint),
      model: folded(modelOf(request)),
      questions,
      runtime_version: RUNTIME_VERSION,
      state: masked(pruned ?? {}, volatile),
      // JevGuard puts a hash of the API key here. The envoy keeps each key's entries apart by itself.
      tenant_id: '',
    }),
  );
}

/** Questions that cannot be asked still have a fingerprint. */
function hashedQuestions({ questions, autoInjectEscapes = true }: DecisionRequest): object {
  try {
    return hashedForm(normaliseQuestions(questions, autoInjectEscapes).questions);
  } catch (error) {
    if (error instanceof CodedError) return isObject(questions) ? questions : {};
    throw error;
  }
}

/** Requests that differ only in a nonce or a time share a fingerprint, so it must never be signed as an identity. */
export function fingerprintRequest(request: DecisionRequest, endpoint: string = DEFAULT_ENDPOINT): Fingerprint {
  const named = request.ignoreKeys?.map(foldKey) ?? VOLATILE_KEYS;
  return {
    fingerprint: hashOf(request, pruneState(request.state, request), hashedQuestions(request), endpoint),
    masked_volatile_keys: [...new Set(named)].sort(byCodePoint),
    model: modelOf(request),
  };
}

export function prepareRequest(request: DecisionRequest, endpoint: string = DEFAULT_ENDPOINT): PreparedRequest {
  const { autoInjectEscapes = true } = request;
  const state = pruneState(request.state, request);
  const { questions, escaped } = normaliseQuestions(request.questions, autoInjectEscapes);
  // `closed_world` is hashed, but is no part of TypeSafe's API.
  const sent = Object.entries(questions).map(([name, question]) => [name, without(question, 'closed_world')]);
  const wire_payload = { model: modelOf(request), questions: Object.fromEntries(sent), state };
  return {
    cache_fingerprint: hashOf(request, state, hashedForm(questions), endpoint),
    wire_payload,
    optimization: {
      auto_inject_escapes_enabled: autoInjectEscapes,
      estimated_tokens: estimateTokens(wire_payload),
      injected_escapes: Object.fromEntries(escaped.map((name) => [name, ESCAPE_LABEL])),
      question_count: sent.length,
    },
  };
}
