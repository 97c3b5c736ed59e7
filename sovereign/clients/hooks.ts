// How each client is told to run the hook.
import { isObject, type JsonObject } from '../../shared/json.ts';
import { shellWord } from '../../shared/text.ts';
import type { HookClient } from './places.ts';

/** The seconds that a client gives the hook. The hook gives up well before, because a client that does carries on. */
export const HOOK_TIMEOUT = 30;

/** Cursor can ask a person only in its first two events, so the general one takes just what they leave. */
export function eventsOf(client: HookClient): [event: string, matcher?: string][] {
  if (client !== 'cursor') return [['PreToolUse', '.*']];
  return [['beforeShellExecution'], ['beforeMCPExecution'], ['preToolUse', '^(?!Shell$|MCP:)']];
}

/** PowerShell takes curly quotes for straight ones. */
const powershellWord = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

/** The members of a handler that run `argv`, and that deny if it cannot even start, where the client allows that. */
export function launchOf(client: HookClient, argv: string[], platform: NodeJS.Platform): JsonObject {
  const isWindows = platform === 'win32';
  const line = isWindows ? `& ${argv.map(powershellWord).join(' ')}` : argv.map(shellWord).join(' ');
  if (client === 'cursor') return { command: line, failClosed: true };
  if (!isWindows) return { command: `${line} || exit 2` };
  // Claude Code's shell there may be Git Bash or PowerShell. With `args` it uses none.
  if (client === 'claude-code') return { command: argv[0], args: argv.slice(1) };
  return { command: `${line}; if (-not $?) { exit 2 }` };
}

export interface InstalledHook {
  event: string;
  matcher: unknown;
  handler: JsonObject;
  /** The way to the handler, and to the most that can be removed with it. */
  path: (string | number)[];
  whole: (string | number)[];
}

function isOurs(handler: unknown): handler is JsonObject {
  if (!isObject(handler)) return false;
  const line = [handler.command, handler.args].flat().join(' ');
  return /[/\\]dist[/\\]sovereign[/\\]main\.js['"]? '?hook'? '?--client\b/.test(line);
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Our handlers in a client's settings, in order. Cursor lists them directly, and the others in groups. */
export function hooksIn({ hooks }: JsonObject): InstalledHook[] {
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, items]) =>
    listOf(items).flatMap((item, index, all): InstalledHook[] => {
      if (!isObject(item)) return [];
      const { matcher } = item;
      const at = ['hooks', event, index];
      const whole = all.length === 1 ? ['hooks', event] : at;
      if (isOurs(item)) return [{ event, matcher, handler: item, path: at, whole }];
      return listOf((item as JsonObject).hooks).flatMap((handler, place, group) => {
        const path = [...at, 'hooks', place];
        return isOurs(handler) ? [{ event, matcher, handler, path, whole: group.length === 1 ? whole : path }] : [];
      });
    }),
  );
}
