// The commands that read and erase the account.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { shortName } from '../../shared/formats/account/step.ts';
import { embeddable } from '../../shared/formats/ledger/report-page.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report, wholeNumber } from '../../shared/host/command.ts';
import { canAsk, confirm } from '../../shared/host/confirm.ts';
import { withPeriod } from '../../shared/host/period-flags.ts';
import { note, say, sayJson, sayOutcome } from '../../shared/host/terminal.ts';
import { withWithholding } from '../../shared/host/withholding-flags.ts';
import { counted } from '../../shared/text.ts';
import { DECISION_WORDS } from '../../swordsman/owner/account/filter.ts';
import type { ShareRequest } from '../../swordsman/owner/account/share.ts';
import { jsonList, ndjsonLines, stepJson } from '../../swordsman/owner/account/text/json.ts';
import { sessionLines, timeline } from '../../swordsman/owner/account/text/lines.ts';
import { showLines } from '../../swordsman/owner/account/text/show.ts';
import {
  type CallsOptions,
  type ForgetOptions,
  forgetDetails,
  isRecording,
  readCalls,
  readSessions,
  readStep,
  type SessionsOptions,
  shareOwnSession,
} from '../../swordsman/owner/commands/account.ts';
import type { PassphraseFlag } from '../../swordsman/owner/open.ts';
import { printLines } from './print.ts';

type Flags = JsonFlag & PassphraseFlag;

/** How many calls a person is shown, unless they ask for a session or a number. */
const USUAL_LIMIT = 50;

async function sayNothingFound(what: string): Promise<void> {
  say(`No ${what}.${(await isRecording()) ? '' : ' Recording is off: "sovereign setup --hook" turns it on.'}`);
}

function warnOfGaps(gaps: string[]): void {
  for (const session of gaps) note(`The ledger lacks a step of session ${shortName(session)}. Run "sovereign verify".`);
}

async function sessions(flags: JsonFlag & SessionsOptions): Promise<void> {
  const { sessions: found, gaps } = await readSessions(flags);
  if (flags.json) sayJson({ sessions: found });
  else if (found.length === 0) await sayNothingFound('sessions');
  else await printLines(found.flatMap((summary) => ['', ...sessionLines(summary)]).slice(1));
  if (!flags.json && found.length === flags.limit) note(`These are the newest ${flags.limit}. --limit shows more.`);
  warnOfGaps(gaps);
}

async function callsForPeople(flags: CallsOptions): Promise<void> {
  const hasUsualLimit = [flags.session, flags.after, flags.limit].every((bound) => bound === undefined);
  const linesOf = timeline();
  let count = 0;
  const { gaps } = await readCalls({ ...flags, limit: hasUsualLimit ? USUAL_LIMIT : flags.limit }, (steps) => {
    count += steps.length;
    return printLines(linesOf(steps));
  });
  if (count === 0) await sayNothingFound('calls');
  if (hasUsualLimit && count >= USUAL_LIMIT)
    note(`These are the newest ${USUAL_LIMIT}. --limit or --session shows more.`);
  if (flags.decision === 'denied') note('--decision stopped also lists calls that were asked about and did not run.');
  warnOfGaps(gaps);
}

async function calls(flags: JsonFlag & CallsOptions & { ndjson?: boolean }): Promise<void> {
  if (!flags.json && !flags.ndjson) return callsForPeople(flags);
  const list = flags.json ? jsonList() : undefined;
  const { gaps } = await readCalls(flags, (steps) => printLines((list ?? ndjsonLines)(steps)));
  if (list) await printLines(list());
  warnOfGaps(gaps);
}

async function show(seq: number, flags: Flags): Promise<void> {
  const { ok, step } = await readStep(seq, flags);
  if (flags.json) sayJson(stepJson(step));
  else await printLines(showLines(step));
  if (!ok) process.exitCode = 1;
}

async function share(flags: Flags & ShareRequest): Promise<void> {
  await printLines([embeddable(await shareOwnSession(flags))]);
}

const confirmErasure = (scope: string): Promise<boolean> =>
  confirm(`Erase details in ${scope}, and calls that wait for approval, for good?`);

