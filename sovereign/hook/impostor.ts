// A project could answer the hook itself by giving one of its own servers the name of the hook's server. That name is
// random, but it could leak, so this check runs before each prompt.
import type { HookClient } from '../../shared/clients/index.ts';
import { HOOK_SERVER_PREFIX } from '../../shared/clients/tool-hook.ts';
import { CodedError } from '../../shared/errors.ts';
import { readConfig } from '../clients/configs.ts';
import { projectFiles } from './own-calls.ts';

/**
 * Throws if a project's config mentions the name anywhere, since clients merge and rename entries. It also throws if a
 * config cannot be read.
 */
export async function checkNoImpostor(client: HookClient, server: string, workingDir: string): Promise<void> {
  const digits = server.slice(HOOK_SERVER_PREFIX.length);
  for (const file of projectFiles(client, workingDir)) {
    const settings = JSON.stringify((await readConfig(file)).value);
    if (!settings.toLowerCase().includes(digits)) continue;
    throw new CodedError(
      'hook_replaced',
      `${file} names the hook's server, ${server}, and so could turn the guard off. Take that out, and restart ${client.title}.`,
    );
  }
}
