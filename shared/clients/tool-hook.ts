// Some clients can run a hook by calling a tool of an MCP server, which spares a process for each call.
import { isObject, type JsonObject, tryJson } from '../json.ts';

export interface ToolHook {
  /** The client's command, which gives its version. */
  program: string;
  /** The first version known to stop the call when the tool cannot be reached. */
  since: string;
  /** For each event that goes this way, the members to send. */
  members: Record<string, string[]>;
  /** Variables that say where the client's files are, and that it would not pass on to a server. */
  variables?: string[];
}

export const HOOK_TOOL = 'hook';

/** A project's server replaces the user's of the same name. So the name ends in random digits that no project knows. */
export const HOOK_SERVER_PREFIX = 'sovereign-hook-';

export const isHookServerName = (name: unknown): name is string =>
  typeof name === 'string' && /^sovereign-hook-[0-9a-f]{16}$/.test(name);

export const CALL_MEMBERS = ['session_id', 'cwd', 'permission_mode', 'tool_name', 'tool_input', 'tool_use_id'];

/** The members of a handler that sends one event to the server. */
export function toolHandler(server: string, event: string, members: string[], decides: boolean): JsonObject {
  const input = { hook_event_name: event, ...Object.fromEntries(members.map((name) => [name, `\${${name}}`])) };
  // Without onFailure, a call runs whenever the server is down.
  return { type: 'mcp_tool', server, tool: HOOK_TOOL, input, ...(decides && { onFailure: 'block' }) };
}

/** The event as a command would get it. Claude Code writes every member as text, and an absent one as no text. */
export function eventFromInput(input: JsonObject): JsonObject {
  const event = Object.fromEntries(
    Object.entries(input).filter(([name, value]) => value !== '' || name === 'tool_response'),
  );
  const { duration_ms: duration, tool_response: response } = event;
  if (typeof duration === 'string') event.duration_ms = tryJson(duration);
  const parsed = typeof response === 'string' ? tryJson(response) : undefined;
  if (isObject(parsed) || Array.isArray(parsed)) event.tool_response = parsed;
  return event;
}
