// What the three commands share. They exit 0 for yes, 1 for no or refused, and 2 for wrong usage.
import { Command, CommanderError, type ErrorOptions, Help, InvalidArgumentError } from 'commander';
import { errnoOf } from '../errors.ts';
import { asCodedError, framesOf } from './failure.ts';
import { VERSION } from './settings.ts';
import { note, sayJson } from './terminal.ts';

export interface JsonFlag {
  json?: boolean;
}

export const JSON_FLAG = ['--json', 'print JSON'] as const;

export const PASSPHRASE_FLAG = ['--passphrase-file <FILE>', 'read the passphrase from its first line'] as const;
export const SOCKET_FLAG = ['--socket <PATH>', 'use the Swordsman on this socket, and no other'] as const;
export const CHECKPOINT_FLAG = [
  '--checkpoint <FILE>',
  'also check that the ledger extends this earlier checkpoint',
] as const;
export const HOME_FLAG = ['--home <DIR>', 'in place of AGENTPRIVACY_HOME'] as const;

export function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

/**
 * Passes flags that were typed before a command's name on to that command. A flag that the command lacks is an error.
 */
function handDownFlags(program: Command, command: Command): void {
  for (const option of program.options) {
    const name = option.attributeName();
    if (program.getOptionValueSource(name) !== 'cli') continue;
    const known = command.options.some(({ long }) => long === option.long);
    if (!known) program.error(`error: ${option.long} does not go with ${command.name()}`);
    command.setOptionValue(name, program.getOptionValue(name));
  }
}

/**
 * A server can run with no command, so commander reports a mistyped command as an extra argument. This class reports it
 * as an unknown command.
 */
class Program extends Command {
  /** Commander's own error for an unknown command, which suggests the nearest one. */
  declare unknownCommand: () => never;

  override error(message: string, options?: ErrorOptions): never {
    const isSpare = ['commander.excessArguments', 'commander.unknownOption'].includes(options?.code ?? '');
    return isSpare && /^[^-]/.test(this.args[0] ?? '') ? this.unknownCommand() : super.error(message, options);
  }
}

export function createProgram(name: string, description: string): Command {
  return (
    new Program(name)
      .description(description)
      .version(VERSION)
      .enablePositionalOptions()
      // Every command has flags, so saying so in the list only crowds it.
      .configureHelp({ subcommandTerm: (command) => new Help().subcommandTerm(command).replace(' [options]', '') })
      .showHelpAfterError('Add --help for usage.')
      .hook('preSubcommand', handDownFlags)
      .exitOverride()
  );
}

/** Lists the commands in `--help` under these headings, in this order. */
export function groupCommands(program: Command, groups: Record<string, string[]>): void {
  for (const [heading, names] of Object.entries(groups)) {
    for (const command of program.commands) if (names.includes(command.name())) command.helpGroup(`${heading}:`);
  }
  const order = Object.values(groups).flat();
  (program.commands as Command[]).sort((a, b) => order.indexOf(a.name()) - order.indexOf(b.name()));
  program.commandsGroup('Help:').helpCommand('help [command]', "show a command's flags");
}

/** Prints a result as JSON or for people, and exits 1 if its `ok` is false. */
export function report<T extends object>(flags: JsonFlag, result: T, forPeople: (result: T) => void): void {
  if (flags.json) sayJson(result);
  else forPeople(result);
  if ('ok' in result && result.ok === false) process.exitCode = 1;
}

export async function runProgram(program: Command, args = process.argv.slice(2)): Promise<void> {
  // EPIPE only means that the reader has gone, as `head` does, so it is not a failure.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (errnoOf(error) !== 'EPIPE') process.exitCode = 1;
    });
  }
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    const failure = asCodedError(error);
    if (process.argv.includes('--json')) sayJson(failure);
    else note(`${program.name()}: ${failure.message} [${failure.code}]`);
    if (failure.code === 'internal_error') note(framesOf(error));
    process.exitCode = failure.code === 'bad_usage' ? 2 : 1;
  }
}
