// The hook's server in a client's config, and whether the installed client can be trusted with it.
import { execa } from 'execa';
import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import type { ServerSettings } from '../../shared/clients/client.ts';
import { isHookServerName, type ToolHook } from '../../shared/clients/tool-hook.ts';
import type { Config } from './configs.ts';

export function hookServerIn({ value, file }: Config, { member }: ServerSettings): ServerEntry | undefined {
  return serversIn({ [member]: value[member] }, file).find(({ name }) => isHookServerName(name));
}

/** Undefined if the client's command is not on the PATH, or does not say. */
export async function installedVersion({ program }: ToolHook): Promise<string | undefined> {
  const { stdout, failed } = await execa(program, ['--version'], { reject: false, input: '', timeout: 30_000 });
  return failed ? undefined : /\d+\.\d+\.\d+/.exec(stdout)?.[0];
}

export const failsClosed = (version: string | undefined, { since }: ToolHook): boolean =>
  version !== undefined && version.localeCompare(since, 'en', { numeric: true }) >= 0;
