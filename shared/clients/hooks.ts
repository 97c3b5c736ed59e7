// What several clients' hooks have in common.
import type { ToolCall } from '../call.ts';
import { CodedError } from '../errors.ts';
import { isObject, type JsonObject, objectIn, parseJson, tryJson } from '../json.ts';
import { shellWord } from '../text.ts';
import type { Answer, Fault, HookEvent, HookSettings, Notice, Origin } from './client.ts';

/** PowerShell takes curly quotes for straight ones. */
const powershellWord = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

function commandLine(argv: string[], platform: string): string {
  return platform === 'win32' ? `& ${argv.map(powershellWord).join(' ')}` : argv.map(shellWord).join(' ');
}

const NO_ANSWER = 'sovereign hook: Denied, because the hook was killed or did not start.';

/** The sentence for a hook whose program has been deleted. No command of ours is left, so it can only name the file. */
const deleted = (file: string): string =>
  `sovereign hook: Blocked, because sovereign-suite or its Node has been moved or deleted, so put it back or remove its hooks from ${file}.`;

/** The files that a command needs: Node and our script, or else the one program of a system install. */
const programsIn = (argv: string[]): string[] => argv.slice(0, argv[1]?.endsWith('.js') ? 2 : 1);

/**
 * Builds a command line that denies on any failure. Clients run the call on any exit code but 2, and some ignore a 2
 * with no reason, so every failure gives both. `file` is the settings file that holds the command. `denial` makes the
 * output for a client that reads the reason from stdout.
 */
