import { expect, test, vi } from 'vitest';
import { typedTime } from '../../shared/typed-time.ts';

vi.stubEnv('TZ', 'America/New_York');
/** A Monday morning, the day after the clocks went forward. */
const NOW = Date.parse('2026-03-09T10:00-04:00');

test.each([
  ['today', '2026-03-09T00:00-04:00'],
  [' Yesterday ', '2026-03-08T00:00-05:00'],
  ['2pm', '2026-03-09T14:00-04:00'],
  ['12:30 AM', '2026-03-09T00:30-04:00'],
  ['yesterday at noon', '2026-03-08T12:00-04:00'],
  ['fri 9:05', '2026-03-06T09:05-05:00'],
  ['2026-03-01', '2026-03-01T00:00-05:00'],
  ['2026-03-01 14:30', '2026-03-01T14:30-05:00'],
  ['2026-03-01T14:30', '2026-03-01T14:30Z'],
  ['2h', '2026-03-09T08:00-04:00'],
  ['10 minutes ago', '2026-03-09T09:50-04:00'],
])('%j is %s', (typed, time) => {
  expect(typedTime(typed, NOW)).toBe(Date.parse(time));
});

test('a day, a minute and a second each end at their last millisecond', () => {
  expect(typedTime('5:58', NOW, 'end')).toBe(Date.parse('2026-03-09T05:59-04:00') - 1);
  expect(typedTime('5:58:07', NOW, 'end')).toBe(Date.parse('2026-03-09T05:58:08-04:00') - 1);
  expect(typedTime('yesterday', NOW, 'end')).toBe(Date.parse('2026-03-09T00:00-04:00') - 1);
});

test.each(['', '14', '13pm', '24:00', '2 months', '2026-02-30', '2026-13-01', '3/4', 'soon'])(
  '%j is refused',
  (typed) => {
    expect(typedTime(typed, NOW)).toBeUndefined();
  },
);
