// Times as people type them, in the zone of the machine that reads them.
import { isoToMs } from './time.ts';

export const TIME_EXAMPLES = 'today, yesterday, monday, 2pm, "yesterday 14:30", 2026-03-01, 30m, "2 hours ago"';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

/** Such as `2h` and `10 minutes ago`, and not `2 months`. */
const AGE = /^(\d{1,9}) ?(s|m|h|d|w|(?:sec|second|min|minute|hour|day|week)s?)(?: ago)?$/;
/** Such as `yesterday`, `2026-03-01 14:30` and `2pm`. */
const DAY_AND_CLOCK = /^([a-z]+|\d{4}-\d\d-\d\d)?(?:^|$| (?:at )?)(\d.*)?$/;
/** Such as `2pm` and `14:30:05`, and not `14`. */
const CLOCK = /^(\d\d?)(?=:| ?[ap]m)(?::([0-5]\d)(?::([0-5]\d))?)? ?([ap]m)?$/;

/** Midnight at the start of a named day. A weekday means the most recent one, which may be today. */
function dayOf(word: string, now: number): Date | undefined {
  if (/^\d/.test(word)) {
    const day = new Date(`${word}T00:00`);
    // The 30th of February would be read as a day in March.
    return day.getDate() === Number(word.slice(-2)) ? day : undefined;
  }
  const today = new Date(now);
  const weekday = WEEKDAYS.findIndex((name) => word === name || word === name.slice(0, 3));
  const back = weekday < 0 ? ['today', 'yesterday'].indexOf(word) : (today.getDay() - weekday + 7) % 7;
  return back < 0 ? undefined : new Date(today.getFullYear(), today.getMonth(), today.getDate() - back);
}

function atClock(day: Date, clock: string, edge: 'start' | 'end'): number | undefined {
  const [, hour, minute = 0, second, half] = CLOCK.exec(clock) ?? [];
  const hours = Number(hour);
  if (!(half ? hours >= 1 && hours <= 12 : hours <= 23)) return undefined;
  const hourOfDay = half ? (hours % 12) + (half === 'pm' ? 12 : 0) : hours;
  const start = day.setHours(hourOfDay, Number(minute), Number(second ?? 0));
  return edge === 'start' ? start : start + (second ? 999 : 59_999);
}

/**
 * Parses a typed time. `edge` picks the first or last millisecond of the day, minute or second that was named. An ISO
 * time with a `T` and no zone is UTC.
 */
export function typedTime(typed: string, now: number, edge: 'start' | 'end' = 'start'): number | undefined {
  if (/\dT\d/.test(typed)) return isoToMs(typed.trim());
  const text = typed
    .trim()
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/\bnoon$/, '12pm');
  if (text === 'now') return now;
  const [, count, unit = ''] = AGE.exec(text) ?? [];
  if (count) return now - Number(count) * (UNIT_MS[unit.charAt(0)] as number);
  const [whole, word = 'today', clock] = DAY_AND_CLOCK.exec(text) ?? [];
  const day = whole ? dayOf(word, now) : undefined;
  if (!day) return undefined;
  if (clock) return atClock(day, clock, edge);
  return edge === 'start' ? day.getTime() : day.setHours(23, 59, 59, 999);
}
