// Sends the Swordsman the calls that were denied while it was unreachable, so that they are recorded before the next
// event.
import { CodedError } from '../../shared/errors.ts';
import { settleUnchecked, waitingCalls } from '../../shared/host/unchecked.ts';
import type { Link } from './link.ts';

/** A long backlog is spread over several events, so that none of them waits for it. */
const MOST_MS = 1000;

/** These errors affect only the hand-over. The calls stay queued, and the event goes ahead. */
const HARMLESS = ['rate_limited', 'bad_input', 'old_swordsman'];

/** Throws any other error from the Swordsman, because the event itself would only fail in the same way. */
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
