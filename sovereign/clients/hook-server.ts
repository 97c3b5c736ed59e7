// The hook's server in a client's config, and whether the installed client can be trusted with it.
import type { ServerEntry } from '../../guard/config/servers.ts';
import type { ServerSettings } from '../../shared/clients/client.ts';
import { isHookServerName, type ToolHook } from '../../shared/clients/tool-hook.ts';
import type { Config } from './configs.ts';
import { entriesIn } from './entries.ts';

export const hookServerIn = (config: Config, settings: ServerSettings): ServerEntry | undefined =>
  entriesIn(config, settings).find(({ name }) => isHookServerName(name));

export const failsClosed = (version: string | undefined, { since }: ToolHook): boolean =>
  version !== undefined && version.localeCompare(since, 'en', { numeric: true }) >= 0;
