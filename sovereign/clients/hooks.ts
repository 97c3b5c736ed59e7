// Finds our hook in a client's settings.

import fs from 'node:fs';
import type { HookSettings } from '../../shared/clients/client.ts';
import { isHookServerName } from '../../shared/clients/tool-hook.ts';
import { packagePath } from '../../shared/host/settings.ts';
import { isObject, type JsonObject, listIn } from '../../shared/json.ts';

/** How long a client gives the hook. The hook gives up well before, because a client that does carries on. */
export const HOOK_TIMEOUT_MS = 30_000;

export interface InstalledHook {
  event: string;
  matcher: unknown;
  handler: JsonObject;
  /** The way to the handler, and to the most that can be removed with it. */
  path: (string | number)[];
  whole: (string | number)[];
}

const lineOf = (handler: JsonObject, { commandMember }: HookSettings): string =>
  [handler[commandMember], handler.args].flat().join(' ');

function isOurs(handler: unknown, settings: HookSettings): handler is JsonObject {
  if (!isObject(handler)) return false;
  if (handler.type === 'mcp_tool') return isHookServerName(handler.server);
  return /[/\\]dist[/\\]sovereign[/\\]main\.js['"]? '?hook(-server)?'? '?--client\b/.test(lineOf(handler, settings));
}

/** Whether one of our handlers is the one that checks, before each prompt, that the hook's server is not replaced. */
export const checksServer = ({ command, args }: JsonObject): boolean =>
  / '?--check'? '?sovereign-hook-/.test([command, args].flat().join(' '));

/** The first handler that comes before a call. Without one, nothing is judged. */
export const judgingHook = (hooks: InstalledHook[], { notices }: HookSettings): InstalledHook | undefined =>
  hooks.find(({ event }) => !notices.some(({ name }) => name === event));

/** The plugin that this copy has for a client. */
export const pluginFor = (client: string): string =>
  fs.readFileSync(packagePath('dist', 'plugins', `${client}.js`), 'utf8');

/** Our handlers in a client's settings, in order. Some clients list them directly, and others in groups. */
export function hooksIn({ hooks }: JsonObject, settings: HookSettings): InstalledHook[] {
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, items]) =>
    listIn(items).flatMap((item, index, all): InstalledHook[] => {
      if (!isObject(item)) return [];
      const { matcher } = item;
      const at = ['hooks', event, index];
      const whole = all.length === 1 ? ['hooks', event] : at;
      if (isOurs(item, settings)) return [{ event, matcher, handler: item, path: at, whole }];
      return listIn((item as JsonObject).hooks).flatMap((handler, place, group) => {
        const path = [...at, 'hooks', place];
        return isOurs(handler, settings)
          ? [{ event, matcher, handler, path, whole: group.length === 1 ? whole : path }]
          : [];
      });
    }),
  );
}
