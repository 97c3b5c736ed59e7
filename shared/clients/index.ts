// Every client. They are declared here, below the guard, because the guard in both servers must protect their files.
import { claudeCode } from './claude-code.ts';
import { claudeDesktop } from './claude-desktop.ts';
import type { Client, Hook, ManualClient } from './client.ts';
import { codex } from './codex.ts';
import { copilot } from './copilot.ts';
import { cursor } from './cursor.ts';
import { gemini } from './gemini.ts';
import { libreChat } from './librechat.ts';
import { opencode } from './opencode.ts';
import { vscode } from './vscode.ts';

export const CLIENTS: Client[] = [claudeDesktop, claudeCode, cursor, codex, vscode, gemini, copilot, opencode];

export const MANUAL_CLIENTS: ManualClient[] = [libreChat];

export type HookClient = Client & { hook: Hook };

export const HOOK_CLIENTS = CLIENTS.filter((client): client is HookClient => client.hook !== undefined);
