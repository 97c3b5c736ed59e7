import type { Command } from 'commander';
import { embeddable } from '../../shared/formats/ledger/report-page.ts';
import { PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { note } from '../../shared/host/terminal.ts';
import { reportOwnLedger } from '../../swordsman/owner/commands/ledger.ts';
import type { PassphraseFlag } from '../../swordsman/owner/open.ts';
import { UNSALTED, whileShowing } from './print.ts';

async function printReport(flags: PassphraseFlag & { limit: number; walks?: boolean }): Promise<void> {
  const { walks = false, passphraseFile } = flags;
  const request = { ...flags, needsSeed: walks || passphraseFile !== undefined };
  const { report, lastPrivate } = await whileShowing((onProgress) =>
    reportOwnLedger(request, { passphraseFile, onProgress }),
  );
  if (lastPrivate > 0) note(`The report starts after entry ${lastPrivate}. ${UNSALTED}`);
  // Not indented, so that what is printed keeps within the size that the report was cut to.
  console.log(embeddable(report));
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
