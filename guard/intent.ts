// Checks a call against an intent. An intent says which values a call's arguments must have, and is valid for a short
// time.
import { digestOf } from '../shared/crypto.ts';
import { isObject, type JsonObject } from '../shared/json.ts';
import { budgetOf, loadPatterns, OverBudget } from './linear-pattern.ts';

/** The longest tool name, caller or id. */
export const MAX_NAME = 256;
const DEFAULT_TTL_MS = 30_000;
const PATTERN_STEPS = 5_000_000;

export const INTENT_FAULTS = {
  intent_malformed: 'The intent is not well formed.',
  intent_in_future: 'The intent is dated in the future.',
  intent_expired: 'The intent has expired.',
  intent_tool_mismatch: 'The intent is for another tool.',
  intent_arg_mismatch: 'An argument differs from what the intent binds it to.',
  intent_unbound_field: 'The intent is closed, and does not bind this argument.',
  intent_reused: 'This intent was used already.',
};

export interface IntentReason {
  type: keyof typeof INTENT_FAULTS;
  field?: string;
  binding_mode?: unknown;
  expected?: unknown;
  actual?: unknown;
  /** Fixed wording. */
  detail?: string;
}

interface Intent {
  intent_id: string;
  intent_type: string;
  issued_at: number;
  fields: Record<string, JsonObject>;
  ttl_ms?: number | null;
  tool?: string | null;
  closed?: boolean | null;
}

/**
 * The result of comparing an intent with a call. Only its expiry is left, which the Swordsman checks under its lock.
 */
export interface Binding {
  hash: string;
  /** Absent if it is malformed. */
  intent?: Intent;
  unbound: string[];
  reason?: IntentReason;
}

function shapeFault(intent: unknown): string | undefined {
  if (!isObject(intent)) return 'intent must be an object.';
  const isName = (value: unknown): boolean => typeof value === 'string' && value !== '' && value.length <= MAX_NAME;
  const { intent_id, intent_type, issued_at, ttl_ms, tool, closed, fields } = intent;
  if (!isName(intent_id) || !isName(intent_type)) return `intent_id and intent_type need 1 to ${MAX_NAME} characters.`;
  if (!Number.isFinite(issued_at)) return 'issued_at must be a number: Unix time in milliseconds.';
  if (ttl_ms != null && !(Number.isFinite(ttl_ms) && Number(ttl_ms) >= 0)) return 'ttl_ms must be a number from 0.';
  if (tool != null && !isName(tool)) return "tool must be a tool's name.";
  if (closed != null && typeof closed !== 'boolean') return 'closed must be true or false.';
  if (!isObject(fields) || !Object.values(fields).every(isObject)) return 'fields must map each name to {value}.';
  return undefined;
}

/** Past 2^53 − 1, different integers are read as the same number. */
export const isExactNumber = (value: number): boolean => Math.abs(value) <= Number.MAX_SAFE_INTEGER;

const DECIMAL = /^-?(0|[1-9]\d{0,30})(\.\d{1,30})?(e[+-]?\d{1,3})?$/i;
const digitsOf = (text: string): string => text.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');

function isNumber(number: number, other: unknown): boolean {
  if (!isExactNumber(number)) return false;
  if (typeof other !== 'string') return number === other;
  // Comparing the digits too refuses a string that only rounds to the number.
  return DECIMAL.test(other) && Number(other) === number && digitsOf(other) === digitsOf(String(number));
}

function isEqual(a: unknown, b: unknown): boolean {
  if (typeof a === 'number') return isNumber(a, b);
  if (typeof b === 'number') return isNumber(b, a);
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => isEqual(item, b[i]));
  if (!isObject(a) || !isObject(b)) return a === b;
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length && names.every((name) => Object.hasOwn(b, name) && isEqual(a[name], b[name]))
  );
}

function isNear({ value, tolerance }: JsonObject, actual: unknown): boolean {
  const allowed = tolerance ?? 0;
  if (typeof value !== 'number' || typeof actual !== 'number' || typeof allowed !== 'number') return false;
  return isExactNumber(actual) && Math.abs(value - actual) <= allowed;
}

async function firstMismatch({ fields }: Intent, args: JsonObject): Promise<IntentReason | undefined> {
  const spend = budgetOf(PATTERN_STEPS);
  for (const [field, bound] of Object.entries(fields)) {
    const mode = bound.binding_mode ?? 'exact';
    const reason: IntentReason = { type: 'intent_arg_mismatch', field, binding_mode: mode, expected: bound.value };
    if (!Object.hasOwn(args, field)) return reason;
    const actual = args[field];
    if (mode === 'exact' && isEqual(bound.value, actual)) continue;
    if (mode === 'numeric_tolerance' && isNear(bound, actual)) continue;
    if (mode !== 'pattern' || typeof actual !== 'string') return { ...reason, actual };
    try {
      const fits = bound.pattern ? (await loadPatterns())(bound.pattern, spend) : undefined;
      if (!fits) return { ...reason, actual, detail: 'Give a pattern with no look-around or back-reference.' };
      if (!fits(actual)) return { ...reason, actual };
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
      return { ...reason, detail: 'The patterns are too costly for arguments of this length.' };
    }
  }
  return undefined;
}

export async function bindIntent(given: unknown, tool: string, args: unknown): Promise<Binding> {
  const hash = digestOf(given);
  const detail = shapeFault(given) ?? (isObject(args) ? undefined : 'arguments must be an object.');
  if (detail || !isObject(args)) return { hash, unbound: [], reason: { type: 'intent_malformed', detail } };
  const intent = given as Intent;
  const unbound = Object.keys(args).filter((name) => !Object.hasOwn(intent.fields, name));
  const binding = { hash, intent, unbound };
  if ((intent.tool ?? tool) !== tool) {
    return { ...binding, reason: { type: 'intent_tool_mismatch', expected: intent.tool, actual: tool } };
  }
  const reason = await firstMismatch(intent, args);
  if (reason || !intent.closed || unbound.length === 0) return { ...binding, reason };
  return { ...binding, reason: { type: 'intent_unbound_field', field: unbound[0] } };
}

/** Why the intent does not allow the call at this moment, or undefined if it does. */
export function intentFault({ intent, reason }: Binding, now: number): IntentReason | undefined {
  if (!intent) return reason;
  if (intent.issued_at > now) return { type: 'intent_in_future', expected: now, actual: intent.issued_at };
  const expiry = intent.issued_at + (intent.ttl_ms ?? DEFAULT_TTL_MS);
  return now > expiry ? { type: 'intent_expired', expected: expiry, actual: now } : reason;
}
