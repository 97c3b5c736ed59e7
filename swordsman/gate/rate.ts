// Rate limits, counted from the ledger so that they hold across processes and restarts.
import { Refusal } from '../../shared/errors.ts';
import { counted } from '../../shared/text.ts';
import type { Derived } from '../ledger/derived.ts';
import { WINDOW_MS } from '../ledger/state.ts';

/**
 * An entry dated in the future means that the clock stepped back. Ignoring it would lift the limit, and believing it
 * could block signing for years. So it counts from the moment that it was first noticed, by any process.
 */
function madeBy(dated: number, now: number, lane: string, derived: Derived): number {
  const noticed = new Map(derived.read<[string, { dated: number; at: number }][]>('clock'));
  const known = noticed.get(lane);
  if (known?.dated === dated && known.at <= now) return known.at;
  if (dated > now) derived.write('clock', [...noticed.set(lane, { dated, at: now })]);
  return Math.min(dated, now);
}

export function checkRate(lane: string, times: number[], perMinute: number, now: number, derived: Derived): void {
  if (perMinute === 0) throw new Refusal('rate_limited', `The owner's policy allows no ${lane} signatures.`);
  const oldest = times.at(-perMinute);
  if (oldest === undefined || now - oldest >= WINDOW_MS) return;
  const retryAfterMs = madeBy(oldest, now, lane, derived) + WINDOW_MS - now;
  if (retryAfterMs <= 0) return;
  const limit = `The owner's policy allows ${counted(perMinute, `${lane} signature`)} a minute.`;
  throw new Refusal('rate_limited', `${limit} Try again in ${Math.ceil(retryAfterMs / 1000)} s.`, { retryAfterMs });
}
