import type { Command } from 'commander';
import { embeddable } from '../../shared/formats/ledger/report-page.ts';
import { PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { note } from '../../shared/host/terminal.ts';
import { type ReportOptions, reportOwnLedger } from '../../swordsman/owner/commands/ledger.ts';
import { entries, UNSALTED, whileShowing } from './print.ts';

async function printReport(flags: ReportOptions): Promise<void> {
  let lastPrivate = 0;
  const onPrivate = (seq: number): void => {
    lastPrivate = seq;
  };
  const made = await reportOwnLedger({ ...flags, onPrivate }, (work) =>
    whileShowing('Reading the ledger', (show) => work((lines) => show(`Read ${entries(lines)}`))),
  );
  if (lastPrivate > 0) note(`The report starts after entry ${lastPrivate}. ${UNSALTED}`);
  // Not indented, so that what is printed keeps within the size that the report was cut to.
  console.log(embeddable(made));
}

export function registerReport(program: Command): void {
  program
    .command('report')
    .description('print the newest entries and a checkpoint, as "sovereign report" puts them in a page')
    .option('--limit <N>', 'how many of the newest entries', wholeNumber, 1000)
    .option('--walks', 'add the head key, which names every page that was walked')
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it always does')
    .action(printReport);
}
