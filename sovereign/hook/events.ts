// Reads what each client says that it is about to do.
import { CodedError } from '../../shared/errors.ts';
import { isObject, type JsonObject, parseJson } from '../../shared/json.ts';
import type { HookClient } from '../clients/places.ts';
import type { Call } from '../evidence.ts';

export interface HookEvent {
  call: Call;
  /** Whether the client would put a question to a person. */
  canAsk: boolean;
  /** Set if the call goes to an MCP server. Only Cursor says how that server is reached. */
  mcp?: { server: string | undefined; tool: string; reachedBy?: string | undefined };
}

function badEvent(what: string): CodedError {
  return new CodedError(
    'bad_input',
    `The hook's input ${what}. Check --client, or run "sovereign setup --hook" again.`,
  );
}

const optional = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

function required(event: JsonObject, name: string): string {
  const text = optional(event[name]);
  if (text) return text;
  throw badEvent(`has no ${name}`);
}

function argumentsOf({ tool_input: given }: JsonObject): JsonObject {
  const input = typeof given === 'string' ? parseJson(given || '{}', 'tool_input') : given;
  if (isObject(input)) return input;
  throw badEvent('has no object in tool_input');
}

function fromPreToolUse(event: JsonObject, client: HookClient): HookEvent {
  if ((event.hook_event_name ?? 'PreToolUse') !== 'PreToolUse') throw badEvent('is not a PreToolUse event');
  const name = required(event, 'tool_name');
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  const unattended = event.permission_mode === 'bypassPermissions' || event.permission_mode === 'dontAsk';
  return {
    call: { tool: name, arguments: argumentsOf(event), working_dir: optional(event.cwd) },
    // Codex takes a question for a failed hook, and runs the call.
    canAsk: client === 'claude-code' && !unattended,
    ...(tool && { mcp: { server, tool } }),
  };
}

function fromCursor(event: JsonObject): HookEvent {
  const [root] = Array.isArray(event.workspace_roots) ? event.workspace_roots : [];
  // On Windows a root is written as in a URL: /c:/project.
  const working_dir = (optional(event.cwd) ?? optional(root))?.replace(/^\/(?=[a-z]:)/i, '');
  const eventOf = (tool: string, input: JsonObject, canAsk: boolean): HookEvent => ({
    call: { tool, arguments: input, working_dir },
    canAsk,
  });
  switch (event.hook_event_name ?? 'beforeMCPExecution') {
    case 'beforeShellExecution':
      return eventOf('Shell', { command: required(event, 'command') }, true);
    case 'beforeReadFile':
      return eventOf('Read', { file_path: required(event, 'file_path') }, false);
    case 'preToolUse':
      return eventOf(required(event, 'tool_name').replace(/^MCP:/, 'mcp__unknown__'), argumentsOf(event), false);
    case 'beforeMCPExecution': {
      const [server, tool] = [optional(event.mcp_server_name), required(event, 'tool_name')];
      const name = `mcp__${server?.replace(/[^\w-]/g, '_') ?? 'unknown'}__${tool}`;
      const reachedBy = optional(event.url) ?? optional(event.command);
      return { ...eventOf(name, argumentsOf(event), true), mcp: { server, tool, reachedBy } };
    }
    default:
      throw badEvent('is not an event that comes before a call');
  }
}

export function readEvent(event: unknown, client: HookClient): HookEvent {
  if (!isObject(event)) throw badEvent('is not an object');
  return client === 'cursor' ? fromCursor(event) : fromPreToolUse(event, client);
}
