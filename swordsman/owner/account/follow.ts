// Lists calls as they are made, for a log system.

import { setTimeout as sleep } from 'node:timers/promises';
import { parseEntry } from '../../../shared/formats/ledger/entry.ts';
import type { UncheckedCall } from '../../../shared/host/unchecked.ts';
import type { Gate } from '../../gate/gate.ts';
import { readLinesBackwards } from '../../ledger/backwards.ts';
import { type CallQuery, type Listed, listCalls, uncheckedCalls } from './calls.ts';
import { type Account, withAccount } from './read.ts';

const POLL_MS = 250;

function lastSeq({ fd, size }: Account): number {
  for (const { text } of readLinesBackwards(fd, size)) {
    const entry = parseEntry(text, 0);
    if (entry) return entry.seq;
  }
  return 0;
}

/** Shows each call, and shows it again if its outcome comes later. It ends only if `show` or the disk fails. */
export async function followCalls(
  gate: Gate,
  { after, limit, ...query }: CallQuery,
  noted: () => Promise<UncheckedCall[]>,
  show: (listed: Iterable<Listed>) => Promise<void>,
): Promise<never> {
  let seen = after ?? 0;
  // An unchecked call has no entry number to resume from, so a reader that resumes gets only those from now on.
  let uncheckedTo = after === undefined ? '' : new Date().toISOString();
  for (let most = limit; ; most = undefined) {
    // The ledger is opened afresh, since a repair replaces it, and a rotation adds a key.
    await withAccount(gate, async (account) => {
      const upTo = lastSeq(account);
      const unchecked = uncheckedCalls(account, await noted(), query).filter(({ at }) => at > uncheckedTo);
      if (upTo > seen || unchecked.length > 0) {
        await show(listCalls(account, { ...query, limit: most, changedAfter: seen }, unchecked));
      }
      [seen, uncheckedTo] = [upTo, unchecked.at(-1)?.at ?? uncheckedTo];
    });
    await sleep(POLL_MS);
  }
}
