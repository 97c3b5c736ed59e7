// The envoy itself: it runs errands for the Mage that started it, and ends with that Mage.
import { createHmac } from 'node:crypto';
import type { Answered, Errand, FromEnvoy, Outcome, ToEnvoy } from '../../mage/envoy.ts';
import { calibrateAnswers, pickOf } from '../../shared/decisions/calibrate.ts';
import { isForeign } from '../../shared/decisions/choose.ts';
import { failure } from '../../shared/decisions/failure.ts';
import type { Questions } from '../../shared/decisions/questions.ts';
import type { WirePayload } from '../../shared/decisions/request.ts';
import { secretIn } from '../../shared/decisions/secrets.ts';
import { asCodedError } from '../../shared/host/failure.ts';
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

/** Keyed, so that each key's entries are apart, and the file alone cannot confirm a guess at a state. */
function entryId({ purpose, fingerprint }: Errand, { key, endpoint }: Login): string {
  return createHmac('sha256', key).update(`${endpoint}\n${purpose}\n${fingerprint}`).digest('hex');
}

/** Only clear answers are worth keeping: an unclear one deserves another try. */
function isClear(answers: unknown, questions: Questions): answers is JsonObject {
  if (!isObject(answers) || calibrateAnswers(answers, { questions }).summary.has_ambiguity) return false;
  return Object.entries(questions).every(
    ([name, { type, criteria }]) =>
      type !== 'choice' || !isForeign(pickOf(answers[name] as JsonObject), Object.keys(criteria)),
  );
}

export function serve(folder: string): void {
  const tell = (message: FromEnvoy): void => void process.send?.(message);
  const calls: number[] = [];
  let opening: Promise<Cache> | undefined;

  async function run(errand: Errand): Promise<Answered> {
    // It is read for each errand, so that a new login needs no restart.
    const login = readLogin(folder);
    const { questions } = errand.payload;
    checkSendable(errand.payload, login.key);

    const lifetimeMs = login.cacheTtlSeconds * 1000;
    if (lifetimeMs > 0) opening ??= openCache(folder, (warning) => tell({ warning }));
    const cache = lifetimeMs > 0 ? await opening : undefined;
    const id = entryId(errand, login);
    const known = errand.bypassCache ? undefined : tryJson(cache?.get(id, lifetimeMs) ?? '');
    if (isClear(known, questions)) return { answers: known, cached: true };

    countCall(calls);
    const answered = await askUpstream(errand, login);
    if (isClear(answered.answers, questions)) cache?.put(id, JSON.stringify(answered.answers), lifetimeMs);
    return answered;
  }

  async function outcomeOf(errand: Errand): Promise<Outcome> {
    try {
      return { answered: await run(errand) };
    } catch (error) {
      const { code, message, extra } = asCodedError(error);
      return { failed: { code, message, extra } };
    }
  }

  process.on('message', async ({ id, errand }: ToEnvoy) => tell({ id, ...(await outcomeOf(errand)) }));
  process.on('disconnect', () => process.exit());
  // The Mage may have gone while this process was starting.
  if (!process.connected) process.exit();
}
