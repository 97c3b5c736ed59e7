// Whether a secret was shown to a model lately, from the ledger.
import { CHAIN_WINDOW_MS } from '../../../guard/call/conclude.ts';
import type { Entry } from '../../../shared/formats/ledger/entry.ts';
import { isoToMs } from '../../../shared/time.ts';
import type { View } from '../../gate/kind.ts';

const timeOf = ({ at }: Entry): number => Number(isoToMs(at));

/**
 * An entry dated in the future was made while the clock was ahead. It is no younger than the first later entry with a
 * date that has come, and if there is none yet, the call that is being judged will be that entry.
 */
function madeBy({ history, now }: View, entry: Entry): number {
  if (timeOf(entry) <= now) return timeOf(entry);
  for (const later of history.from(entry.seq + 1)) if (timeOf(later) <= now) return timeOf(later);
  return now;
}

export function readRecently(view: View, tag: string): boolean {
  const read = view.history.newest(tag);
  return read !== undefined && view.now - madeBy(view, read) <= CHAIN_WINDOW_MS;
}
