// What the JevGuard tools have in common: how they read booleans and numbers, and how they fail.
import * as z from 'zod';
import type { CodedError } from '../errors.ts';
import type { JsonObject } from '../json.ts';

function asBoolean(value: unknown): unknown {
  const word = typeof value === 'string' || typeof value === 'number' ? String(value).trim().toLowerCase() : 'neither';
  if (['true', '1', 'yes', 'on'].includes(word)) return true;
  return ['false', '0', 'no', 'off', ''].includes(word) ? false : value;
}

/** Also takes 0, 1, and the words true, yes, on, false, no and off. */
export const looseBoolean = z.preprocess(asBoolean, z.boolean());

/** Also takes a numeric string. */
export function looseNumber(least: number, most: number): z.ZodType<number> {
  const asNumber = (value: unknown): unknown => (typeof value === 'string' && value.trim() ? Number(value) : value);
  return z.preprocess(asNumber, z.number().min(least).max(most));
}

export const filledString = z.string().refine((text) => text.trim() !== '', 'It must not be blank');

/** The arguments that concern only a call upstream. */
export const upstreamArguments = { bypass_cache: looseBoolean.optional(), timeout: looseNumber(0.1, 300).optional() };

const MANUAL_REVIEW = 'MANUAL_REVIEW_REQUIRED';

/** An error names its own `error_type` in `extra`, if it is neither bad input nor a fault of ours. */
export function errorPayload({ code, message, extra }: CodedError, given: JsonObject): JsonObject {
  const usual = code === 'internal_error' || code === 'io_error' ? 'RuntimeError' : 'ValueError';
  return {
    status: 'error',
    success: false,
    error_type: 'mock_answers' in given || '_mock_answers' in given ? 'SecurityError' : usual,
    message,
    code,
    verdict: MANUAL_REVIEW,
    fallback_action: MANUAL_REVIEW,
    ...extra,
  };
}
