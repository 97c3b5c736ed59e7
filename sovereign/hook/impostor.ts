// A project that gave the hook server's name to a server of its own would answer the hook itself. The name cannot be
// guessed, and in case it has leaked, this is checked before each prompt.
import type { HookClient } from '../../shared/clients/index.ts';
import { HOOK_SERVER_PREFIX } from '../../shared/clients/tool-hook.ts';
import { CodedError } from '../../shared/errors.ts';
import { readConfig } from '../clients/configs.ts';
import { projectFiles } from './own-calls.ts';

/** Any mention counts, since clients merge and respell entries. A file that cannot be read throws too. */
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
