// What setup and doctor need to know about our handlers in a client's settings.

import fs from 'node:fs';
import type { HookSettings } from '../../shared/clients/client.ts';
import type { InstalledHook } from '../../shared/clients/installed.ts';
import { packagePath } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';

export { hooksIn, type InstalledHook } from '../../shared/clients/installed.ts';

/**
 * How long a client waits for the hook. The hook denies well before this, because a client that times out runs the
 * call.
 */
export const HOOK_TIMEOUT_MS = 30_000;

/** Whether one of our handlers is the one that checks, before each prompt, that the hook's server is not replaced. */
export const checksServer = ({ command, args }: JsonObject): boolean =>
  / '?--check'? '?sovereign-hook-/.test([command, args].flat().join(' '));

/** The first handler that comes before a call. Without one, nothing is judged. */
export const judgingHook = (hooks: InstalledHook[], { notices }: HookSettings): InstalledHook | undefined =>
  hooks.find(({ event }) => !notices.some(({ name }) => name === event));

/** The plugin that this copy has for a client. */
export const pluginFor = (client: string): string =>
  fs.readFileSync(packagePath('dist', 'plugins', `${client}.js`), 'utf8');
