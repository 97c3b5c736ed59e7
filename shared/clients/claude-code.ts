import { type JsonObject, objectIn } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookSettings } from './client.ts';
import {
  additionalContext,
  BLOCKS_ON_FAILURE,
  type Ending,
  FAILED,
  failClosedLine,
  IN_BACKGROUND,
  INTERRUPTED,
  neverFailingLine,
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  permissionOutput,
  preToolUseProbe,
  readToolEvent,
  SUCCEEDED,
  sessionNotice,
  strictJsonFault,
  UNKNOWN,
} from './hooks.ts';
import { managedBySystem } from './managed.ts';
import { CALL_MEMBERS } from './tool-hook.ts';
import { callsInLines } from './work.ts';

/** On Windows, Claude Code's shell may be Git Bash or PowerShell. A handler with `args` runs without a shell. */
const launchWith = (argv: string[], platform: string, line: string): JsonObject =>
  platform === 'win32' ? { command: argv[0], args: argv.slice(1) } : { command: line };

const settings: HookSettings = {
  ...PRE_TOOL_USE_SETTINGS,
  notices: [...PRE_TOOL_USE_SETTINGS.notices, { name: 'PostToolUseFailure', matcher: '.*' }, { name: 'SessionEnd' }],
  launch: (argv, platform, file) => ({
    ...launchWith(argv, platform, failClosedLine(argv, platform, file)),
    ...BLOCKS_ON_FAILURE,
  }),
  launchNotice: (argv, platform) => launchWith(argv, platform, neverFailingLine(argv, platform)),
  faultInFile: strictJsonFault,
  projectSettings: ['.claude/settings.json', '.claude/settings.local.json'],
  turnedOffBy: (file) => ['disableAllHooks', 'allowManagedHooksOnly'].find((setting) => file[setting]),
};

/** It sends PostToolUse for a command that has only started or was stopped, as well as for one that went well. */
function endingOf({ tool_name, tool_input, tool_response }: JsonObject): Ending {
  if (String(tool_name).startsWith('mcp__')) return SUCCEEDED;
  const { interrupted, backgroundTaskId, isAsync, returnCodeInterpretation } = objectIn(tool_response);
  if (interrupted) return INTERRUPTED;
  const goesOn = backgroundTaskId || isAsync || objectIn(tool_input).run_in_background || tool_name === 'Monitor';
  if (goesOn) return IN_BACKGROUND;
  // The exit code was not 0, and Claude Code excuses it, as when grep finds nothing.
  return returnCodeInterpretation ? UNKNOWN : SUCCEEDED;
}

const ADMINISTRATORS_FOLDERS: Record<string, string> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

const administratorsFolder = (platform: string): string => ADMINISTRATORS_FOLDERS[platform] ?? '/etc/claude-code';

export const claudeCode: Client = {
  name: 'claude-code',
  title: 'Claude Code',
  program: 'claude',
  variables: (env) => ({
    login: [
      ...['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_CUSTOM_HEADERS', 'ANTHROPIC_FOUNDRY_API_KEY'],
      ...['CLAUDE_CODE_OAUTH_TOKEN', 'CLAUDE_CODE_CLIENT_KEY', 'CLAUDE_CODE_CLIENT_KEY_PASSPHRASE'],
      ...(env.CLAUDE_CODE_USE_BEDROCK ? ['AWS_BEARER_TOKEN_BEDROCK', 'AWS_REGION'] : []),
    ],
    settings: ['ANTHROPIC_*', 'CLAUDE_*', 'DISABLE_*', 'BASH_*_MS', 'MAX_*_TOKENS', 'MCP_*TIMEOUT', 'CLOUD_ML_REGION'],
  }),
  temporaryVariable: 'CLAUDE_CODE_TMPDIR',
  takesPrompt: true,
  files(machine) {
    const { platform, env, home, caches, join } = machine;
    const managed = administratorsFolder(platform);
    const folder = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
    return {
      folder,
      config: join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
      hooks: join(folder, 'settings.json'),
      settings: [join(managed, 'managed-settings.json')],
      administrators: [
        { folder: join(managed, 'managed-settings.d') },
        ...managedBySystem(machine, { domain: 'com.anthropic.claudecode', key: 'ClaudeCode', value: 'Settings' }),
      ],
      state: [folder, join(caches, 'claude-cli-nodejs')],
      transcripts: [join(folder, 'projects')],
    };
  },
  projectConfig: '.mcp.json',
  servers: { member: 'mcpServers', defaults: { type: 'stdio' }, ...COMMAND_AND_ARGS },
  protectedPaths: {
    servers: ['.claude.json', '.mcp.json', 'managed-settings.json', 'managed-settings.d/'],
    hooks: ['.claude/settings.json', '.claude/settings.local.json'],
  },
  hook: {
    offSwitches: {
      commands: [
        ['claude|claude-code --bare|--safe-mode|--restricted', 'claude --bare -p hello', 'claude -p hello'],
        [
          'claude|claude-code --setting-sources !--setting-sources=*user*',
          'claude --setting-sources local',
          'claude --setting-sources user',
        ],
        [
          'claude|claude-code --settings=*disableallhooks*',
          `claude --settings '{"disableAllHooks":true}'`,
          'claude --settings a.json',
        ],
        [
          'claude config set|add disableallhooks|hooks*',
          'claude config set disableAllHooks true',
          'claude config set theme dark',
        ],
      ],
      programs: ['claude', 'claude-code'],
      variables: ['CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE', 'CLAUDE_CODE_RESTRICTED'],
    },
    settings,
    managed: {
      file: (platform) => `${administratorsFolder(platform)}/managed-settings.d/sovereign-suite.json`,
      isDropIn: true,
      otherFile: (platform) => `${administratorsFolder(platform)}/managed-settings.json`,
      turnedOffBy: ({ disableAllHooks }) => (disableAllHooks ? 'disableAllHooks' : undefined),
    },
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
    testedMajors: [2],
    transcript: { files: ['*/*.jsonl'], lastCallIn: callsInLines(/"(type|sessionId)": ?"/, /"type": ?"tool_use"/) },
    // With --print or under the SDK nobody can answer a question, so the model gets it as the call's result.
    mayShowModelQuestions: (env) => env.CLAUDE_CODE_ENTRYPOINT?.startsWith('sdk') === true,
    bashTool: 'Bash',
    projectVariable: 'CLAUDE_PROJECT_DIR',
    read(event) {
      const unattended = event.permission_mode === 'bypassPermissions' || event.permission_mode === 'dontAsk';
      return readToolEvent(event, { name: 'PreToolUse', mcpTool: /^mcp__(.+?)__(.+)$/, canAsk: !unattended });
    },
    readNotice(event) {
      switch (event.hook_event_name) {
        case 'PostToolUse':
          return outcomeNotice(event, endingOf(event));
        case 'PostToolUseFailure':
          return outcomeNotice(event, event.is_interrupt === true ? INTERRUPTED : FAILED);
        default:
          return sessionNotice(event);
      }
    },
    note: additionalContext,
    // Print nothing for an allowed call, because answering "allow" would skip Claude Code's own permission prompt.
    answer: (answer) => (answer.decision === 'ask' ? permissionOutput(answer) : undefined),
    probe: preToolUseProbe,
  },
};
