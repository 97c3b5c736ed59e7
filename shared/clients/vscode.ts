import { type JsonObject, objectIn } from '../json.ts';
import { type Client, COMMAND_AND_ARGS } from './client.ts';
import {
  copilotOrVscode,
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  permissionOutput,
  promptNotice,
  readToolEvent,
} from './hooks.ts';

/** Its manual spells these two in camel case, and its events have been seen in Claude Code's spelling. */
const inClaudeForm = (event: JsonObject): JsonObject => ({
  hook_event_name: event.hookEventName,
  session_id: event.sessionId,
  ...event,
});

export const vscode: Client = {
  name: 'vscode',
  title: 'VS Code',
  files({ applications, home, join }) {
    const folder = join(applications, 'Code', 'User');
    return {
      folder,
      config: join(folder, 'mcp.json'),
      hooks: join(home, '.copilot', 'hooks', 'sovereign-vscode.json'),
      settings: [join(folder, 'settings.json')],
    };
  },
  projectConfig: '.vscode/mcp.json',
  servers: { member: 'servers', defaults: { type: 'stdio' }, ...COMMAND_AND_ARGS },
  protectedPaths: {
    // A task can be set to run when the folder opens, and a folder's settings can switch hooks off.
    servers: ['.vscode/mcp.json', '.vscode/tasks.json', '.vscode/settings.json', 'Code/User/mcp.json'],
    hooks: ['.copilot/hooks/sovereign-vscode.json', 'Code/User/settings.json'],
  },
  hook: {
    settings: {
      ...PRE_TOOL_USE_SETTINGS,
      events: [{ name: 'PreToolUse' }],
      notices: [{ name: 'PostToolUse' }, { name: 'UserPromptSubmit' }],
      // For Copilot CLI, which reads this file too and wants a version.
      defaults: { version: 1 },
      item: (handler) => ({ type: 'command', ...handler }),
      projectSettings: ['.vscode/settings.json'],
      turnedOffBy(settings) {
        if (settings['chat.useHooks'] === false) return 'chat.useHooks';
        const isLeftOut = objectIn(settings['chat.hookFilesLocations'])['~/.copilot/hooks'] === false;
        return isLeftOut ? 'chat.hookFilesLocations' : undefined;
      },
    },
    // It also runs the hooks of Claude Code and of Copilot CLI.
    recognises: (event) => copilotOrVscode(event) === 'vscode',
    read: (event) =>
      readToolEvent(inClaudeForm(event), { name: 'PreToolUse', mcpTool: /^mcp_([^_]+)_(.+)$/, canAsk: true }),
    readNotice(given) {
      const event = inClaudeForm(given);
      if (event.hook_event_name === 'PostToolUse') return outcomeNotice(event, 'ran');
      return event.hook_event_name === 'UserPromptSubmit' ? promptNotice(event) : undefined;
    },
    // Its "allow" would skip its own prompt.
    answer: (decision) => (decision.permission === 'allow' ? undefined : permissionOutput(decision)),
    probe: (command, cwd) => ({
      hook_event_name: 'PreToolUse',
      tool_name: 'run_in_terminal',
      tool_input: { command },
      cwd,
    }),
  },
};
