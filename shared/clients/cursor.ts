import type { JsonObject } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookEvent, type Notice, type Origin, type Outcome } from './client.ts';
import { badEvent, commandLine, optionalNumber, optionalText, promptNotice, requiredText, toolInput } from './hooks.ts';

const originOf = (event: JsonObject): Origin => ({
  session: optionalText(event.conversation_id),
  callId: optionalText(event.tool_use_id),
});

function read(event: JsonObject): HookEvent {
  const [root] = Array.isArray(event.workspace_roots) ? event.workspace_roots : [];
  // On Windows a root is written as in a URL: /c:/project.
  const working_dir = (optionalText(event.cwd) ?? optionalText(root))?.replace(/^\/(?=[a-z]:)/i, '');
  const eventOf = (tool: string, input: JsonObject): HookEvent => ({
    call: { tool, arguments: input, working_dir },
    origin: originOf(event),
    // By default it may run a call without putting the hook's question.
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

function readNotice(event: JsonObject): Notice | undefined {
  const origin = originOf(event);
  function after(before: string, outcome: Outcome, result: unknown): Notice {
    const { call } = read({ ...event, hook_event_name: before });
    return { type: 'outcome', origin, call, outcome, durationMs: optionalNumber(event.duration), result };
  }
  switch (event.hook_event_name) {
    case 'afterShellExecution':
      return after('beforeShellExecution', 'ran', event.output);
    case 'afterMCPExecution':
      return after('beforeMCPExecution', 'ran', event.result_json);
    case 'postToolUse':
      return after('preToolUse', 'succeeded', event.tool_output);
    case 'postToolUseFailure':
      // A call that was not permitted never ran.
      return event.failure_type === 'permission_denied'
        ? undefined
        : after('preToolUse', 'failed', event.error_message);
    case 'beforeSubmitPrompt':
      return promptNotice(event, origin);
    case 'sessionEnd':
      return { type: 'end', origin };
    default:
      return undefined;
  }
}

const OTHER_TOOLS = '^(?!Shell$|MCP:)';

export const cursor: Client = {
  name: 'cursor',
  title: 'Cursor',
  files({ home, join }) {
    const folder = join(home, '.cursor');
    return { folder, config: join(folder, 'mcp.json'), hooks: join(folder, 'hooks.json') };
  },
  projectConfig: '.cursor/mcp.json',
  servers: { member: 'mcpServers', ...COMMAND_AND_ARGS },
  protectedPaths: { servers: ['.cursor/mcp.json'], hooks: ['.cursor/hooks.json'] },
  hook: {
    settings: {
      // Only the second says which server a tool is on. The general one takes just what the two leave.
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
        { name: 'sessionEnd' },
      ],
      defaults: { version: 1 },
      launch: (argv, platform) => ({ command: commandLine(argv, platform), failClosed: true }),
      launchNotice: (argv, platform) => ({ command: commandLine(argv, platform) }),
      commandMember: 'command',
      timeout: { member: 'timeout', unitMs: 1000 },
      item: (handler) => handler,
      faultInHandler: ({ failClosed }) => (failClosed === true ? undefined : 'lacks failClosed'),
    },
    // Cursor also runs the hooks in Claude Code's settings, and speaks to them in its own way.
    recognises: (event) => 'cursor_version' in event && event.hook_event_name !== 'PreToolUse',
    read,
    readNotice,
    // It takes silence for a failure.
    answer: ({ permission, reason }) => ({ permission, user_message: reason, agent_message: reason }),
    probe: (command, cwd) => ({ hook_event_name: 'beforeShellExecution', command, cwd }),
  },
};
