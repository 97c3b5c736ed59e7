import { type Client, COMMAND_AND_ARGS } from './client.ts';

export const vscode: Client = {
  name: 'vscode',
  title: 'VS Code',
  files({ applications, join }) {
    const folder = join(applications, 'Code', 'User');
    return { folder, config: join(folder, 'mcp.json') };
  },
  projectConfig: '.vscode/mcp.json',
  servers: { member: 'servers', defaults: { type: 'stdio' }, ...COMMAND_AND_ARGS },
  protectedPaths: { servers: ['.vscode/mcp.json', 'Code/User/mcp.json'] },
};
