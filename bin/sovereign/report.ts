import { type Command, Option } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report, wholeNumber } from '../../shared/host/command.ts';
import { say, sayCaution, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { withWithholding } from '../../shared/host/withholding-flags.ts';
import { counted, someLines, withCommas } from '../../shared/text.ts';
import {
  type ReportOptions,
  type SessionOptions,
  type WrittenReport,
  type WrittenSession,
  type WrittenVerifier,
  writeReport,
  writeSessionReport,
} from '../../sovereign/report.ts';

type Flags = ReportOptions & Partial<SessionOptions> & JsonFlag;

function sayReport(
  { ok, why, file, signer, entries = 0, omitted = 0, checkpointed, walks, discloses }: WrittenReport,
  flags: Flags,
): void {
  sayOutcome(ok, ok ? `Wrote ${file}` : `Wrote ${file}, but the ledger does not verify. ${why}`);
  const held = counted(entries + omitted, 'entry', 'entries');
  const noWalks = flags.walks ? 'none could be read from the ledger' : 'left out; --walks adds them';
  sayFields({
    signer,
    ledger: omitted > 0 ? `the newest ${withCommas(entries)} of ${held}` : held,
    checkpoint: checkpointed === false ? 'none, as no passphrase was given' : checkpointed && 'signed just now',
    walks: walks ? 'included, with the name of every page' : noWalks,
  });
  sayDisclosures(discloses);
}

function sayDisclosures(discloses: Record<string, string>): void {
  say('Before you share it, know what it discloses:');
  sayFields(discloses);
  say('Open it in a browser. Only you can read the file until you hand it over.');
}

function sayVerifier({ file }: WrittenVerifier, flags: Flags): void {
  sayOutcome(true, `Wrote the empty verifier to ${file}`);
  if (!flags.blank) say('There is no keystore, so there is no ledger to put in it. "swordsman init" makes one.');
}

function saySession(page: WrittenSession): void {
  const { file, session, signer, calls = 0, asked, denied, failed, notices, unreadable, discloses } = page;
  sayOutcome(true, `Wrote ${file}`);
  sayFields({
    session,
    signer,
    calls: `${withCommas(calls)}: ${asked} asked, ${denied} denied, ${failed} failed`,
  });
  for (const notice of notices) sayCaution(notice);
  const numbers = someLines(unreadable.map((seq) => `#${seq}`)).join(', ');
  if (numbers) sayCaution(`The details of ${numbers} are altered or missing, so the page has them as withheld.`);
  sayDisclosures(discloses);
}

const SESSION_FLAGS = ['since', 'until', 'withhold', 'withholdTool', 'withholdText', 'withholdPrompts'] as const;

async function run(flags: Flags): Promise<void> {
  const { session } = flags;
  if (session !== undefined) return report(flags, await writeSessionReport({ ...flags, session }), saySession);
  if (SESSION_FLAGS.some((name) => flags[name] !== undefined)) {
    throw new CodedError('bad_usage', '--since, --until and the --withhold flags are for one session. Add --session.');
  }
  report(flags, await writeReport(flags), (page) => (page.blank ? sayVerifier(page, flags) : sayReport(page, flags)));
}

export function register(program: Command): void {
  const command = program
    .command('report')
    .description(
      'write your ledger, or one session, as a web page that verifies itself, to review or to hand to an auditor',
    )
    .option('--out <FILE>', 'a new .html file (default: report-TIME.html, or session-NAME-TIME.html)')
    .option('--limit <N>', 'how many of the newest entries (default: 1000)', wholeNumber)
    .option('--walks', 'add the head key, which names every page that was walked')
    .option(...PASSPHRASE_FLAG)
    .addOption(new Option('--blank', 'write the empty verifier').conflicts(['limit', 'walks', 'passphraseFile']))
    .addOption(
      new Option('--session <ID>', 'the calls of one session: last, or one that "swordsman sessions" shows').conflicts([
        'limit',
        'walks',
        'blank',
      ]),
    );
  withWithholding(command)
    .option(...JSON_FLAG)
    .action(run);
}
