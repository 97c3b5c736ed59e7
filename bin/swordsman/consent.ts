// approve and deny.
import readline from 'node:readline/promises';
import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import type { Answer } from '../../swordsman/consent.ts';
import { approve, deny, type Request, waiting, waitingRequest } from '../../swordsman/requests.ts';
import { ownGate, PASSPHRASE_FLAG, type PassphraseFlag, unlockedGate } from './owner.ts';

type Flags = JsonFlag & PassphraseFlag;

function sayRequest({ id, at, tool, action, facts }: Request): void {
  say('');
  say(`Request ${id}, for ${tool}, made at ${at}`);
  say(`${action}.`);
  sayFields(facts);
}

function sayAnswer({ request, verdict, expiresAt }: Answer): void {
  const until = verdict === 'approved' ? ` The agent can make that call once, until ${expiresAt}.` : '';
  sayOutcome(true, `Request ${request} is ${verdict}.${until}`);
}

/** Only the whole word approves, so that a stray key cannot. */
async function askOwner(): Promise<'approved' | 'denied' | undefined> {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  const typed = await terminal.question('Approve? Type yes or no, or nothing to leave it waiting: ').catch(() => '');
  terminal.close();
  if (/^\s*yes\s*$/i.test(typed)) return 'approved';
  return /^\s*no?\s*$/i.test(typed) ? 'denied' : undefined;
}

async function askEach(requests: Request[], flags: Flags): Promise<void> {
  const gate = await unlockedGate(flags);
  for (const request of requests) {
    sayRequest(request);
    const verdict = await askOwner();
    if (verdict)
      sayAnswer(await gate.enter((desk) => (verdict === 'approved' ? approve(desk, request) : deny(desk, request.id))));
    else say('It is still waiting.');
  }
}

async function approveRequests(id: string | undefined, flags: Flags & { yes?: boolean }): Promise<void> {
  if (flags.yes && id === undefined)
    throw new CodedError('bad_usage', '--yes needs the ID of a request that you have read.');
  const requests = await ownGate().look((view) => (id === undefined ? waiting(view) : [waitingRequest(view, id)]));
  const [first] = requests;
  if (first && flags.yes) {
    if (!flags.json) sayRequest(first);
    report(flags, await (await unlockedGate(flags)).enter((desk) => approve(desk, first)), sayAnswer);
  } else if (first && process.stdin.isTTY && !flags.json) {
    await askEach(requests, flags);
  } else {
    // With an ID the owner meant to approve, and nothing was approved.
    report(flags, { ok: id === undefined, requests }, () => {
      requests.forEach(sayRequest);
      say(first ? 'Nothing was approved. Run this in a terminal, or give an ID and --yes.' : 'No request is waiting.');
    });
  }
}

export function registerConsent(program: Command): void {
  program
    .command('approve')
    .description('read the requests that wait for your consent, and answer them')
    .argument('[ID]', 'only this request')
    .option('--yes', 'approve that request without being asked')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(approveRequests);
  program
    .command('deny')
    .description('refuse a request, or take back an approval that is still unused')
    .argument('<ID>')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(async (id: string, flags: Flags) =>
      report(flags, await (await unlockedGate(flags)).enter((desk) => deny(desk, id)), sayAnswer),
    );
}
