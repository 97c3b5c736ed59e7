import { type JsonObject, listIn, objectIn, textIn, tryJson } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookEvent, type Notice, type Origin } from './client.ts';
import {
  badEvent,
  type Ending,
  endingByExitCode,
  endingOfMcpResult,
  endNotice,
  FAILED,
  failClosedLine,
  INTERRUPTED,
  neverFailingLine,
  optionalNumber,
  optionalText,
  promptNotice,
  replyNotice,
  requiredText,
  SUCCEEDED,
  toolInput,
  UNKNOWN,
} from './hooks.ts';
import { callsInLines } from './work.ts';

/** On Windows a folder is written as in a URL: /c:/project. */
const folderIn = (value: unknown): string | undefined => optionalText(value)?.replace(/^\/(?=[a-z]:)/i, '');

const originOf = (event: JsonObject): Origin => ({
  session: optionalText(event.conversation_id),
  callId: optionalText(event.tool_use_id),
  folder: folderIn(listIn(event.workspace_roots)[0]),
});

function read(event: JsonObject): HookEvent {
  const origin = originOf(event);
  const eventOf = (tool: string, input: JsonObject): HookEvent => ({
    call: { tool, arguments: input, working_dir: folderIn(event.cwd) ?? origin.folder },
    origin,
    // By default, Cursor may run a call without showing the hook's question.
    canAsk: false,
  });
  function mcpEvent(tool: string, reachedBy?: string): HookEvent {
    const server = optionalText(event.mcp_server_name);
    const name = `mcp__${server?.replace(/[^\w-]/g, '_') ?? 'unknown'}__${tool}`;
    return { ...eventOf(name, toolInput(event)), mcp: { server, tool, reachedBy } };
  }
  switch (event.hook_event_name ?? 'beforeMCPExecution') {
    case 'beforeShellExecution':
      return eventOf('Shell', { command: requiredText(event, 'command') });
    case 'beforeReadFile':
      return eventOf('Read', { file_path: requiredText(event, 'file_path') });
    case 'preToolUse': {
      const tool = requiredText(event, 'tool_name');
      return tool.startsWith('MCP:') ? mcpEvent(tool.slice('MCP:'.length)) : eventOf(tool, toolInput(event));
    }
    case 'beforeMCPExecution':
      return mcpEvent(requiredText(event, 'tool_name'), optionalText(event.url) ?? optionalText(event.command));
    default:
      throw badEvent('is not an event that comes before a call');
  }
}

/** A command comes this way only to a hook that was installed for another client. */
const endingOf = ({ tool_name, tool_output }: JsonObject): Ending =>
  tool_name === 'Shell' ? endingByExitCode(objectIn(tryJson(textIn(tool_output))).exitCode) : SUCCEEDED;

function readNotice(event: JsonObject): Notice | undefined {
  const origin = originOf(event);
  function after(before: string, ending: Ending, result: unknown): Notice {
    const { call } = read({ ...event, hook_event_name: before });
    return { type: 'outcome', origin, call, ...ending, durationMs: optionalNumber(event.duration), result };
  }
  switch (event.hook_event_name) {
    case 'afterShellExecution':
      return after('beforeShellExecution', UNKNOWN, event.output);
    case 'afterMCPExecution':
      return after('beforeMCPExecution', endingOfMcpResult(tryJson(textIn(event.result_json))), event.result_json);
    case 'postToolUse':
      return after('preToolUse', endingOf(event), event.tool_output);
    case 'postToolUseFailure':
      // A call that was not permitted never ran.
      return event.failure_type === 'permission_denied'
        ? undefined
        : after('preToolUse', event.is_interrupt ? INTERRUPTED : FAILED, event.error_message);
    case 'beforeSubmitPrompt':
      return promptNotice(event, origin);
    case 'afterAgentResponse':
      return replyNotice(event.text, origin);
    case 'sessionEnd':
      return endNotice(event, origin);
    default:
      return undefined;
  }
}

const OTHER_TOOLS = '^(?!Shell$|MCP:)';

const denial = (reason: string): JsonObject => ({ permission: 'deny', user_message: reason });

export const cursor: Client = {
  name: 'cursor',
  title: 'Cursor',
  files({ home, join }) {
    const folder = join(home, '.cursor');
    return {
      folder,
      config: join(folder, 'mcp.json'),
      hooks: join(folder, 'hooks.json'),
      transcripts: [join(folder, 'projects')],
    };
  },
  projectConfig: '.cursor/mcp.json',
  servers: { member: 'mcpServers', ...COMMAND_AND_ARGS },
  protectedPaths: { servers: ['.cursor/mcp.json'], hooks: ['.cursor/hooks.json'] },
  hook: {
    settings: {
      // Only the second event says which server a tool is on. The general event handles the calls that these two do
      // not.
      events: [
        { name: 'beforeShellExecution' },
        { name: 'beforeMCPExecution' },
        { name: 'preToolUse', matcher: OTHER_TOOLS },
      ],
      notices: [
        { name: 'afterShellExecution' },
        { name: 'afterMCPExecution' },
        { name: 'postToolUse', matcher: OTHER_TOOLS },
        { name: 'postToolUseFailure', matcher: OTHER_TOOLS },
        { name: 'beforeSubmitPrompt' },
        { name: 'afterAgentResponse' },
        { name: 'sessionEnd' },
      ],
      defaults: { version: 1 },
      launch: (argv, platform, file) => ({ command: failClosedLine(argv, platform, file, denial), failClosed: true }),
      launchNotice: (argv, platform) => ({ command: neverFailingLine(argv, platform) }),
      commandMember: 'command',
      timeout: { member: 'timeout', unitMs: 1000 },
      item: (handler) => handler,
      faultInHandler: ({ failClosed }) => (failClosed === true ? undefined : 'lacks failClosed'),
    },
    managed: {
      file: (platform) => `${platform === 'darwin' ? '/Library/Application Support/Cursor' : '/etc/cursor'}/hooks.json`,
    },
    transcript: {
      files: ['*/agent-transcripts/*.jsonl', '*/agent-transcripts/*/*.jsonl'],
      lastCallIn: callsInLines(/"role": ?"/, /"type": ?"tool_use"/),
    },
    // Cursor also runs the hooks in Claude Code's settings, and speaks to them in its own way.
    recognises: (event) => 'cursor_version' in event && event.hook_event_name !== 'PreToolUse',
    read,
    readNotice,
    // Its events after a command and after an MCP call take no answer.
    note: (text, event) => (event.hook_event_name === 'postToolUse' ? { additional_context: text } : undefined),
    // Always print an answer, because Cursor treats no output as a failure.
    answer: ({ decision, reason }) => ({ permission: decision, user_message: reason, agent_message: reason }),
    probe: (command, cwd) => ({ hook_event_name: 'beforeShellExecution', command, cwd }),
  },
};
