// The three ways to serve: on stdio, on a socket, or as a keyless relay between the two.
import { type Command, Option } from 'commander';
import { PASSPHRASE_FLAG } from '../../shared/host/command.ts';
import { note, say } from '../../shared/host/terminal.ts';
import { TOOLSETS_FLAG, withServeFlags } from '../../shared/mcp/serve-command.ts';
import { type SocketOptions, serveOnSocket, serveOnStdio } from '../../swordsman/serve/index.ts';

async function serve(flags: SocketOptions): Promise<void> {
  const { file, startedBy } = await serveOnSocket(flags);
  if (startedBy === 'hook') say(file);
  if (startedBy === 'owner') note(`The Swordsman is serving on ${file}. Clients start "swordsman --connect ${file}".`);
}

export function registerServe(program: Command): void {
  const connect = new Option('--connect <PATH>', 'hold no key: relay stdio to the Swordsman on this socket');
  withServeFlags(program)
    .addOption(connect.conflicts(['toolsets', 'list', 'passphraseFile']))
    .option(...PASSPHRASE_FLAG)
    .action(serveOnStdio);
  program
    .command('serve')
    .description('unlock once, and serve many clients on a socket (on Windows, a named pipe)')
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
    .action(serve);
}
