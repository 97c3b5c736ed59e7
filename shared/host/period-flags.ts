// The flags that name a period.
import { type Command, InvalidArgumentError } from 'commander';
import { TIME_EXAMPLES, typedTime } from '../typed-time.ts';

function timeFrom(text: string, edge: 'start' | 'end'): number {
  const ms = typedTime(text, Date.now(), edge);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError(`Give a time such as ${TIME_EXAMPLES}, or an ISO time.`);
}

/** Reads a bare date as a day in UTC, for commands that print their times in UTC. */
const wholeUtcDay = (text: string, clock: string): string =>
  /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T${clock}Z` : text;

export function withPeriod(command: Command, dates: 'local' | 'utc' = 'local'): Command {
  const parser = (edge: 'start' | 'end', clock: string) => (text: string) =>
    timeFrom(dates === 'utc' ? wholeUtcDay(text, clock) : text, edge);
  return command
    .option('--since <TIME>', 'from this time: today, 2pm, "monday 9:30", 2026-03-01, 2h', parser('start', '00:00'))
    .option('--until <TIME>', 'up to this time, or the end of this day', parser('end', '23:59:59.999'));
}
