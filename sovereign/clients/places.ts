// Where each client keeps its settings. Nothing here touches a disk.
import path from 'node:path';
import type { Environment } from '../../shared/host/settings.ts';

export const HOOK_CLIENTS = ['claude-code', 'cursor', 'codex'] as const;
export type HookClient = (typeof HOOK_CLIENTS)[number];
export const CLIENTS = ['claude-desktop', ...HOOK_CLIENTS, 'vscode'] as const;
export type ClientName = (typeof CLIENTS)[number];

export interface Machine {
  platform: NodeJS.Platform;
  env: Environment;
  home: string;
  /** The names in Windows' folder of Store packages. */
  packages?: string[];
}

export interface Client {
  name: ClientName;
  title: string;
  /** It exists once the client has run. */
  folder: string;
  /** The user's servers, and the member of that file which holds them. */
  config: string;
  member: 'mcpServers' | 'servers' | 'mcp_servers';
  /** Whether an entry says `"type": "stdio"`. */
  typed?: true;
  /** A project's servers, from its folder. */
  projectConfig?: string;
  hooks?: { client: HookClient; file: string };
}

export function clientsOn({ platform, env, home, packages = [] }: Machine): Record<ClientName, Client> {
  const { join } = platform === 'win32' ? path.win32 : path.posix;
  const applications =
    platform === 'win32'
      ? env.APPDATA || join(home, 'AppData', 'Roaming')
      : platform === 'darwin'
        ? join(home, 'Library', 'Application Support')
        : env.XDG_CONFIG_HOME || join(home, '.config');
  // A Store install sees its own copy of the roaming folder.
  const store = packages.find((name) => name.startsWith('Claude_'));
  const desktop = store
    ? join(env.LOCALAPPDATA || join(home, 'AppData', 'Local'), 'Packages', store, 'LocalCache', 'Roaming', 'Claude')
    : join(applications, 'Claude');
  const claude = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
  const cursor = join(home, '.cursor');
  const codex = env.CODEX_HOME || join(home, '.codex');
  const vscode = join(applications, 'Code', 'User');
  return {
    'claude-desktop': {
      name: 'claude-desktop',
      title: 'Claude Desktop',
      folder: desktop,
      config: join(desktop, 'claude_desktop_config.json'),
      member: 'mcpServers',
    },
    'claude-code': {
      name: 'claude-code',
      title: 'Claude Code',
      folder: claude,
      config: join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
      member: 'mcpServers',
      typed: true,
      projectConfig: '.mcp.json',
      hooks: { client: 'claude-code', file: join(claude, 'settings.json') },
    },
    cursor: {
      name: 'cursor',
      title: 'Cursor',
      folder: cursor,
      config: join(cursor, 'mcp.json'),
      member: 'mcpServers',
      projectConfig: join('.cursor', 'mcp.json'),
      hooks: { client: 'cursor', file: join(cursor, 'hooks.json') },
    },
    codex: {
      name: 'codex',
      title: 'Codex',
      folder: codex,
      config: join(codex, 'config.toml'),
      member: 'mcp_servers',
      projectConfig: join('.codex', 'config.toml'),
      hooks: { client: 'codex', file: join(codex, 'hooks.json') },
    },
    vscode: {
      name: 'vscode',
      title: 'VS Code',
      folder: vscode,
      config: join(vscode, 'mcp.json'),
      member: 'servers',
      typed: true,
      projectConfig: join('.vscode', 'mcp.json'),
    },
  };
}
