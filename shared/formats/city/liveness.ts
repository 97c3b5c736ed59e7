// Whether a key record is recent enough for whoever asks.
import { CodedError } from '../../errors.ts';
import { CLOCK_SKEW_MS, isoToMs } from '../../time.ts';

const DAY_MS = 86_400_000;

export interface Liveness {
  ok: boolean;
  signatureOk: boolean;
  holds: boolean;
  expired: boolean;
  future: boolean;
}

export interface LivenessQuestion {
  /** The record must be from this ISO time or later. */
  since?: string;
  /** The record must be no older than this. */
  horizonDays?: number;
  now: number;
}

export function liveness(at: unknown, signatureOk: boolean, { since, horizonDays, now }: LivenessQuestion): Liveness {
  const from = since === undefined ? Number.NEGATIVE_INFINITY : isoToMs(since);
  if (from === undefined) throw new CodedError('bad_input', 'since is not an ISO time. Write it as 2026-01-31T09:00Z.');
  const signedAt = isoToMs(at) ?? Number.NaN;
  const holds = signedAt >= from;
  const expired = horizonDays !== undefined && now - signedAt > horizonDays * DAY_MS;
  const future = signedAt - now > CLOCK_SKEW_MS;
  return { ok: signatureOk && holds && !expired && !future, signatureOk, holds, expired, future };
}
