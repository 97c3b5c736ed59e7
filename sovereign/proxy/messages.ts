// A message is forwarded as it was written, so it must have one meaning to every JSON reader.
import { isObject, type JsonObject } from '../../shared/json.ts';

function membersWritten(text: string): number {
  let [count, inString] = [0, false];
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (character === '"') inString = !inString;
    else if (character === '\\') i++;
    else if (character === ':' && !inString) count++;
  }
  return count;
}

/** Whether parsing lost something: a member that was given twice, or a number too large for a double. */
export function isLossy(text: string, parsed: unknown): boolean {
  let members = 0;
  for (const pending = [parsed]; pending.length > 0; ) {
    const value = pending.pop();
    if (typeof value === 'number' && !Number.isFinite(value)) return true;
    if (value === null || typeof value !== 'object') continue;
    const children = Object.values(value);
    if (!Array.isArray(value)) members += children.length;
    for (const child of children) pending.push(child);
  }
  return members !== membersWritten(text);
}

/** Go's reader, among others, takes `Method` for `method`. */
function disguises(object: JsonObject, names: string[]): boolean {
  return Object.keys(object).some((key) => !names.includes(key) && names.includes(key.toUpperCase().toLowerCase()));
}

export const isCall = (message: unknown): boolean => isObject(message) && message.method === 'tools/call';

/** Why a client's message cannot be forwarded, if it cannot. */
export function flawIn(message: unknown): string | undefined {
  if (!isObject(message) || ('method' in message && typeof message.method !== 'string')) {
    return 'The message is not JSON-RPC 2.0.';
  }
  const { id, params } = message;
  const named = isCall(message) && isObject(params) ? params : {};
  if (disguises(message, ['id', 'method', 'params']) || disguises(named, ['name', 'arguments'])) {
    return "A member's name is in the wrong letter case.";
  }
  const isWhole = typeof named.name === 'string' && isObject(named.arguments ?? {}) && id != null;
  return isCall(message) && !isWhole ? 'A call needs an id, a name, and arguments that are an object.' : undefined;
}

/** In JSON a carriage return can only be white space, and some readers would end the line there. */
export const asLine = (text: string): string => `${text.trimEnd().replaceAll('\r', ' ')}\n`;
