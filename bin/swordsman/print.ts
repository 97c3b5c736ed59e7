// The printing that the owner's commands share.
import { once } from 'node:events';
import { errnoOf } from '../../shared/errors.ts';
import { createProgress, type Progress } from '../../shared/host/terminal.ts';

/** Prints lines that are already escaped, no faster than they are read. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  for (const line of lines) {
    if (process.stdout.write(`${line}\n`)) continue;
    // A reader that has gone, such as `head`, wants no more.
    await once(process.stdout, 'drain').catch((error) => process.exit(errnoOf(error) === 'EPIPE' ? 0 : 1));
  }
}

/** Runs slow work, and shows its progress. The first line that it gives names the work, and is repeated with the time. */
export async function whileShowing<T>(work: (show: Progress['show']) => Promise<T>): Promise<T> {
  const progress = createProgress();
  let ticks: NodeJS.Timeout | undefined;
  function show(line: string): void {
    const started = performance.now();
    if (ticks) progress.show(line);
    else
      ticks = setInterval(() => progress.show(`${line} (${Math.round((performance.now() - started) / 1000)} s)`), 1000);
  }
  try {
    return await work(show);
  } finally {
    clearInterval(ticks);
    progress.clear();
  }
}

export const UNSALTED =
  'An earlier release recorded calls with unsalted hashes, from which a password could be guessed. ' +
  '"sovereign report --session" shows those calls without them.';
