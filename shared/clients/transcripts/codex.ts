// Codex's rollouts: a line for each item of the Responses API, after one that describes the session.
import { isObject, type JsonObject, listIn, objectIn, textIn, tryJson } from '../../json.ts';
import type { TranscriptFormat, Turn } from './transcript.ts';

/** Context that the client sends in the user's role, although the person did not type it. */
const NOT_TYPED = /^\s{0,9}(<[a-z_]{3,40}[ >]|# AGENTS\.md instructions)/;

function callOf({ type, name, namespace, input, action, arguments: given }: JsonObject): {
  tool: string;
  arguments: JsonObject;
} {
  if (type === 'local_shell_call') return { tool: 'shell', arguments: { command: objectIn(action).command } };
  if (type === 'web_search_call') return { tool: 'web_search', arguments: objectIn(action) };
  const server = textIn(namespace).startsWith('mcp__') ? `${textIn(namespace).replace(/__$/, '')}__` : '';
  const args = type === 'custom_tool_call' ? { input } : objectIn(isObject(given) ? given : tryJson(textIn(given)));
  return { tool: server + textIn(name), arguments: args };
}

/**
 * Unwraps a tool's output. The client puts a few header lines before it, or wraps it in an object with the exit code.
 */
function outputOf(given: unknown): unknown {
  if (Array.isArray(given))
    return { content: given.map((item) => ({ type: 'text', text: outputOf(textIn(objectIn(item).text)) })) };
  if (typeof given !== 'string') return given;
  const wrapped = given.startsWith('{"output":') ? objectIn(tryJson(given)).output : undefined;
  const text = textIn(wrapped) || given.replace(/^(Chunk ID|Exit code|Wall time):(.*\n){1,6}?Output:\n?/, '');
  return text.startsWith('[{"type":"text"') ? (tryJson(text) ?? text) : text;
}

const PATCH_VERBS: Record<string, string> = { add: 'Add', delete: 'Delete', update: 'Update' };

function patchOf(changes: JsonObject): string {
  const files = Object.entries(changes).map(([file, given]) => {
    const { type, content, unified_diff: diff } = objectIn(given);
    const lines = type === 'add' ? textIn(content).replace(/^/gm, '+') : textIn(diff);
    return `*** ${PATCH_VERBS[textIn(type)] ?? 'Update'} File: ${file}\n${lines}\n`;
  });
  return `*** Begin Patch\n${files.join('')}*** End Patch\n`;
}

/** Newer models call their tools from a script, and the client notes each such call once it has ended. */
function scriptedCall(item: JsonObject): { tool: string; arguments: JsonObject; result?: unknown } | undefined {
  switch (item.type) {
    case 'McpToolCall':
      return { tool: `mcp__${item.server}__${item.tool}`, arguments: objectIn(item.arguments), result: item.result };
    case 'CommandExecution':
      return { tool: 'shell', arguments: { command: item.command }, result: item.aggregated_output };
    case 'FileChange':
      return { tool: 'apply_patch', arguments: { input: patchOf(objectIn(item.changes)) } };
    default:
      return undefined;
  }
}

function reader(): (line: JsonObject) => Turn[] | undefined {
  let session: string | undefined;
  let folder: string | undefined;
  let isSubagent = false;
  let searches = 0;
  /** The ids of calls that have their own line in the rollout, and so must not be counted again when they end. */
  const direct = new Set<string>();

  function readEnded(item: JsonObject, at: string | undefined): Turn[] {
    const [id, made] = [textIn(item.id), scriptedCall(item)];
    if (!made || direct.delete(id)) return [];
    const { result, ...call } = made;
    const cwd = textIn(item.cwd).replace(/^file:\/\/(\/(?=[a-z]:))?/i, '');
    return [
      { type: 'call', session, id, call: { ...call, working_dir: cwd || folder }, at },
      { type: 'result', session, id, failed: item.status === 'failed', result },
    ];
  }

  function readItem(item: JsonObject, at: string | undefined): Turn[] {
    const type = textIn(item.type);
    const id = textIn(item.call_id) || textIn(item.id);
    if (type.endsWith('_output'))
      return [{ type: 'result', session, id, failed: false, result: outputOf(item.output) }];
    if (type.endsWith('_call')) {
      // Skip the script itself, which is JavaScript and not a command. Each call that it makes is read when that call
      // ends.
      if (type === 'custom_tool_call' && item.name === 'exec') return [];
      direct.add(id);
      const call = { ...callOf(item), working_dir: folder };
      return call.tool ? [{ type: 'call', session, id: id || `${session}-${++searches}`, call, at }] : [];
    }
    if (type !== 'message' || item.role !== 'user' || isSubagent) return [];
    const texts = listIn(item.content).map((block) => textIn(objectIn(block).text));
    return texts.filter((text) => !NOT_TYPED.test(text)).map((text) => ({ type: 'prompt', session, text }));
  }

  return ({ type, payload, timestamp }) => {
    if (!isObject(payload)) return undefined;
    if (type === 'response_item') return readItem(payload, textIn(timestamp) || undefined);
    if (type === 'event_msg') {
      if (payload.type === 'item_completed') return readEnded(objectIn(payload.item), textIn(timestamp) || undefined);
      const text = payload.type === 'user_message' && !isSubagent && textIn(payload.message);
      return text ? [{ type: 'prompt', session, text }] : [];
    }
    if (type !== 'session_meta' && type !== 'turn_context') return undefined;
    if (type === 'session_meta') {
      session ??= textIn(payload.id) || undefined;
      isSubagent ||= 'subagent' in objectIn(payload.source);
    }
    folder = textIn(payload.cwd) || folder;
    return [];
  };
}

export const codexTranscript: TranscriptFormat = { client: 'codex', reader };
