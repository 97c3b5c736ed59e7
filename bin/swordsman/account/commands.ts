// The commands that read and erase the account.
import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { CodedError, errnoOf } from '../../../shared/errors.ts';
import { DECISIONS } from '../../../shared/formats/account/details.ts';
import { shortName } from '../../../shared/formats/account/step.ts';
import { embeddable } from '../../../shared/formats/ledger/report-page.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report, wholeNumber } from '../../../shared/host/command.ts';
import { withPeriod } from '../../../shared/host/period-flags.ts';
import { note, say, sayJson, sayOutcome } from '../../../shared/host/terminal.ts';
import { withWithholding } from '../../../shared/host/withholding-flags.ts';
import { counted, printable } from '../../../shared/text.ts';
import type { Gate } from '../../../swordsman/gate/gate.ts';
import { accountPolicy } from '../../../swordsman/kinds/call/steps.ts';
import {
  type CallQuery,
  callJson,
  type Listed,
  listCalls,
  stepNumbered,
  uncheckedCalls,
} from '../../../swordsman/owner/account/calls.ts';
import type { Period } from '../../../swordsman/owner/account/filter.ts';
import { followCalls } from '../../../swordsman/owner/account/follow.ts';
import { forget, sessionsIn } from '../../../swordsman/owner/account/forget.ts';
import { type Account, withAccount } from '../../../swordsman/owner/account/read.ts';
import { findSession, listSessions, type SessionFilter } from '../../../swordsman/owner/account/sessions.ts';
import { type ShareRequest, shareSession } from '../../../swordsman/owner/account/share.ts';
import { canAsk, confirm } from '../../sovereign/confirm.ts';
import { ownHost, type PassphraseFlag, unlockedGate } from '../owner.ts';
import { sessionLines, timeline } from './lines.ts';
import { showLines } from './show.ts';

type Flags = JsonFlag & PassphraseFlag;

/** How many calls a person is shown, unless they ask for a session or a number. */
const USUAL_LIMIT = 50;

/** Prints lines that are already escaped, no faster than they are read. Returns how many there were. */
async function print(lines: Iterable<string>): Promise<number> {
  let count = 0;
  for (const line of lines) {
    count++;
    if (process.stdout.write(`${line}\n`)) continue;
    // A reader that has gone, such as `head`, wants no more.
    await once(process.stdout, 'drain').catch((error) => process.exit(errnoOf(error) === 'EPIPE' ? 0 : 1));
  }
  return count;
}

function sayNothingFound(gate: Gate, what: string): void {
  const isOn = accountPolicy.of(gate.keystore.policy()).recordCalls;
  say(`No ${what}.${isOn ? '' : ' Recording is off: "sovereign setup --hook" turns it on.'}`);
}

function warnOfGaps({ gaps }: Account): void {
  for (const session of gaps) note(`The ledger lacks a step of session ${shortName(session)}. Run "swordsman verify".`);
}

async function sessions(flags: Flags & SessionFilter): Promise<void> {
  const gate = await unlockedGate(flags);
  await withAccount(gate, async (account) => {
    const found = listSessions(account, flags);
    if (flags.json) sayJson({ sessions: found });
    else if (found.length === 0) sayNothingFound(gate, 'sessions');
    else await print(found.flatMap((summary) => ['', ...sessionLines(summary)]).slice(1));
    if (!flags.json && found.length === flags.limit) note(`These are the newest ${flags.limit}. --limit shows more.`);
    warnOfGaps(account);
  });
}

function* ndjson(listed: Iterable<Listed>): Generator<string> {
  for (const step of listed) if (step.type !== 'prompt') yield printable(JSON.stringify(callJson(step)));
}

/** One call to a line, so that a list of any length is never held whole. */
function* json(listed: Iterable<Listed>): Generator<string> {
  let held: string | undefined;
  for (const line of ndjson(listed)) {
    yield held === undefined ? '{"calls": [' : `  ${held},`;
    held = line;
  }
  yield* held === undefined ? ['{"calls": []}'] : [`  ${held}`, ']}'];
}

