import { type JsonObject, objectIn } from '../json.ts';
import { type Client, COMMAND_AND_ARGS } from './client.ts';
import {
  additionalContext,
  copilotOrVscode,
  FAILED,
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  permissionOutput,
  readToolEvent,
  sessionNotice,
  UNKNOWN,
} from './hooks.ts';
import { managedBySystem } from './managed.ts';
import { setsOnlyStyle } from './vscode-settings.ts';
import { callsInCopilotEvents } from './work.ts';

const SETTINGS = ['mcp.json', 'tasks.json', 'settings.json'];

/** Each edition, profile and remote server has settings of its own. */
const USER_FOLDERS = ['Code', 'Code - *', 'VSCodium*', '.vscode-server*/data'].flatMap((edition) =>
  ['User', 'User/profiles/*', 'Machine'].map((folder) => `${edition}/${folder}`),
);

/** Its manual spells these two in camel case, and its events have been seen in Claude Code's spelling. */
const inClaudeForm = (event: JsonObject): JsonObject => ({
  hook_event_name: event.hookEventName,
  session_id: event.sessionId,
  ...event,
});

export const vscode: Client = {
  name: 'vscode',
  title: 'VS Code',
  files(machine) {
    const { platform, applications, home, join } = machine;
    const folder = join(applications, 'Code', 'User');
    return {
      folder,
      config: join(folder, 'mcp.json'),
      hooks: join(home, '.copilot', 'hooks', 'sovereign-vscode.json'),
      settings: [join(folder, 'settings.json')],
      administrators: [
        ...(platform === 'linux' ? [{ file: '/etc/vscode/policy.json' }] : []),
        ...managedBySystem(machine, { domain: 'com.microsoft.VSCode', key: 'Microsoft\\VSCode' }),
      ],
      transcripts: [join(folder, 'workspaceStorage')],
    };
  },
  // Its Copilot harness writes SERVER-TOOL.
  serverTools: { names: /-/, separator: '-' },
  projectConfig: '.vscode/mcp.json',
  servers: { member: 'servers', defaults: { type: 'stdio' }, ...COMMAND_AND_ARGS },
  protectedPaths: {
    // A task can be set to run when the folder opens, and a folder's settings can switch hooks off.
    servers: [
      ...['.vscode', ...USER_FOLDERS].flatMap((folder) => SETTINGS.map((file) => `${folder}/${file}`)),
      '*.code-workspace',
    ],
    hooks: ['.copilot/hooks/sovereign-vscode.json', 'Code/User/settings.json'],
    isHarmlessEdit: setsOnlyStyle,
  },
  hook: {
    settings: {
      ...PRE_TOOL_USE_SETTINGS,
      events: [{ name: 'PreToolUse' }],
      // Only its Copilot harness, which is Copilot CLI's agent, sends the last two.
      notices: ['PostToolUse', 'UserPromptSubmit', 'PostToolUseFailure', 'SessionEnd'].map((name) => ({ name })),
      // For Copilot CLI, which reads this file too and wants a version.
      defaults: { version: 1 },
      item: (handler) => ({ type: 'command', ...handler }),
      whenMissing:
        "Claude Code's hook cannot be relied on here: VS Code drops a handler that calls a server, and a command's args.",
      projectSettings: ['.vscode/settings.json'],
      turnedOffBy(settings) {
        if (settings.ChatHooks === false) return 'ChatHooks';
        if (settings.ChatAllowManagedHooksOnly === true) return 'ChatAllowManagedHooksOnly';
        if (settings['chat.useHooks'] === false) return 'chat.useHooks';
        const isLeftOut = objectIn(settings['chat.hookFilesLocations'])['~/.copilot/hooks'] === false;
        return isLeftOut ? 'chat.hookFilesLocations' : undefined;
      },
    },
    unenforced: "It is in the user's own settings, because VS Code has no file for an administrator's hooks.",
    transcript: { files: ['*/GitHub.copilot-chat/transcripts/*.jsonl'], lastCallIn: callsInCopilotEvents },
    // It also runs the commands among Claude Code's hooks, and Copilot CLI's hooks.
    recognises: (event) => copilotOrVscode(event) === 'vscode',
    read(event) {
      // Its Copilot harness spells an MCP tool as Copilot CLI does.
      const mcpTool = String(event.tool_name).startsWith('mcp_') ? /^mcp_([^_]+)_(.+)$/ : /^(.+)-(\w+)$/;
      return readToolEvent(inClaudeForm(event), { name: 'PreToolUse', mcpTool, canAsk: true });
    },
    readNotice(given) {
      const event = inClaudeForm(given);
      if (event.hook_event_name === 'PostToolUse') return outcomeNotice(event, UNKNOWN);
      return event.hook_event_name === 'PostToolUseFailure' ? outcomeNotice(event, FAILED) : sessionNotice(event);
    },
    note: additionalContext,
    // Print nothing for an allowed call, because answering "allow" would skip VS Code's own permission prompt.
    answer: (answer) => (answer.decision === 'allow' ? undefined : permissionOutput(answer)),
    probe: (command, cwd) => ({
      hook_event_name: 'PreToolUse',
      tool_name: 'run_in_terminal',
      tool_input: { command },
      cwd,
    }),
  },
};
