import { type Client, COMMAND_AND_ARGS, type HookSettings } from './client.ts';
import {
  failClosedLine,
  neverFailingLine,
  originOf,
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  permissionOutput,
  preToolUseProbe,
  promptNotice,
  readToolEvent,
  strictJsonFault,
} from './hooks.ts';
import { CALL_MEMBERS } from './tool-hook.ts';

/** Its shell on Windows may be Git Bash or PowerShell. With `args` it uses none. */
const launchWith =
  (line: typeof failClosedLine): HookSettings['launch'] =>
  (argv, platform) =>
    platform === 'win32' ? { command: argv[0], args: argv.slice(1) } : { command: line(argv, platform) };

const settings: HookSettings = {
  ...PRE_TOOL_USE_SETTINGS,
  notices: [...PRE_TOOL_USE_SETTINGS.notices, { name: 'PostToolUseFailure', matcher: '.*' }, { name: 'SessionEnd' }],
  launch: launchWith(failClosedLine),
  launchNotice: launchWith(neverFailingLine),
  faultInFile: strictJsonFault,
  projectSettings: ['.claude/settings.json', '.claude/settings.local.json'],
  turnedOffBy: (file) => ['disableAllHooks', 'allowManagedHooksOnly'].find((setting) => file[setting]),
};

const ADMINISTRATORS_FOLDERS: Record<string, string> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

export const claudeCode: Client = {
  name: 'claude-code',
  title: 'Claude Code',
  files({ platform, env, home, caches, join }) {
    const folder = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
    return {
      folder,
      config: join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
      hooks: join(folder, 'settings.json'),
      settings: [join(ADMINISTRATORS_FOLDERS[platform] ?? '/etc/claude-code', 'managed-settings.json')],
      state: [folder, join(caches, 'claude-cli-nodejs')],
    };
  },
  projectConfig: '.mcp.json',
  servers: { member: 'mcpServers', defaults: { type: 'stdio' }, ...COMMAND_AND_ARGS },
  protectedPaths: {
    servers: ['.claude.json', '.mcp.json', 'managed-settings.json'],
    hooks: ['.claude/settings.json', '.claude/settings.local.json'],
  },
  hook: {
    offSwitches: {
      commands: [
        ['claude --bare', 'claude --bare -p hello', 'claude -p hello'],
        [
          'claude --setting-sources !--setting-sources=*user*',
          'claude --setting-sources local',
          'claude --setting-sources user',
        ],
        [
          'claude --settings=*disableallhooks*',
          `claude --settings '{"disableAllHooks":true}'`,
          'claude --settings a.json',
        ],
        [
          'claude config set|add disableallhooks|hooks*',
          'claude config set disableAllHooks true',
          'claude config set theme dark',
        ],
      ],
      programs: ['claude'],
      variables: ['CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_SIMPLE'],
    },
    settings,
    viaTool: {
      program: 'claude',
      // Earlier versions take `onFailure`, and ignore it.
      since: '2.1.295',
      members: {
        PreToolUse: [...CALL_MEMBERS, 'agent_id'],
        PostToolUse: [...CALL_MEMBERS, 'agent_id', 'duration_ms', 'tool_response'],
        PostToolUseFailure: [...CALL_MEMBERS, 'agent_id', 'duration_ms', 'error'],
      },
    },
    projectVariable: 'CLAUDE_PROJECT_DIR',
    read(event) {
      const unattended = event.permission_mode === 'bypassPermissions' || event.permission_mode === 'dontAsk';
      return readToolEvent(event, { name: 'PreToolUse', mcpTool: /^mcp__(.+?)__(.+)$/, canAsk: !unattended });
    },
    readNotice(event) {
      switch (event.hook_event_name) {
        case 'PostToolUse':
          return outcomeNotice(event, 'succeeded');
        case 'PostToolUseFailure':
          return outcomeNotice(event, 'failed');
        case 'UserPromptSubmit':
          return promptNotice(event);
        case 'SessionEnd':
          return { type: 'end', origin: originOf(event) };
        default:
          return undefined;
      }
    },
    // Its "allow" would skip its own prompt, so a pass is silence.
    answer: (decision) => (decision.permission === 'ask' ? permissionOutput(decision) : undefined),
    probe: preToolUseProbe,
  },
};
