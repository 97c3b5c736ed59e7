// Shortens an outcome to fit in one message. A client may repeat a call's content in its result, so the outcome of a 6
// MB write is over the limit.
import type { Notice } from '../../shared/clients/client.ts';
import { isObject } from '../../shared/json.ts';
import { MAX_BYTES, MIB } from '../../shared/limits.ts';

/** The most that is read of an event that may be an outcome. */
export const MOST_EVENT_BYTES = 64 * MIB;
/** The rest of a message is for the project's secret files and the like. */
const ROOM = MAX_BYTES - MIB;

/** A copy in which each text keeps `most` characters at each end, and each list a hundredth as many items. */
function cut(value: unknown, most: number): unknown {
  if (typeof value === 'string')
    return value.length > 2 * most ? `${value.slice(0, most)}\n[…]\n${value.slice(-most)}` : value;
  if (Array.isArray(value)) return value.slice(0, most / 100).map((item) => cut(item, most));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, cut(member, most)]));
}

const fits = (notice: Notice): boolean => Buffer.byteLength(JSON.stringify(notice)) <= ROOM;

/** Cuts the result before the arguments, because an outcome with no id is matched to its call by the arguments. */
export function fitted<Outcome extends Notice & { type: 'outcome' }>(outcome: Outcome): Outcome {
  if (fits(outcome)) return outcome;
  const shorterCall = { ...outcome.call, arguments: cut(outcome.call.arguments, 100_000) };
  for (const call of [outcome.call, shorterCall]) {
    for (const most of [1_000_000, 100_000, 2000]) {
      const shorter = { ...outcome, call, result: cut(outcome.result, most) };
      if (fits(shorter)) return shorter;
    }
  }
  return { ...outcome, call: shorterCall, result: '[…]' };
}