export function failClosedLine(
  argv: string[],
  platform: string,
  file: string,
  denial?: (reason: string) => JsonObject,
): string {
  const line = commandLine(argv, platform);
  if (platform === 'win32') {
    const arePresent = programsIn(argv).map((program) => `(Test-Path -LiteralPath ${powershellWord(program)})`);
    const warn = (text: string): string => `[Console]::Error.WriteLine(${powershellWord(text)})`;
    const print = denial ? `${powershellWord(JSON.stringify(denial(deleted(file))))}; ` : '';
    const check = `if (-not (${arePresent.join(' -and ')})) { ${print}${warn(deleted(file))}; exit 2 }`;
    return `${check}; ${line}; if ($?) { exit 0 }; if ($LASTEXITCODE -ne 2) { ${warn(NO_ANSWER)} }; exit 2`;
  }
  const arePresent = programsIn(argv).map((_, index) => `[ -e "$${index + 1}" ]`);
  const print = denial ? `echo ${JSON.stringify(JSON.stringify(denial('$why')))}; ` : '';
  const check = `${arePresent.join(' && ')} || { why="${deleted('$0')}"; ${print}echo "$why" >&2; exit 2; }`;
  const script = `${check}; "$@"; case $? in 0) exit 0;; 2) exit 2;; esac; echo "${NO_ANSWER}" >&2; exit 2`;
  // The file's name is only shown, so it can lose the characters that would end a JSON string.
  const shown = shellWord(file.replace(/["\\\p{Cc}]/gu, '?'));
  // A client may use the user's own shell, such as fish, which has no `$?`. So the script is given to sh.
  return `/bin/sh -c '${script}' ${shown} ${line}`;
}

/** Claude Code and Codex then stop the call even if the shell itself is killed, or the hook runs out of time. */
export const BLOCKS_ON_FAILURE = { onFailure: 'block' };

/** Even a command that has been deleted is then no error in the client, and prints nothing. */
export function neverFailingLine(argv: string[], platform: string): string {
  const [line, script = ''] = [commandLine(argv, platform), programsIn(argv).at(-1)];
  if (platform === 'win32') return `if (Test-Path -LiteralPath ${powershellWord(script)}) { ${line} }; exit 0`;
  return `test -e ${shellWord(script)} && ${line} || true`;
}

/** The settings that Claude Code defined, and that others took up. */
export const PRE_TOOL_USE_SETTINGS: HookSettings = {
  events: [{ name: 'PreToolUse', matcher: '.*' }],
  notices: [{ name: 'PostToolUse', matcher: '.*' }, { name: 'UserPromptSubmit' }, { name: 'Stop' }],
  launch: (argv, platform, file) => ({ command: failClosedLine(argv, platform, file) }),
  launchNotice: (argv, platform) => ({ command: neverFailingLine(argv, platform) }),
  commandMember: 'command',
  timeout: { member: 'timeout', unitMs: 1000 },
  item: (handler) => ({ hooks: [{ type: 'command', ...handler }] }),
};

export function preToolUseProbe(command: string, cwd: string): JsonObject {
  return { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command }, cwd };
}

export function permissionOutput({ decision, reason }: Answer): JsonObject {
  const output = { hookEventName: 'PreToolUse', permissionDecision: decision, permissionDecisionReason: reason };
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

/** How a call ended. */
export type Ending = Pick<Notice & { type: 'outcome' }, 'outcome' | 'unfinished'>;

export const SUCCEEDED: Ending = { outcome: 'succeeded' };
export const FAILED: Ending = { outcome: 'failed' };
export const UNKNOWN: Ending = { outcome: 'ran' };
export const INTERRUPTED: Ending = { outcome: 'ran', unfinished: 'interrupted' };
export const IN_BACKGROUND: Ending = { outcome: 'ran', unfinished: 'background' };

/** The code is a number, or its digits. Anything else says nothing. */
export function endingByExitCode(code: unknown): Ending {
  if (typeof code !== 'number' && typeof code !== 'string') return UNKNOWN;
  return String(code) === '0' ? SUCCEEDED : FAILED;
}

export function endingOfMcpResult(result: unknown): Ending {
  if (objectIn(result).isError) return FAILED;
  return Array.isArray(objectIn(result).content) ? SUCCEEDED : UNKNOWN;
}

/** Reads the same members after a call, with `tool_response` or `error`. */
export function outcomeNotice(event: JsonObject, ending: Ending): Notice & { type: 'outcome' } {
  return {
    type: 'outcome',
    origin: originOf(event),
    call: toolCallOf(event),
    ...ending,
    durationMs: optionalNumber(event.duration_ms),
    result: event.tool_response ?? event.error,
  };
}

/**
 * Both clients use Claude Code's form of event, with a time and no mode. Only VS Code adds a transcript or a call's id.
 */
export function copilotOrVscode(event: JsonObject): 'copilot' | 'vscode' | undefined {
  const isBorrowed = /^(PreToolUse|PostToolUse|PostToolUseFailure|UserPromptSubmit|Stop|SessionEnd)$/.test(
    String(event.hook_event_name ?? event.hookEventName),
  );
  if (!isBorrowed || typeof event.timestamp !== 'string' || 'permission_mode' in event) return undefined;
  return 'transcript_path' in event || 'tool_use_id' in event ? 'vscode' : 'copilot';
}

/** Clients send their own news as a prompt, inside a tag such as `<task-notification>` or `<system_notification>`. */
const CLIENTS_OWN = /^\s*<([a-z_-]{0,40}(notification|message|reminder)|channel)[\s>]/;

export function promptNotice(event: JsonObject, origin = originOf(event)): Notice {
  const prompt = requiredText(event, 'prompt');
  const byAgent = origin.subagent !== undefined || CLIENTS_OWN.test(prompt.slice(0, 100));
  return { type: 'prompt', origin, prompt, ...(byAgent && { byAgent }), working_dir: optionalText(event.cwd) };
}

/** A subagent's last message is a result for the agent, and not the agent's word to the person. */
export function replyNotice(given: unknown, origin: Origin): Notice | undefined {
  const message = optionalText(given);
  return message && !origin.subagent ? { type: 'reply', origin, message } : undefined;
}

export function endNotice({ reason }: JsonObject, origin: Origin): Notice & { type: 'end' } {
  return { type: 'end', origin, reason: optionalText(reason) };
}

/** The events about a whole session, as Claude Code named them and others took up. */
export function sessionNotice(event: JsonObject): Notice | undefined {
  switch (event.hook_event_name) {
    case 'UserPromptSubmit':
      return promptNotice(event);
    case 'Stop':
      return replyNotice(event.last_assistant_message, originOf(event));
    case 'SessionEnd':
      return endNotice(event, originOf(event));
    default:
      return undefined;
  }
}

/** A note in Claude Code's form, which must name the event that it answers. */
export function additionalContext(text: string, event: JsonObject): JsonObject {
  const hookEventName = event.hook_event_name ?? event.hookEventName;
  return { hookSpecificOutput: { hookEventName, additionalContext: text } };
}
