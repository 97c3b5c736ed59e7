// What the delta formats are built from: their two errors, their rounding, their order and their dates.
import { CodedError } from '../../errors.ts';
import { canonical, type JsonObject } from '../../json.ts';
import { isoToMs } from '../../time.ts';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** The input fails a check. */
export function invalid(message: string, details?: JsonObject): CodedError {
  return new CodedError('VALIDATION_ERROR', message, details && { details });
}

/** The input is valid, and still cannot be processed. */
export function unworkable(message: string, details?: JsonObject): CodedError {
  return new CodedError('EXECUTION_ERROR', message, details && { details });
}

export const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';
export const isFiniteNumber = (value: unknown): value is number => Number.isFinite(value);

export const clamp = (x: number, least: number, most: number): number => Math.min(most, Math.max(least, x));
export const round8 = (x: number): number => Math.round(x * 1e8) / 1e8;
export const round2 = (x: number): number => Math.round(x * 100) / 100;

/** Canonical JSON that refuses a non-finite number, which `canonical` would write as null. */
export function finiteCanonical(value: unknown, what: string): string {
  return canonical(value, (scalar) => {
    if (typeof scalar !== 'number' || Number.isFinite(scalar)) return JSON.stringify(scalar);
    throw invalid(`A number in ${what} is not finite, so it cannot be hashed. Correct or remove it.`);
  });
}

/** The 32-bit hash in source and bundle ids. It makes names short, and secures nothing. */
export function shortHash(text: string): string {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
  return hash.toString(16).padStart(8, '0');
}

let collator: Intl.Collator | undefined;

/** For these characters ICU's order equals code-unit order, so our own ids can be sorted without loading a collator. */
const PLAIN_ID = /^[a-z\d-]*$/;

/** A sorted copy. Ids that differ but collate alike go by code unit, so that the order given never decides. */
export function collated<T extends { id: string }>(items: T[]): T[] {
  return items.toSorted(({ id: a }, { id: b }) => {
    const byCodeUnit = Number(a > b) - Number(a < b);
    if (PLAIN_ID.test(a) && PLAIN_ID.test(b)) return byCodeUnit;
    collator ??= new Intl.Collator('en-US');
    return collator.compare(a, b) || byCodeUnit;
  });
}

/** The zones that `Date.parse` knows: a name, or an offset after a time. */
const ZONE = /(?<![a-z])(z|utc?|gmt|[ecmp][sd]t)(?![a-z])|:\d\d?(\.\d+)? *([ap]m *)?[+-]\d/i;

/** The milliseconds of whatever `Date.parse` reads, or undefined. With no zone it is UTC, on every machine alike. */
export function datedMs(value: unknown): number | undefined {
  const iso = isoToMs(value);
  if (iso !== undefined || !isText(value)) return iso;
  const asWritten = Date.parse(value);
  if (Number.isNaN(asWritten)) return undefined;
  const text = value.replace(/\([^)]*\)?/g, ' ').trim();
  if (ZONE.test(text)) return asWritten;
  return [`${text} UTC`, `${text}Z`].map(Date.parse).find(Number.isFinite);
}

/** The time that an `asOf` argument names, if there is one. */
export function asOfMs(asOf: string | undefined): number | undefined {
  if (asOf === undefined) return undefined;
  const ms = datedMs(asOf);
  const year = new Date(ms ?? Number.NaN).getUTCFullYear();
  if (year >= 0 && year <= 9999) return ms;
  throw invalid('asOf is not a time. Give one such as 2026-06-05T00:00:00Z, or leave it out for now.');
}

/**
 * The relative spread of two numbers, unrounded. Throws if their mean overflows, since a spread of zero would read as
 * agreement.
 */
export function spreadOf(lo: number, hi: number, what: () => string): number {
  const mean = (Math.abs(hi) + Math.abs(lo)) / 2;
  if (hi - lo === 0) return 0;
  const spread = (hi - lo) / mean;
  if (Number.isFinite(mean) && Number.isFinite(spread)) return spread;
  throw unworkable(
    `The values of ${what()} have no finite difference. Give finite numbers, in another unit if need be.`,
  );
}
