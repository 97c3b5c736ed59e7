import type { Command } from 'commander';
import { embeddable } from '../../shared/formats/ledger/report-page.ts';
import { PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { makeReport, unlockIfWilling } from '../../swordsman/owner/report.ts';
import { entries, ownGate, type PassphraseFlag, passphraseFrom, unlockedGate, whileShowing } from './owner.ts';

type Flags = PassphraseFlag & { limit: number; walks?: boolean };

async function printReport(flags: Flags): Promise<void> {
  const needsSeed = flags.walks || flags.passphraseFile !== undefined;
  const gate = needsSeed ? await unlockedGate(flags) : ownGate();
  const unlocked =
    needsSeed || (await unlockIfWilling(gate, passphraseFrom(undefined, 'Passphrase (or Enter for no checkpoint)')));
  const made = await whileShowing('Reading the ledger', (show) =>
    makeReport(gate, {
      limit: flags.limit,
      walks: flags.walks,
      unlocked,
      onRead: (lines) => show(`Read ${entries(lines)}`),
    }),
  );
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
