// What several clients' hooks have in common.
import { CodedError } from '../errors.ts';
import { isObject, type JsonObject, parseJson } from '../json.ts';
import { shellWord } from '../text.ts';
import type { HookEvent, HookSettings, Notice, Origin, Outcome, ToolCall } from './client.ts';

/** PowerShell takes curly quotes for straight ones. */
const powershellWord = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

export function commandLine(argv: string[], platform: string): string {
  return platform === 'win32' ? `& ${argv.map(powershellWord).join(' ')}` : argv.map(shellWord).join(' ');
}

/** Any exit but 2 lets a call through, so every failure is made a 2. */
export function failClosedLine(argv: string[], platform: string): string {
  return commandLine(argv, platform) + (platform === 'win32' ? '; if (-not $?) { exit 2 }' : ' || exit 2');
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
  mcpTool: RegExp;
  canAsk: boolean;
}

/** Reads an event of `tool_name`, `tool_input` and `cwd`. */
export function readToolEvent(event: JsonObject, { name, mcpTool, canAsk }: ToolEventForm): HookEvent {
  if ((event.hook_event_name ?? name) !== name) throw badEvent(`is not a ${name} event`);
  const call = toolCallOf(event);
  const [, server, tool] = mcpTool.exec(call.tool) ?? [];
  return { call, origin: originOf(event), canAsk, ...(tool && { mcp: { server, tool } }) };
}

/** Reads the same members after a call, with `tool_response` or `error`. */
export function outcomeNotice(event: JsonObject, outcome: Outcome): Notice {
  return {
    type: 'outcome',
    origin: originOf(event),
    call: toolCallOf(event),
    outcome,
    durationMs: optionalNumber(event.duration_ms),
    result: event.tool_response ?? event.error,
  };
}

export function promptNotice(event: JsonObject, origin = originOf(event)): Notice {
  return { type: 'prompt', origin, prompt: requiredText(event, 'prompt'), working_dir: optionalText(event.cwd) };
}
