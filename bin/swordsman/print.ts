// The printing that the owner's commands share.
import { once } from 'node:events';
import { errnoOf } from '../../shared/errors.ts';
import { createProgress, type Progress } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import type { WatchChecks } from '../../swordsman/owner/commands/ledger.ts';

export const entries = (count: number): string => counted(count, 'entry', 'entries');

/** Prints lines that are already escaped, no faster than they are read. Returns how many there were. */
export async function printLines(lines: Iterable<string>): Promise<number> {
  let count = 0;
  for (const line of lines) {
    count++;
    if (process.stdout.write(`${line}\n`)) continue;
    // A reader that has gone, such as `head`, wants no more.
    await once(process.stdout, 'drain').catch((error) => process.exit(errnoOf(error) === 'EPIPE' ? 0 : 1));
  }
  return count;
}

/** Runs slow work, and shows its progress. Whenever it has nothing of its own to show, `doing` and the time are shown. */
export async function whileShowing<T>(doing: string, work: (show: Progress['show']) => Promise<T>): Promise<T> {
  const { show, clear } = createProgress();
  const started = performance.now();
  const ticks = setInterval(() => show(`${doing} (${Math.round((performance.now() - started) / 1000)} s)`), 1000);
  try {
    return await work(show);
  } finally {
    clearInterval(ticks);
    clear();
  }
}

/** The same, for work that checks a whole ledger. */
export const showingChecks =
  (doing: string): WatchChecks =>
  (work) =>
    whileShowing(doing, (show) =>
      work(({ seq }, share) => {
        if (seq % 1000 === 0) show(`Checked ${entries(seq)} (${Math.min(100, Math.floor(share * 100))}%)`);
      }),
    );

export const UNSALTED =
  'An earlier release recorded calls with unsalted hashes, from which a password could be guessed. ' +
  '"sovereign report --session" shows those calls without them.';
