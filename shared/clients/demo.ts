// The client whose part `sovereign demo` plays, and the events that it would send to the hook.
import { type JsonObject, objectIn, textIn, tryJson } from '../json.ts';
import { claudeCode } from './claude-code.ts';

export const DEMO_CLIENT: string = claudeCode.name;
const SESSION = 'demo';

export interface DemoCall {
  id: string;
  cwd: string;
  tool: string;
  input: JsonObject;
  result?: string;
  error?: string;
}

/** The question that the client would show, given what the hook printed. */
export const demoQuestion = (printed: string): string =>
  textIn(objectIn(objectIn(tryJson(printed)).hookSpecificOutput).permissionDecisionReason);

export function demoPrompt(cwd: string, prompt: string): JsonObject {
  return { session_id: SESSION, cwd, hook_event_name: 'UserPromptSubmit', prompt };
}

export function demoEvents({ id, cwd, tool, input, result, error }: DemoCall): {
  before: JsonObject;
  after: JsonObject;
} {
  const call = { session_id: SESSION, cwd, tool_name: tool, tool_input: input, tool_use_id: id };
  const ending = error
    ? { hook_event_name: 'PostToolUseFailure', error }
    : { hook_event_name: 'PostToolUse', tool_response: result };
  return { before: { ...call, hook_event_name: 'PreToolUse' }, after: { ...call, ...ending } };
}
