// Parses the endpoint's reply, which is untrusted and may repeat the API key.
import type { Answered } from '../../shared/decisions/envoy-protocol.ts';
import { failure, TOO_MANY_TOKENS } from '../../shared/decisions/failure.ts';
import type { CodedError } from '../../shared/errors.ts';
import { isObject, type JsonObject, parseJson } from '../../shared/json.ts';
import { redact } from '../../shared/secrets/issuers.ts';
import { printable } from '../../shared/text.ts';

const KEY_PIECE = 12;
const MAX_EXPLANATION = 300;

export const badReply = (fault: string): CodedError =>
  failure('bad_reply', `The endpoint's reply ${fault}. Check the endpoint with "sovereign envoy status".`);

/** A server may echo a key cut short, or in another case, so any long piece of it counts. */
function echoes(text: string, key: string): boolean {
  const [lowerText, lowerKey] = [text.toLowerCase(), key.toLowerCase()];
  const size = Math.min(KEY_PIECE, key.length);
  for (let at = 0; at + size <= key.length; at++) if (lowerText.includes(lowerKey.slice(at, at + size))) return true;
  return false;
}

function objectIn(text: string): JsonObject {
  try {
    const value = parseJson(text, 'The reply');
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** Only the answers to what was asked are kept. */
export function readAnswers(text: string, asked: object, key: string): Answered {
  const { answers: all, usage } = objectIn(text);
  if (!isObject(all)) throw badReply('is not JSON with an object of answers');
  const answers = Object.fromEntries(Object.entries(all).filter(([name]) => Object.hasOwn(asked, name)));
  if (echoes(JSON.stringify(answers), key)) throw badReply('repeats the API key, and was dropped');
  const tokens = isObject(usage) && Number.isSafeInteger(usage.input_tokens) ? Number(usage.input_tokens) : -1;
  return { answers, cached: false, inputTokens: tokens >= 0 ? tokens : undefined };
}

/** The places where TypeSafe's SDK looks for an error's text. */
function explanationIn({ error, message, detail }: JsonObject): string {
  if (Array.isArray(detail)) {
    const place = (loc: unknown): string =>
      [loc]
        .flat()
        .filter((part) => typeof part !== 'object')
        .join('.');
    const faults = detail.filter(isObject).filter(({ msg }) => typeof msg === 'string');
    return faults.map(({ loc, msg }) => `${place(loc)}: ${msg}`).join('; ');
  }
  const texts = [error, message, detail].map((value) => (isObject(value) ? value.message : value));
  return texts.find((text) => typeof text === 'string') ?? '';
}

export const isTransient = (status: number): boolean => status === 408 || status === 429 || status >= 500;

export function readRefusal({ status, headers }: Response, text: string, key: string, waitMs?: number): CodedError {
  const shown = (words: string): string | undefined =>
    words && !echoes(words, key) ? printable(redact(words).slice(0, MAX_EXPLANATION)) : undefined;
  const facts = { http_status: status, request_id: shown(headers.get('x-typesafe-request-id') ?? '') };
  if (status >= 300 && status < 400) {
    const next = 'If it has moved, give the new address to "sovereign envoy login --endpoint".';
    return failure('upstream_redirect', `The endpoint sent a redirect, which is never followed. ${next}`, facts);
  }
  // The body of a 401 or 403 is never shown. It is the most likely to quote the key, perhaps in a form that `echoes`
  // misses.
  if (status === 401 || status === 403) {
    const next = 'Run "sovereign envoy login" with a valid one.';
    return failure('key_rejected', `The endpoint did not accept the API key (HTTP ${status}). ${next}`, facts);
  }
  const body = objectIn(text);
  if ([body, body.detail].some((part) => isObject(part) && part.error_type === TOO_MANY_TOKENS)) {
    const message = `The state and questions are more than the model can read (${TOO_MANY_TOKENS}). Send less.`;
    return failure('upstream_refused', message, { ...facts, upstream_error: TOO_MANY_TOKENS });
  }
  const explanation = shown(explanationIn(body));
  const cause = explanation ? `HTTP ${status}, saying "${explanation}"` : `HTTP ${status}`;
  if (!isTransient(status)) {
    return failure('upstream_refused', `The endpoint refused the request (${cause}). Correct the request.`, facts);
  }
  const message = `The endpoint cannot answer now (${cause}). Try again later.`;
  return failure('upstream_unavailable', message, { ...facts, retryAfterMs: waitMs });
}
