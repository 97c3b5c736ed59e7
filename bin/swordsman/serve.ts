// The three ways to serve: on stdio, on a socket, or as a keyless relay between the two.
import { type Command, Option } from 'commander';
import { PASSPHRASE_FLAG } from '../../shared/host/command.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { outsideSocket } from '../../shared/host/socket.ts';
import { TOOLSETS_FLAG, withServeFlags } from '../../shared/mcp/serve-command.ts';
import { relayToSocket } from '../../swordsman/relay.ts';
import type { Flags } from './serve-with-key.ts';

/** A relay loads no code that signs. */
async function onStdio(flags: Flags & { connect?: string }): Promise<void> {
  const socket = flags.list ? undefined : (outsideSocket(readSettings().home) ?? flags.connect);
  if (socket !== undefined) return relayToSocket(socket);
  await (await import('./serve-with-key.ts')).onStdio(flags);
}

export function registerServe(program: Command): void {
  const connect = new Option('--connect <PATH>', 'hold no key: relay stdio to the Swordsman on this socket');
  withServeFlags(program)
    .addOption(connect.conflicts(['toolsets', 'list', 'passphraseFile']))
    .option(...PASSPHRASE_FLAG)
    .action(onStdio);
  program
    .command('serve')
    .description('unlock once, and serve many clients on a Unix socket')
    .requiredOption('--socket <PATH>', 'where to listen')
    .option('--shared', "let the socket's group connect too")
    .addOption(
      new Option('--on-demand', 'as the hook starts it: exit when idle').conflicts([
        'shared',
        'toolsets',
        'passphraseFile',
      ]),
    )
    .addOption(new Option('--confined <HASH>').hideHelp())
    .option(...TOOLSETS_FLAG)
    .option(...PASSPHRASE_FLAG)
    .action(async (flags) => (await import('./serve-with-key.ts')).onSocket(flags));
}
