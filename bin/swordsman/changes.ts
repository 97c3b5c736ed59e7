import type { Command } from 'commander';
import { PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { serveChanges } from '../../swordsman/owner/commands/changes.ts';
import { printLines } from './print.ts';

export function registerChanges(program: Command): void {
  program
    .command('changes', { hidden: true })
    .description('give "sovereign diff", "undo" and "redo" the saved files, and enter an undo in the ledger')
    .option('--input <FD>', 'read requests from this descriptor', wholeNumber, 0)
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it always does')
    .action((flags) => serveChanges(flags, printLines));
}
