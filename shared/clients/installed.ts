// Finds our hook in a client's settings.
import { isObject, type JsonObject, listIn } from '../json.ts';
import type { HookSettings } from './client.ts';
import type { HookClient } from './index.ts';
import { systemHookCommand } from './managed.ts';
import { isHookServerName } from './tool-hook.ts';

export interface InstalledHook {
  event: string;
  matcher: unknown;
  handler: JsonObject;
  /** The JSON path of the handler, and that of the largest item that can be removed together with it. */
  path: (string | number)[];
  whole: (string | number)[];
}

const lineOf = (handler: JsonObject, { commandMember }: HookSettings): string =>
  [handler[commandMember], handler.args].flat().join(' ');

/** Our script in any copy of the package, or a program named `sovereign`, followed by the hook's arguments. */
const OUR_COMMAND =
  /([/\\]dist[/\\]sovereign[/\\]main\.js|\/bin\/sovereign)['"]? '?hook(-server)?'? (--system )?'?--client\b/;

function isOurs(handler: unknown, settings: HookSettings): handler is JsonObject {
  if (!isObject(handler)) return false;
  if (handler.type === 'mcp_tool') return isHookServerName(handler.server);
  return OUR_COMMAND.test(lineOf(handler, settings));
}

/** Whether a handler runs the hook of a system install, for this client. */
export const isSystemHandler = (handler: JsonObject, { name, hook }: HookClient): boolean =>
  `${lineOf(handler, hook.settings)} `.includes(`${systemHookCommand(name).join(' ')} `);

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
