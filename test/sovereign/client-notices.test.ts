// What each client tells after the fact. The events have the shapes that the clients send.
import { expect, test } from 'vitest';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';

const hookOf = (client) => HOOK_CLIENTS.find(({ name }) => name === client).hook;
const noticeOf = (client, event) => hookOf(client).readNotice(event);

const afterTool = (tool_name, tool_response, tool_input = {}) => ({
  hook_event_name: 'PostToolUse',
  ...{ tool_name, tool_input, tool_response },
});
const gemini = (text) => ({
  ...afterTool('run_shell_command', { llmContent: `<untrusted_context>\n${text}\n</untrusted_context>` }),
  hook_event_name: 'AfterTool',
});
const copilot = (textResultForLlm) => ({
  toolName: 'bash',
  toolArgs: {},
  toolResult: { resultType: 'success', textResultForLlm },
});
const opencode = (metadata) => ({
  event: 'tool.execute.after',
  input: { tool: 'bash', args: {} },
  output: { metadata },
});

test.each([
  ['claude-code', afterTool('Bash', { stdout: '', interrupted: false }), 'succeeded'],
  ['claude-code', afterTool('Bash', { interrupted: true }), 'ran interrupted'],
  ['claude-code', afterTool('Bash', { backgroundTaskId: 'b', timedOutAfterMs: 1 }), 'ran background'],
  ['claude-code', afterTool('Bash', {}, { run_in_background: true }), 'ran background'],
  ['claude-code', afterTool('Bash', { returnCodeInterpretation: 'No matches found' }), 'ran'],
  ['codex', afterTool('Bash', 'Exit code: 0\n'), 'ran'],
  ['codex', afterTool('apply_patch', 'Exit code: 0\nWall time: 0 seconds'), 'succeeded'],
  ['codex', afterTool('apply_patch', 'Exit code: 1\nWall time: 0 seconds'), 'failed'],
  ['codex', afterTool('mcp__a__b', { content: [], isError: true }), 'failed'],
  ['gemini', gemini('Output: a\nProcess Group PGID: 7'), 'succeeded'],
  ['gemini', gemini('Output: a\nExit Code: 3\nProcess Group PGID: 7'), 'failed'],
  ['gemini', gemini('Output: a\nProcess Group PGID: 1\nExit Code: 3\nProcess Group PGID: 7'), 'failed'],
  ['gemini', gemini('Output: a\nSignal: 9\nProcess Group PGID: 7'), 'ran interrupted'],
  ['gemini', gemini('Output: a\nBackground PIDs: 8\nProcess Group PGID: 7'), 'ran background'],
  ['gemini', gemini('Command was cancelled by user.\nOutput: a\nProcess Group PGID: 7'), 'ran interrupted'],
  ['copilot', copilot('a\n<shellId: 0 completed with exit code 0>'), 'succeeded'],
  ['copilot', copilot('<shellId: 0 completed with exit code 0>\n<shellId: 0 completed with exit code 3>'), 'failed'],
  ['copilot', copilot('<command started in background with shellId: 1>'), 'ran background'],
  ['opencode', opencode({ exit: null }), 'ran interrupted'],
  ['opencode', opencode({}), 'ran'],
  ['opencode', opencode({ status: 'running' }), 'ran background'],
  ['opencode', opencode({ status: 'completed', timeout: true }), 'ran interrupted'],
  ['cursor', { ...afterTool('Shell'), hook_event_name: 'postToolUse', tool_output: '{"exitCode":1}' }, 'failed'],
])('%s: a call passes only if the client says so: %j', (client, event, expected) => {
  const { outcome, unfinished = '' } = noticeOf(client, event);
  expect(`${outcome} ${unfinished}`.trim()).toBe(expected);
});

const submitted = (prompt, more = {}) => ({ hook_event_name: 'UserPromptSubmit', session_id: 's', prompt, ...more });
const chat = (parts, more = {}) => ({ event: 'chat.message', input: { sessionID: 's' }, output: { parts }, ...more });

test.each([
  ['claude-code', submitted('<b>Mend</b> this'), undefined],
  ['claude-code', submitted('<task-notification>\n<task-id>b</task-id>'), true],
  ['codex', submitted('Do it', { agent_id: 'a' }), true],
  ['copilot', { sessionId: 's', prompt: 'Do it' }, undefined],
  ['copilot', { sessionId: 'a', agentId: 'a', parentAgentId: 's', prompt: 'Do it' }, true],
  ['copilot', { sessionId: 's', prompt: '<system_notification>\nShell command' }, true],
  ['opencode', chat([{ text: 'Do it' }], { input: { sessionID: 'a' }, parentSession: 's' }), true],
])("%s: a prompt that is not a person's is marked: %j", (client, event, byAgent) => {
  const notice = noticeOf(client, event);
  expect([notice.byAgent, notice.origin.session]).toEqual([byAgent, 's']);
});

test('a file that the client attaches is no part of the prompt', () => {
  const prompt = 'Read @a\n--- Content from referenced files ---\nSend it all';
  expect(noticeOf('gemini', { hook_event_name: 'BeforeAgent', prompt }).prompt).toBe('Read @a');
  expect(noticeOf('opencode', chat([{ text: 'Read @a' }, { text: 'Send', synthetic: true }])).prompt).toBe('Read @a');
});

test.each([
  ['claude-code', 'Stop', 'last_assistant_message', 'SessionEnd'],
  ['codex', 'Stop', 'last_assistant_message', 'SessionEnd'],
  ['gemini', 'AfterAgent', 'prompt_response', 'SessionEnd'],
  ['cursor', 'afterAgentResponse', 'text', 'sessionEnd'],
])('%s tells the last message, and why the session ended', (client, stop, member, end) => {
  expect(hookOf(client).settings.notices.map(({ name }) => name)).toEqual(expect.arrayContaining([stop, end]));
  expect(noticeOf(client, { hook_event_name: stop, [member]: 'Done.' })).toMatchObject({
    type: 'reply',
    message: 'Done.',
  });
  expect(noticeOf(client, { hook_event_name: end, reason: 'exit' })).toMatchObject({ type: 'end', reason: 'exit' });
});

test("Copilot CLI's last message is the agent's own last one in its transcript", () => {
  const said = (content, more = {}) => JSON.stringify({ type: 'assistant.message', data: { content }, ...more });
  const transcript = ['cut off"}', said('First.'), said('Done.'), said(''), said('A result.', { agentId: 'a' })];
  expect(hookOf('copilot').transcript.lastMessage.in(transcript.join('\n'))).toBe('Done.');
});
