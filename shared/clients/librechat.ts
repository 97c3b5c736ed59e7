import type { ManualClient } from './client.ts';

export const libreChat: ManualClient = {
  name: 'librechat',
  title: 'LibreChat',
  configName: 'librechat.yaml',
  snippet: (entries) => [
    'mcpServers:',
    ...entries.flatMap(([server, entry]) => {
      const members = Object.entries({ type: 'stdio', ...entry, serverInstructions: true });
      return [`  ${server}:`, ...members.map(([name, value]) => `    ${name}: ${JSON.stringify(value)}`)];
    }),
  ],
};
