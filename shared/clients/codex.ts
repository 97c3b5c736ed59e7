import { type Client, COMMAND_AND_ARGS } from './client.ts';
import { PRE_TOOL_USE_SETTINGS, preToolUseProbe, readToolEvent } from './hooks.ts';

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
    answer: () => undefined,
    probe: preToolUseProbe,
  },
};
