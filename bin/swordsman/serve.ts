// The three ways to serve: on stdio, on a socket, or as a keyless relay between the two.
import { type Command, Option } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { note } from '../../shared/host/terminal.ts';
import { type ServeFlags, serveOrList, TOOLSETS_FLAG, withServeFlags } from '../../shared/mcp/serve-command.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { relayToSocket, serveSocket } from '../../swordsman/socket.ts';
import { PASSPHRASE_FLAG, type PassphraseFlag, passphraseFrom } from './owner.ts';

type Flags = ServeFlags & PassphraseFlag;

async function onStdio(flags: Flags & { connect?: string }): Promise<void> {
  if (flags.connect !== undefined) return relayToSocket(flags.connect);
  if (flags.passphraseFile === '-') throw new CodedError('bad_usage', "Standard input is the client's. Name a file.");
  const swordsman = createSwordsman(flags);
  if (flags.passphraseFile) await swordsman.unlock(passphraseFrom(flags.passphraseFile));
  await serveOrList(swordsman, flags);
}

async function onSocket(flags: Flags & { socket: string; shared?: boolean }): Promise<void> {
  const swordsman = createSwordsman(flags);
  await swordsman.unlock(passphraseFrom(flags.passphraseFile));
  const file = absolutePath(flags.socket);
  const server = await serveSocket(swordsman, file, flags.shared ?? false);
  // A signing is synchronous, so a signal is only ever handled between two of them.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      server.close();
      process.exit();
    });
  }
  note(`The Swordsman is serving on ${file}. Clients start "swordsman --connect ${file}".`);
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
    .option(...TOOLSETS_FLAG)
    .option(...PASSPHRASE_FLAG)
    .action(onSocket);
}
