import type { Command } from 'commander';
import { errnoOf } from '../../shared/errors.ts';
import { PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import type { JsonObject } from '../../shared/json.ts';
import { printable } from '../../shared/text.ts';
import { type EventsOptions, printEvents } from '../../swordsman/owner/events/command.ts';

function print(rows: JsonObject[]): Promise<void> {
  if (rows.some(({ type }) => type === 'problem' || type === 'rollback')) process.exitCode = 1;
  const text = rows.map((row) => `${printable(JSON.stringify(row))}\n`).join('');
  return new Promise((written) =>
    // A reader that has gone, such as `head`, wants no more. The cursor stays before these rows.
    process.stdout.write(text, (error) => (error ? process.exit(errnoOf(error) === 'EPIPE' ? 0 : 1) : written())),
  );
}

export function registerEvents(program: Command): void {
  program
    .command('events')
    .description('print calls, approvals, changes and signed heartbeats as NDJSON, for a log system')
    .option('--follow', 'keep printing rows as they happen')
    .option('--cursor <FILE>', 'keep the place in this file, and resume from it')
    .option('--repeat <SECONDS>', 'print each row again after this long, in case the first copy was lost', wholeNumber)
    .option('--arguments', "include each call's arguments, reasons and project, with secrets masked")
    .option('--all-users', 'as root, print the rows of everyone who has a system install here')
    // Under sudo a command takes on the id of one person's key holder. This one must stay root.
    .on('option:all-users', () => delete process.env.SUDO_UID)
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it does anyway')
    .action((flags: EventsOptions) => printEvents(flags, print));
}
