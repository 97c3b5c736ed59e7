// Checks that a message means the same to every JSON parser. That matters because it is forwarded as it was written.
import { isObject, type JsonObject, objectIn, repeatsMember, valuesIn } from '../../shared/json.ts';

/** Whether parsing lost something: a member that was given twice, or a number too large for a double. */
export function isLossy(text: string, parsed: unknown): boolean {
  for (const value of valuesIn(parsed)) if (typeof value === 'number' && !Number.isFinite(value)) return true;
  return repeatsMember(text, parsed);
}

const folded = (name: string): string => name.toUpperCase().toLowerCase();

/** Whether a key differs from one of `names` only in case. Some parsers, such as Go's, read `Method` as `method`. */
function disguises(object: JsonObject, names: string[]): boolean {
  return Object.keys(object).some((key) => !names.includes(key) && names.some((name) => folded(name) === folded(key)));
}

export const isCall = (message: unknown): boolean => isObject(message) && message.method === 'tools/call';

/** From MCP 2026-07-28, a request can carry answers to a server's questions. They affect a tool as arguments do. */
export const answersIn = (message: unknown): unknown => objectIn(objectIn(message).params).inputResponses ?? undefined;

export const needsVerdict = (message: unknown): boolean => isCall(message) || answersIn(message) !== undefined;

/** Returns the reason if a client's message must not be forwarded. */
export function flawIn(message: unknown): string | undefined {
  if (!isObject(message) || ('method' in message && typeof message.method !== 'string')) {
    return 'The message is not JSON-RPC 2.0.';
  }
  const { id, params } = message;
  const named = isCall(message) && isObject(params) ? params : {};
  if (
    disguises(message, ['id', 'method', 'params']) ||
    disguises(named, ['name', 'arguments']) ||
    disguises(objectIn(params), ['inputResponses'])
  ) {
    return "A member's name is in the wrong letter case.";
  }
  const isWhole = typeof named.name === 'string' && isObject(named.arguments ?? {}) && id != null;
  return isCall(message) && !isWhole ? 'A call needs an id, a name, and arguments that are an object.' : undefined;
}

/**
 * Replaces carriage returns with spaces. In JSON they can only be white space, but some readers treat them as line
 * ends.
 */
export const asLine = (text: string): string => `${text.trimEnd().replaceAll('\r', ' ')}\n`;
