import { type Command, Option } from 'commander';
import { JSON_FLAG, type JsonFlag, report, wholeNumber } from '../../shared/host/command.ts';
import { say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import { type ReportOptions, type WrittenReport, type WrittenVerifier, writeReport } from '../../sovereign/report.ts';

type Flags = ReportOptions & JsonFlag;

function sayReport(
  { ok, why, file, signer, entries = 0, omitted = 0, checkpointed, walks, discloses }: WrittenReport,
  flags: Flags,
): void {
  sayOutcome(ok, ok ? `Wrote ${file}` : `Wrote ${file}, but the ledger does not verify. ${why}`);
  const held = counted(entries + omitted, 'entry', 'entries');
  const noWalks = flags.walks ? 'none could be read from the ledger' : 'left out; --walks adds them';
  sayFields({
    signer,
    ledger: omitted > 0 ? `the newest ${entries.toLocaleString('en-US')} of ${held}` : held,
    checkpoint: checkpointed === false ? 'none, as no passphrase was given' : checkpointed && 'signed just now',
    walks: walks ? 'included, with the name of every page' : noWalks,
  });
  say('Before you share it, know what it discloses:');
  sayFields(discloses);
  say('Open it in a browser. Only you can read the file until you hand it over.');
}

function sayVerifier({ file }: WrittenVerifier, flags: Flags): void {
  sayOutcome(true, `Wrote the empty verifier to ${file}`);
  if (!flags.blank) say('There is no keystore, so there is no ledger to put in it. "swordsman init" makes one.');
}

async function run(flags: Flags): Promise<void> {
  report(flags, await writeReport(flags), (page) => (page.blank ? sayVerifier(page, flags) : sayReport(page, flags)));
}

export function register(program: Command): void {
  program
    .command('report')
    .description('write your ledger as one web page that verifies itself, to review or to hand to an auditor')
    .option('--out <FILE>', 'a new .html file (default: report-TIME.html)')
    .option('--limit <N>', 'how many of the newest entries (default: 1000)', wholeNumber)
    .option('--walks', 'add the head key, which names every page that was walked')
    .option('--passphrase-file <FILE>', 'have the Swordsman read the passphrase from its first line')
    .addOption(new Option('--blank', 'write the empty verifier').conflicts(['limit', 'walks', 'passphraseFile']))
    .option(...JSON_FLAG)
    .action(run);
}
