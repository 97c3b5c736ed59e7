import { type Client, COMMAND_AND_ARGS } from './client.ts';

export const claudeDesktop: Client = {
  name: 'claude-desktop',
  title: 'Claude Desktop',
  files({ env, home, applications, packages, join }) {
    // A Store install sees its own copy of the roaming folder.
    const store = packages.find((name) => name.startsWith('Claude_'));
    const local = env.LOCALAPPDATA || join(home, 'AppData', 'Local');
    const folder = join(store ? join(local, 'Packages', store, 'LocalCache', 'Roaming') : applications, 'Claude');
    return { folder, config: join(folder, 'claude_desktop_config.json') };
  },
  servers: { member: 'mcpServers', ...COMMAND_AND_ARGS },
  protectedPaths: { servers: ['claude_desktop_config.json'] },
};
