import type { Command } from 'commander';
import { PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { serveCommits } from '../../swordsman/owner/commands/commits.ts';
import { printLines } from './print.ts';

export function registerCommits(program: Command): void {
  program
    .command('commits', { hidden: true })
    .description('work out who wrote which lines for "sovereign blame", and sign that for "sovereign attest"')
    .option('--input <FD>', 'read requests from this descriptor', wholeNumber, 0)
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it always does')
    .action((flags) => serveCommits(flags, printLines));
}
