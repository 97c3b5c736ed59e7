import { tryJson } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookSettings } from './client.ts';
import {
  failClosedLine,
  neverFailingLine,
  originOf,
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  preToolUseProbe,
  promptNotice,
  readToolEvent,
} from './hooks.ts';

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
  faultInFile({ file, text, value }) {
    if (tryJson(text) === undefined) {
      return {
        detail: 'Claude Code reads only strict JSON.',
        fix: `Take comments and trailing commas out of ${file}.`,
      };
    }
    if (value.disableAllHooks) return { detail: 'All hooks are off.', fix: `Remove disableAllHooks from ${file}.` };
    return undefined;
  },
};

export const claudeCode: Client = {
  name: 'claude-code',
  title: 'Claude Code',
  files({ env, home, join }) {
    const folder = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
    return {
      folder,
      config: join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
      hooks: join(folder, 'settings.json'),
    };
  },
  projectConfig: '.mcp.json',
  servers: { member: 'mcpServers', defaults: { type: 'stdio' }, ...COMMAND_AND_ARGS },
  protectedPaths: {
    servers: ['.claude.json', '.mcp.json'],
    hooks: ['.claude/settings.json', '.claude/settings.local.json'],
  },
  hook: {
    settings,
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
    answer({ permission, reason }) {
      // Its "allow" would skip its own prompt, so a pass is silence.
      if (permission !== 'ask') return undefined;
      const output = { hookEventName: 'PreToolUse', permissionDecision: 'ask', permissionDecisionReason: reason };
      return { hookSpecificOutput: output };
    },
    probe: preToolUseProbe,
  },
};