async function calls(flags: Flags & CallQuery & { ndjson?: boolean; follow?: boolean }): Promise<void> {
  const gate = await unlockedGate(flags);
  const { home } = ownHost().settings;
  const forPeople = !flags.json && !flags.ndjson;
  const wanted = flags.session;
  const session = wanted === undefined ? undefined : await withAccount(gate, (account) => findSession(account, wanted));
  const isBounded = [session, flags.after, flags.limit].some((bound) => bound !== undefined);
  const query = { ...flags, session, limit: forPeople && !isBounded ? USUAL_LIMIT : flags.limit };
  const linesOf = forPeople ? timeline() : flags.json ? json : ndjson;
  if (flags.follow) return followCalls(gate, home, query, async (listed) => void (await print(linesOf(listed))));
  await withAccount(gate, async (account) => {
    const listed = listCalls(account, query, flags.after === undefined ? uncheckedCalls(account, home, query) : []);
    if ((await print(linesOf(listed))) === 0 && forPeople) sayNothingFound(gate, 'calls');
    if (forPeople && !isBounded && [...listed].length >= USUAL_LIMIT) {
      note(`These are the newest ${USUAL_LIMIT}. --limit or --session shows more.`);
    }
    warnOfGaps(account);
  });
}

async function show(seq: number, flags: Flags): Promise<void> {
  const step = await withAccount(await unlockedGate(flags), (account) => stepNumbered(account, seq));
  if (!flags.json) await print(showLines(step));
  else if (step.type === 'call') sayJson(callJson(step));
  else
    sayJson({
      seq,
      at: step.at,
      sessionName: shortName(step.sessionName),
      prompt: step.details?.prompt ?? null,
      details: step.state,
    });
  if (step.state === 'altered' || step.state === 'missing') process.exitCode = 1;
}

async function share(flags: Flags & ShareRequest): Promise<void> {
  await print([embeddable(await shareSession(await unlockedGate(flags), flags))]);
}

async function erase(flags: Flags & Period & { session?: string; all?: boolean; yes?: boolean }): Promise<void> {
  const { session, since, until, all } = flags;
  if ([session, since, until, all].every((given) => given === undefined)) {
    throw new CodedError('bad_usage', 'Say what to erase: --session ID, --since TIME, --until TIME or --all.');
  }
  const gate = await unlockedGate(flags);
  const found = await withAccount(gate, (account) =>
    session === undefined ? sessionsIn(account, flags) : [findSession(account, session)],
  );
  const scope = found.length === 1 ? `session ${shortName(found[0] as string)}` : counted(found.length, 'session');
  if (
    found.length > 0 &&
    !flags.yes &&
    !flags.json &&
    canAsk() &&
    !(await confirm(`Erase details in ${scope}, for good?`))
  ) {
    return say('Nothing was erased.');
  }
  report(flags, await forget(gate, found, flags), ({ calls, prompts, sessions }) => {
    if (sessions === 0) return say('There was nothing to erase.');
    const what = counted(calls, 'call') + (prompts > 0 ? ` and ${counted(prompts, 'prompt')}` : '');
    sayOutcome(true, `Erased the details of ${what} in ${counted(sessions, 'session')}. The ledger records that.`);
    say("It keeps each call's time, tool, decision and an unsalted hash of its arguments, so a guess can be tested.");
    say('Earlier backups and pages, and requests that you have not answered, still have the details.');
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
    .action(sessions);
  withFilters(command('calls', 'list the calls that your agents made, and how each ended').option(...SESSION_FLAG))
    .option('--tool <NAME>', 'only this tool')
    .addOption(new Option('--decision <WORD>', 'only this decision').choices(DECISIONS))
    .addOption(new Option('--outcome <WORD>', 'only this outcome').choices(['succeeded', 'failed', 'ran', 'none']))
    .option('--file <PATH>', 'only calls of file tools on this file or folder')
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
    .argument('<N>', 'its number, from "swordsman calls"', entryNumber)
    .action(show);
  withPeriod(command('forget', 'erase the details of a session or a period').option(...SESSION_FLAG))
    .addOption(new Option('--all', 'erase all details').conflicts(['session', 'since', 'until']))
    .option('--yes', 'do not ask first')
    .action(erase);
  withWithholding(program.command('share'))
    .description('seal a session and print its report, as "sovereign report --session" puts it in a page')
    .requiredOption('--session <ID>', 'last, or a session that "swordsman sessions" shows')
    .option(...PASSPHRASE_FLAG)
    .option('--json', 'print JSON, as it always does')
    .action(share);
}
