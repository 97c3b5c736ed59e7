import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { embeddable } from '../../shared/formats/ledger/report-page.ts';
import { wholeNumber } from '../../shared/host/command.ts';
import type { Gate } from '../../swordsman/gate/gate.ts';
import { makeReport } from '../../swordsman/owner/report.ts';
import { ownGate, PASSPHRASE_FLAG, type PassphraseFlag, passphraseFrom } from './owner.ts';

type Flags = PassphraseFlag & { limit: number; walks?: boolean };

/** An owner who gives no passphrase still gets the entries, which are each signed already. Walks need the seed. */
async function tryUnlock(gate: Gate, { passphraseFile, walks }: Flags): Promise<boolean> {
  const optional = !walks && passphraseFile === undefined;
  try {
    await gate.unlock(passphraseFrom(passphraseFile, optional ? 'Passphrase (or Enter for no checkpoint)' : undefined));
    return true;
  } catch (error) {
    if (optional && error instanceof CodedError && error.code === 'no_secret') return false;
    throw error;
  }
}

async function printReport(flags: Flags): Promise<void> {
  const gate = ownGate();
  const unlocked = await tryUnlock(gate, flags);
  // Not indented, so that what is printed keeps within the size that the report was cut to.
  console.log(embeddable(await makeReport(gate, { limit: flags.limit, walks: flags.walks, unlocked })));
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
