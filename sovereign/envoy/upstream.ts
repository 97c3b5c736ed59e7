// The only code that sends the API key anywhere. Retries are those of TypeSafe's own SDK, within one deadline.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answered, EnvoyRequest } from '../../shared/decisions/envoy-protocol.ts';
import { failure } from '../../shared/decisions/failure.ts';
import type { CodedError } from '../../shared/errors.ts';
import { VERSION } from '../../shared/host/settings.ts';
import { MIB } from '../../shared/limits.ts';
import { bytesToText } from '../../shared/text.ts';
import type { Login } from './login-files.ts';
import { badReply, isTransient, readAnswers, readRefusal } from './reply.ts';

const RETRIES = 2;
const ATTEMPT_MS = 10_000;
const FIRST_BACKOFF_MS = 500;
const MAX_RETRY_AFTER_MS = 60_000;
const MAX_REPLY_BYTES = MIB;

/** A failure that another attempt may cure. */
interface Retryable {
  error: CodedError;
  waitMs?: number;
}

/** `Retry-After` is seconds or a date (RFC 9110, section 10.2.3). */
function requestedWait(headers: Headers): number | undefined {
  const [ms, after] = [headers.get('retry-after-ms') ?? '', headers.get('retry-after') ?? ''];
  const isNumber = (text: string): boolean => /^\d{1,12}(\.\d+)?$/.test(text);
  if (isNumber(ms)) return Number(ms);
  if (isNumber(after)) return Number(after) * 1000;
  const date = after.endsWith('GMT') ? Date.parse(after) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

/**
 * Reads the body, or returns undefined if it is over the limit after decompression. Leaving the loop drops the
 * connection.
 */
async function cappedText({ body }: Response): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return bytesToText(Buffer.concat(chunks));
}

/** Only a network error's code is shown, since its message may quote the request. */
function unreachable(error: unknown): CodedError {
  const code = String((error as { cause?: { code?: unknown } }).cause?.code);
  const cause = /^[A-Z_\d]{1,50}$/.test(code) ? ` (${code})` : '';
  return failure('upstream_unavailable', `The endpoint could not be reached${cause}. Check the network and try again.`);
}

async function attempt({ payload, deadline }: EnvoyRequest, { endpoint, key }: Login): Promise<Answered | Retryable> {
  const signal = AbortSignal.timeout(Math.ceil(Math.max(0, Math.min(ATTEMPT_MS, deadline - Date.now()))));
  let response: Response;
  let text: string | undefined;
  try {
    response = await fetch(endpoint, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${key}`,
        'content-type': 'application/json',
        accept: 'application/json',
        'user-agent': `sovereign-suite/${VERSION}`,
      },
      body: JSON.stringify(payload),
      redirect: 'manual',
      signal,
    });
    text = await cappedText(response);
  } catch (error) {
    if (!signal.aborted) return { error: unreachable(error) };
    return { error: failure('upstream_timeout', 'The endpoint did not answer in time. Try again, or raise timeout.') };
  }
  if (response.ok) {
    if (text === undefined) throw badReply(`is over the limit of ${MAX_REPLY_BYTES / MIB} MiB`);
    return readAnswers(text, payload.questions, key);
  }
  const waitMs = requestedWait(response.headers);
  const error = readRefusal(response, text ?? '', key, waitMs);
  if (!isTransient(response.status)) throw error;
  return { error, waitMs };
}

export async function askUpstream(request: EnvoyRequest, login: Login): Promise<Answered> {
  for (let retry = 0; ; retry++) {
    const result = await attempt(request, login);
    if ('answers' in result) return result;
    const backoffMs = FIRST_BACKOFF_MS * 2 ** retry * (1 - Math.random() / 4);
    const waitMs = result.waitMs !== undefined && result.waitMs <= MAX_RETRY_AFTER_MS ? result.waitMs : backoffMs;
    if (retry === RETRIES || Date.now() + waitMs >= request.deadline) throw result.error;
    await sleep(waitMs);
  }
}