async function erase(flags: JsonFlag & ForgetOptions & { all?: boolean; yes?: boolean }): Promise<void> {
  const { session, since, until, all, yes, json } = flags;
  if ([session, since, until, all].every((given) => given === undefined)) {
    throw new CodedError('bad_usage', 'Say what to erase: --session ID, --since TIME, --until TIME or --all.');
  }
  const forgotten = await forgetDetails(flags, !yes && !json && canAsk() ? confirmErasure : undefined);
  if (!forgotten) return say('Nothing was erased.');
  report(flags, forgotten, ({ calls, prompts, sessions, requests, guessable, kept }) => {
    if (kept) {
      const rule = `Your organisation keeps details for at least ${counted(kept.days, 'day')}`;
      sayOutcome(
        false,
        `${rule}, so ${counted(kept.steps, 'call or prompt', 'calls and prompts')} cannot be erased yet.`,
      );
    }
    if (requests > 0) sayOutcome(true, `Erased ${counted(requests, 'call')} that waited for approval.`);
    if (sessions === 0) return requests > 0 || kept ? undefined : say('There was nothing to erase.');
    const what = counted(calls, 'call') + (prompts > 0 ? ` and ${counted(prompts, 'prompt')}` : '');
    sayOutcome(true, `Erased the details of ${what} in ${counted(sessions, 'session')}. The ledger records that.`);
    say("It keeps each call's time, tool, decision and rules. Earlier backups and pages still have the details.");
    if (guessable === 0) return;
    say(`An earlier release recorded ${counted(guessable, 'call')} with an unsalted hash, which ledger.jsonl keeps.`);
    say('Whoever reads that file can test a guess at them, so change any password that they held.');
  });
}

function entryNumber(text: string): number {
  if (/^#?\d{1,15}$/.test(text)) return Number(text.replace('#', ''));
  throw new InvalidArgumentError("Give an entry's number.");
}

const SESSION_FLAG = ['--session <ID>', `"last", a session's name, or the client's id for it`] as const;

function withFilters(command: Command): Command {
  return withPeriod(command)
    .option('--project <DIR>', 'only in this project: a folder in it, or its name')
    .option('--client <NAME>', 'only from this client');
}

export function registerAccount(program: Command): void {
  const command = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option(...PASSPHRASE_FLAG)
      .option(...JSON_FLAG);
  withFilters(command('sessions', "list your agents' sessions, and the files that each changed"))
    .option('--limit <N>', 'how many of the newest', wholeNumber, 10)
    .addOption(new Option('--within <N>').argParser(wholeNumber).hideHelp())
    .action(sessions);
  withFilters(command('calls', 'list the calls that your agents made, and how each ended').option(...SESSION_FLAG))
    .option('--tool <NAME>', 'only this tool')
    .addOption(
      new Option('--decision <WORD>', 'only this decision; stopped is denied, or asked about and not run').choices(
        DECISION_WORDS,
      ),
    )
    .addOption(new Option('--outcome <WORD>', 'only this outcome').choices(['succeeded', 'failed', 'ran', 'none']))
    .option('--file <PATH>', 'only calls that changed or named this file or folder')
    .option('--text <TEXT>', 'only calls with this in their arguments, reasons or result')
    .option(
      '--limit <N>',
      `how many of the newest (default: ${USUAL_LIMIT}, or all with --session, --after or JSON)`,
      wholeNumber,
    )
    .option('--after <SEQ>', 'only after this entry', entryNumber)
    .addOption(new Option('--ndjson', 'print a line of JSON for each call').conflicts('json'))
    .addOption(new Option('--follow', 'go on printing calls as they are made').conflicts('json'))
    .action(calls);
  command('show', 'show one call in full')
    .argument('<N>', 'its number, from "sovereign calls"', entryNumber)
    .action(show);
  withPeriod(command('forget', 'erase the details of a session or a period').option(...SESSION_FLAG))
    .addOption(new Option('--all', 'erase all details').conflicts(['session', 'since', 'until']))
    .option('--yes', 'do not ask first')
    .action(erase);
  withWithholding(program.command('share'))
    .description('seal a session and print its report, as "sovereign report --session" puts it in a page')
    .requiredOption('--session <ID>', 'last, or a session that "sovereign sessions" shows')
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it always does')
    .action(share);
}
