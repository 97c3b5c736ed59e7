// Gives the Swordsman the calls that were denied without it, so that they stand in their sessions before the next event.
import { CodedError } from '../../shared/errors.ts';
import { settleUnchecked, waitingCalls } from '../../shared/host/unchecked.ts';
import type { Link } from './link.ts';

/** A long backlog is spread over several events, so that none of them waits for it. */
const MOST_MS = 1000;

/** Failures of the hand-over alone. The calls go on waiting, and the event goes ahead. */
const HARMLESS = ['rate_limited', 'bad_input', 'old_swordsman'];

/** Any other failure of the Swordsman's is thrown, since the event would only wait to meet it again. */
export async function handOverUnchecked(swordsman: Link): Promise<void> {
  const { home } = swordsman.place;
  const deadline = performance.now() + MOST_MS;
  try {
    for (const calls of waitingCalls(home)) {
      const { recorded } = await swordsman.call('record_unchecked', { calls });
      settleUnchecked(home, calls, recorded === true);
      if (performance.now() > deadline) return;
    }
  } catch (error) {
    if (error instanceof CodedError && !HARMLESS.includes(error.code)) throw error;
  }
}
