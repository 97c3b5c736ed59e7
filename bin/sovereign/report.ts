import { type Command, Option } from 'commander';
import type { Withheld } from '../../shared/formats/account/report.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report, wholeNumber } from '../../shared/host/command.ts';
import { say, sayCaution, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { withWithholding } from '../../shared/host/withholding-flags.ts';
import { countedEntries, someLines, withCommas } from '../../shared/text.ts';
import {
  type PageOptions,
  type RedrawnPage,
  type WrittenReport,
  type WrittenSession,
  type WrittenVerifier,
  writeChosenPage,
} from '../../sovereign/report.ts';

type Flags = PageOptions & JsonFlag;

function sayReport(
  { ok, why, file, signer, entries = 0, omitted = 0, checkpointed, walks, discloses }: WrittenReport,
  flags: Flags,
): void {
  sayOutcome(ok, ok ? `Wrote ${file}` : `Wrote ${file}, but the ledger does not verify. ${why}`);
  const held = countedEntries(entries + omitted);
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
  if (!flags.blank) say('There is no keystore, so there is no ledger to put in it. "sovereign key init" makes one.');
}

function sayWithheld(keptOff: Withheld[]): void {
  const list = (some: Withheld[]): void => {
    for (const line of someLines(
      some.map(({ seq, what }) => `#${seq}  ${what}`),
      20,
    ))
      say(`    ${line}`);
  };
  const [asked, secret] = [keptOff.filter(({ why }) => why === 'asked'), keptOff.filter(({ why }) => why === 'secret')];
  if (asked.length > 0) say('  Withheld, as you asked:');
  list(asked);
  if (secret.length === 0) return;
  sayCaution('Withheld, so that no secret is handed over:');
  list(secret);
  const numbers = [...new Set(secret.map(({ seq }) => seq))];
  say(`  Read a call with "sovereign show ${numbers[0]}", and its diff with "sovereign diff --call ${numbers[0]}".`);
  say(`  If none of them holds a secret, add --include ${numbers.slice(0, 20).join(',')}`);
}

function sayRedrawn({ ok, why, file, from, signer, notices = [] }: RedrawnPage): void {
  if (ok) say(`Wrote ${file}`);
  else sayOutcome(false, `Wrote ${file}, but the report does not verify. ${why}`);
  sayFields({ 'data from': from, 'claimed signer': signer });
  for (const notice of notices) sayCaution(notice);
  say('Your own copy of the verifier draws this page. Open it in a browser, and pin the signer that you expect.');
}

function saySession(page: WrittenSession): void {
  const { file, session, signer, calls = 0, asked, denied, failed, whole, notices, unreadable, discloses } = page;
  sayOutcome(true, `Wrote ${file}`);
  sayFields({
    session,
    signer,
    calls: `${withCommas(calls)}: ${whole ? '' : 'at least '}${asked} asked, ${denied} denied, ${failed} failed`,
  });
  sayWithheld(page.keptOff);
  for (const notice of notices) sayCaution(notice);
  if (!whole) say('  The page is partial, so "sovereign verify" exits 1 unless its reader adds --accept-partial.');
  const numbers = someLines(unreadable.map((seq) => `#${seq}`)).join(', ');
  if (numbers) sayCaution(`The details of ${numbers} are altered or missing, so the page has them as withheld.`);
  sayDisclosures(discloses);
}

async function run(flags: Flags): Promise<void> {
  report(flags, await writeChosenPage(flags), (page) => {
    if ('session' in page) saySession(page);
    else if ('from' in page) sayRedrawn(page);
    else if (page.blank) sayVerifier(page, flags);
    else sayReport(page, flags);
  });
}

export function register(program: Command): void {
  const command = program
    .command('report')
    .description(
      'write your ledger, or one session, as a web page that verifies itself, to review or to hand to an auditor',
    )
    .option('--out <FILE>', 'a new .html file (default: one in ~/.agentprivacy/reports)')
    .option('--limit <N>', 'how many of the newest entries (default: 1000)', wholeNumber)
    .option('--walks', 'if you sign walks, add your newest City Key, which names every page in them')
    .option(...PASSPHRASE_FLAG)
    .addOption(new Option('--blank', 'write the empty verifier').conflicts(['limit', 'walks', 'passphraseFile']))
    .addOption(
      new Option('--from <FILE>', 'draw the data of a page that you were sent with your own verifier').conflicts([
        'limit',
        'walks',
        'blank',
        'session',
        'passphraseFile',
      ]),
    )
    .addOption(
      new Option('--session <ID>', 'the calls of one session: last, or one that "sovereign sessions" shows').conflicts([
        'limit',
        'walks',
        'blank',
      ]),
    );
  withWithholding(command)
    .option(...JSON_FLAG)
    .action(run);
}
