// approve and deny.
import readline from 'node:readline';
import { type Command, Option } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { note, say } from '../../shared/host/terminal.ts';
import {
  alwaysWithSudo,
  askAboutEach,
  CHOICES,
  type Choice,
  denyById,
  type Listing,
  listWaiting,
  type OwnerReply,
  type Question,
  type Turn,
} from '../../swordsman/owner/commands/consent.ts';
import type { PassphraseFlag } from '../../swordsman/owner/open.ts';
import { sayAnswer, sayLapsed, sayRequest } from './print-request.ts';

type Flags = JsonFlag & PassphraseFlag & Partial<Record<Choice | 'yes', boolean>>;

const NONE_WAITING = 'No request is waiting.';

/** Only a whole word answers, so that a stray key cannot. */
function readReply(line: string, question: Question, alwaysNeedsSudo: boolean): OwnerReply | { again: string } {
  const typed = line.trim().toLowerCase();
  if (typed === '') return 'skip';
  if (typed === 'no') return typed;
  const choice = typed === 'yes' ? 'once' : CHOICES.find((known) => known === typed);
  if (!choice) return { again: 'That is not one of the answers. Type the whole word.' };
  if (question.whyNot[choice]) return { again: `"${choice}" is not offered. ${question.whyNot[choice]}` };
  if (choice === 'always' && alwaysNeedsSudo) return { again: `That needs sudo. Run: ${alwaysWithSudo(question.id)}` };
  return choice;
}

/** Ctrl-C and Ctrl-D quit. */
async function askOwner(question: Question, alwaysNeedsSudo: boolean): Promise<OwnerReply> {
  sayRequest(question, alwaysNeedsSudo);
  const choices = question.choices
    .filter((choice) => choice !== 'always' || !alwaysNeedsSudo)
    .map((choice) => (choice === 'once' ? 'yes (once)' : choice));
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  try {
    const words = choices.length > 0 ? `${choices.join(', ')} or no` : 'no';
    terminal.setPrompt(`Approve? Type ${words}, or press Enter to decide later: `);
    terminal.prompt();
    for await (const line of terminal) {
      const reply = readReply(line, question, alwaysNeedsSudo);
      if (typeof reply === 'string') return reply;
      note(reply.again);
      terminal.prompt();
    }
    note('');
    return 'quit';
  } finally {
    terminal.close();
  }
}

async function answerAtTerminal(id: string | undefined, flags: Flags): Promise<void> {
  async function onMessage(turn: Turn): Promise<OwnerReply | undefined> {
    if ('ask' in turn) return askOwner(turn.ask, turn.alwaysNeedsSudo);
    sayAnswer(turn.answered);
    return undefined;
  }
  const left = await askAboutEach({ id }, { ...flags, onMessage });
  if (left.asked === 0) say(NONE_WAITING);
  if (id === undefined) sayLapsed(left);
}

async function answerByFlag(id: string, choice: Choice, flags: Flags): Promise<void> {
  function onMessage(turn: Turn): Choice | undefined {
    if ('answered' in turn) report(flags, turn.answered, sayAnswer);
    else if (!flags.json) sayRequest(turn.ask, turn.alwaysNeedsSudo);
    return 'ask' in turn ? choice : undefined;
  }
  await askAboutEach({ id }, { ...flags, onMessage });
}

function sayListing(listing: Listing, isOne: boolean): void {
  const whole = isOne ? [...listing.requests, ...listing.lapsed] : listing.requests;
  for (const question of whole) sayRequest(question, listing.alwaysNeedsSudo);
  if (whole.length === 0) say(NONE_WAITING);
  else say('Nothing was approved. Run this in a terminal, or give an ID with --once, --session or --always.');
  if (!isOne) sayLapsed(listing);
}

async function approveRequests(id: string | undefined, flags: Flags): Promise<void> {
  const choice = flags.yes ? 'once' : CHOICES.find((name) => flags[name]);
  if (choice && id !== undefined) return answerByFlag(id, choice, flags);
  if (choice) {
    throw new CodedError('bad_usage', `--${flags.yes ? 'yes' : choice} needs the ID of a request that you have read.`);
  }
  if (!flags.json && process.stdin.isTTY) return answerAtTerminal(id, flags);
  const listing = await listWaiting({ id, unlock: flags.passphraseFile !== undefined }, flags);
  report(flags, listing, () => sayListing(listing, id !== undefined));
}

export function registerConsent(program: Command): void {
  program
    .command('approve')
    .description('show each call or other request that is waiting for you, and ask for your answer')
    .argument('[ID]', 'only this request')
    .option('--once', 'approve the request ID for one call, with no question')
    .addOption(new Option('--session', 'approve that call for the rest of its session').conflicts(['once', 'yes']))
    .addOption(
      new Option('--always', 'approve it for good, by adding a permission to your policy').conflicts([
        'once',
        'yes',
        'session',
      ]),
    )
    .option('--yes', 'the same as --once')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(approveRequests);
  program
    .command('deny')
    .description('refuse a waiting request, or take back an approval (for a lasting rule, use "sovereign policy deny")')
    .argument('<ID>')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(async (id: string, flags: Flags) => report(flags, await denyById({ id }, flags), sayAnswer));
}
