// What can still be told of an event that cannot be read as a call, so that its denial is listed in the right session.
import { isObject, type JsonObject, objectIn, tryJson } from '../json.ts';

/** The members in which the clients name these, in order of preference. */
const SESSION = ['parentSession', 'session_id', 'sessionId', 'sessionID', 'conversation_id'];
const TOOL = ['tool_name', 'toolName', 'tool'];

export function labelsOf(event: unknown): { session: string | undefined; tool: string | undefined } {
  const members = isObject(event) ? { ...objectIn(event.input), ...event } : {};
  const first = (names: string[]): string | undefined =>
    names.map((name) => members[name]).find((value): value is string => typeof value === 'string' && value !== '');
  return { session: first(SESSION), tool: first(TOOL) };
}

/** The short members that name an event, from the two ends of JSON that is too large or too broken to parse. */
export function eventAtEdges(head: string, tail = ''): JsonObject {
  const members = ['hook_event_name', ...SESSION, ...TOOL].flatMap((name) => {
    const written = new RegExp(String.raw`"${name}"\s*:\s*("(?:[^"\\]|\\.){1,256}")`).exec(`${head}\n${tail}`)?.[1];
    return written ? [[name, tryJson(written)]] : [];
  });
  return Object.fromEntries(members);
}
