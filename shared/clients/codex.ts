import { type Client, COMMAND_AND_ARGS } from './client.ts';
import { outcomeNotice, PRE_TOOL_USE_SETTINGS, preToolUseProbe, promptNotice, readToolEvent } from './hooks.ts';

export const codex: Client = {
  name: 'codex',
  title: 'Codex',
  files({ env, home, join }) {
    const folder = env.CODEX_HOME || join(home, '.codex');
    return { folder, config: join(folder, 'config.toml'), hooks: join(folder, 'hooks.json') };
  },
  projectConfig: '.codex/config.toml',
  servers: { member: 'mcp_servers', ...COMMAND_AND_ARGS },
  protectedPaths: { servers: ['.codex/config.toml'], hooks: ['.codex/hooks.json'], credentials: ['.codex/auth.json'] },
  hook: {
    settings: { ...PRE_TOOL_USE_SETTINGS, nextStep: 'Codex skips a hook until you trust it: type /hooks there.' },
    // Codex takes a question for a failed hook, and runs the call.
    read: (event) => readToolEvent(event, { name: 'PreToolUse', mcpTool: /^mcp__(.+?)__(.+)$/, canAsk: false }),
    readNotice(event) {
      // It sends this after a command that failed as well, and gives no exit code.
      if (event.hook_event_name === 'PostToolUse') return outcomeNotice(event, 'ran');
      return event.hook_event_name === 'UserPromptSubmit' ? promptNotice(event) : undefined;
    },
    answer: () => undefined,
    probe: preToolUseProbe,
  },
};
