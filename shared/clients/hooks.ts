// What several clients' hooks have in common.
import { CodedError } from '../errors.ts';
import { isObject, type JsonObject, parseJson, tryJson } from '../json.ts';
import { shellWord } from '../text.ts';
import type { Decision, Fault, HookEvent, HookSettings, Notice, Origin, Outcome, ToolCall } from './client.ts';

/** PowerShell takes curly quotes for straight ones. */
const powershellWord = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

export function commandLine(argv: string[], platform: string): string {
  return platform === 'win32' ? `& ${argv.map(powershellWord).join(' ')}` : argv.map(shellWord).join(' ');
}

const MOVED = 'Denied, because Node or the hook has moved. The owner must run sovereign setup again.';

/** Any exit but 2 lets a call through, so every failure is made a 2. */
export function failClosedLine(argv: string[], platform: string): string {
  const line = commandLine(argv, platform);
  if (platform === 'win32') return `${line}; if (-not $?) { exit 2 }`;
  // It has no brackets and no `$?`, because a client may run it in the user's own shell, such as fish.
  const areThere = argv.slice(0, 2).map((file) => `test -f ${shellWord(file)}`);
  return `${line} && exit 0; ${areThere.join(' && ')} || echo ${shellWord(MOVED)} >&2; exit 2`;
}

/** Even a command that cannot start is then no error in the client. */
export function neverFailingLine(argv: string[], platform: string): string {
  return commandLine(argv, platform) + (platform === 'win32' ? '; exit 0' : ' || true');
}

/** The settings that Claude Code defined, and that others took up. */
export const PRE_TOOL_USE_SETTINGS: HookSettings = {
  events: [{ name: 'PreToolUse', matcher: '.*' }],
  notices: [{ name: 'PostToolUse', matcher: '.*' }, { name: 'UserPromptSubmit' }],
  launch: (argv, platform) => ({ command: failClosedLine(argv, platform) }),
  launchNotice: (argv, platform) => ({ command: neverFailingLine(argv, platform) }),
  commandMember: 'command',
  timeout: { member: 'timeout', unitMs: 1000 },
  item: (handler) => ({ hooks: [{ type: 'command', ...handler }] }),
};

export function preToolUseProbe(command: string, cwd: string): JsonObject {
  return { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command }, cwd };
}

export function permissionOutput({ permission, reason }: Decision): JsonObject {
  const output = { hookEventName: 'PreToolUse', permissionDecision: permission, permissionDecisionReason: reason };
  return { hookSpecificOutput: output };
}

export function strictJsonFault({ file, text }: { file: string; text: string }): Fault | undefined {
  if (tryJson(text) !== undefined) return undefined;
  return { detail: 'Its file is read only as strict JSON.', fix: `Take comments and trailing commas out of ${file}.` };
}

export function badEvent(what: string): CodedError {
  return new CodedError(
    'bad_input',
    `The hook's input ${what}. Check --client, or run "sovereign setup --hook" again.`,
  );
}

export const optionalText = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? value : undefined;

export function requiredText(event: JsonObject, name: string): string {
  const text = optionalText(event[name]);
  if (text) return text;
  throw badEvent(`has no ${name}`);
}

export function toolInput({ tool_input: given }: JsonObject): JsonObject {
  const input = typeof given === 'string' ? parseJson(given || '{}', 'tool_input') : given;
  if (isObject(input)) return input;
  throw badEvent('has no object in tool_input');
}

export const optionalNumber = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);

export const originOf = (event: JsonObject): Origin => ({
  session: optionalText(event.session_id),
  subagent: optionalText(event.agent_id),
  callId: optionalText(event.tool_use_id),
});

const toolCallOf = (event: JsonObject): ToolCall => ({
  tool: requiredText(event, 'tool_name'),
  arguments: toolInput(event),
  working_dir: optionalText(event.cwd),
});

interface ToolEventForm {
  name: string;
  /** How the client spells an MCP tool's name. The two groups are the server and the tool. */
  mcpTool?: RegExp;
  canAsk: boolean;
}

/** Reads an event of `tool_name`, `tool_input` and `cwd`. */
export function readToolEvent(event: JsonObject, { name, mcpTool, canAsk }: ToolEventForm): HookEvent {
  if ((event.hook_event_name ?? name) !== name) throw badEvent(`is not a ${name} event`);
  const call = toolCallOf(event);
  const [, server, tool] = mcpTool?.exec(call.tool) ?? [];
  return { call, origin: originOf(event), canAsk, ...(tool && { mcp: { server, tool } }) };
}

/** Reads the same members after a call, with `tool_response` or `error`. */
export function outcomeNotice(event: JsonObject, outcome: Outcome): Notice & { type: 'outcome' } {
  return {
    type: 'outcome',
    origin: originOf(event),
    call: toolCallOf(event),
    outcome,
    durationMs: optionalNumber(event.duration_ms),
    result: event.tool_response ?? event.error,
  };
}

/** Both borrow Claude Code's form, but give the time and no mode. Only VS Code gives a transcript or a call's id. */
export function copilotOrVscode(event: JsonObject): 'copilot' | 'vscode' | undefined {
  const isBorrowed = /^(PreToolUse|PostToolUse|UserPromptSubmit)$/.test(
    String(event.hook_event_name ?? event.hookEventName),
  );
  if (!isBorrowed || typeof event.timestamp !== 'string' || 'permission_mode' in event) return undefined;
  return 'transcript_path' in event || 'tool_use_id' in event ? 'vscode' : 'copilot';
}

export function promptNotice(event: JsonObject, origin = originOf(event)): Notice {
  return { type: 'prompt', origin, prompt: requiredText(event, 'prompt'), working_dir: optionalText(event.cwd) };
}
