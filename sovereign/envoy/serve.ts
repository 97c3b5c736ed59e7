// The envoy itself: it makes requests for the Mage that started it, and ends with that Mage.
import { createHmac } from 'node:crypto';
import { calibrateAnswers, pickOf } from '../../shared/decisions/calibrate.ts';
import { isForeign } from '../../shared/decisions/choose.ts';
import type { Answered, EnvoyRequest, FromEnvoy, Outcome, ToEnvoy } from '../../shared/decisions/envoy-protocol.ts';
import { failure } from '../../shared/decisions/failure.ts';
import { checkLabelCounts, type Questions } from '../../shared/decisions/questions.ts';
import type { WirePayload } from '../../shared/decisions/request.ts';
import { secretIn } from '../../shared/decisions/secrets.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { isObject, type JsonObject, tryJson } from '../../shared/json.ts';
import { MIB, tooLarge } from '../../shared/limits.ts';
import { type Cache, openCache } from './cache.ts';
import { type Login, readLogin } from './login-files.ts';
import { askUpstream } from './upstream.ts';

const MAX_REQUEST_BYTES = MIB;
const CALLS_PER_MINUTE = 120;
const MINUTE_MS = 60_000;

function checkSendable(payload: WirePayload, key: string): void {
  const body = JSON.stringify(payload);
  if (Buffer.byteLength(body) > MAX_REQUEST_BYTES) throw tooLarge('The request', `${MAX_REQUEST_BYTES / MIB} MiB`);
  const secret = body.includes(key) ? 'the API key' : secretIn(payload);
  if (secret) {
    throw failure(
      'secret_in_request',
      `Nothing was sent, because the request holds a secret (${secret}). Take it out.`,
    );
  }
  checkLabelCounts(payload.questions);
}

/** `calls` holds the times of the latest calls, oldest first. */
function countCall(calls: number[]): void {
  const now = performance.now();
  const retryAfterMs = Math.ceil((calls.at(-CALLS_PER_MINUTE) ?? -MINUTE_MS) + MINUTE_MS - now);
  if (retryAfterMs > 0) {
    const message = `The envoy makes ${CALLS_PER_MINUTE} calls a minute. Try again in ${Math.ceil(retryAfterMs / 1000)} s.`;
    throw failure('rate_limited', message, { retryAfterMs });
  }
  if (calls.push(now) > CALLS_PER_MINUTE) calls.shift();
}

/**
 * A cache entry's id. It is an HMAC, so that API keys do not share entries and the file cannot confirm a guess at a
 * request.
 */
function entryId({ purpose, fingerprint }: EnvoyRequest, { key, endpoint }: Login): string {
  return createHmac('sha256', key).update(`${endpoint}\n${purpose}\n${fingerprint}`).digest('hex');
}

/** Only unambiguous answers are cached, since asking again may improve an ambiguous one. */
function isClear(answers: unknown, questions: Questions): answers is JsonObject {
  if (!isObject(answers) || calibrateAnswers(answers, { questions }).summary.has_ambiguity) return false;
  return Object.entries(questions).every(
    ([name, { type, criteria }]) =>
      type !== 'choice' || !isForeign(pickOf(answers[name] as JsonObject), Object.keys(criteria)),
  );
}

export function serve(): void {
  if (!process.send) throw new CodedError('bad_usage', 'The Mage starts the envoy when it needs it. Just log in.');
  const folder = readSettings().envoy;
  const tell = (message: FromEnvoy): void => void process.send?.(message);
  const calls: number[] = [];
  let opening: Promise<Cache> | undefined;

  async function run(request: EnvoyRequest): Promise<Answered> {
    // It is read for each request, so that a new login needs no restart.
    const login = readLogin(folder);
    const { questions } = request.payload;
    checkSendable(request.payload, login.key);

    const lifetimeMs = login.cacheTtlSeconds * 1000;
    if (lifetimeMs > 0) opening ??= openCache(folder, (warning) => tell({ warning }));
    const cache = lifetimeMs > 0 ? await opening : undefined;
    const id = entryId(request, login);
    const known = request.bypassCache ? undefined : tryJson(cache?.get(id, lifetimeMs) ?? '');
    if (isClear(known, questions)) return { answers: known, cached: true };

    countCall(calls);
    const answered = await askUpstream(request, login);
    if (isClear(answered.answers, questions)) cache?.put(id, JSON.stringify(answered.answers), lifetimeMs);
    return answered;
  }

  async function outcomeOf(request: EnvoyRequest): Promise<Outcome> {
    try {
      return { answered: await run(request) };
    } catch (error) {
      const { code, message, extra } = asCodedError(error);
      return { failed: { code, message, extra } };
    }
  }

  process.on('message', async ({ id, request }: ToEnvoy) => tell({ id, ...(await outcomeOf(request)) }));
  process.on('disconnect', () => process.exit());
  // The Mage may have gone while this process was starting.
  if (!process.connected) process.exit();
}
