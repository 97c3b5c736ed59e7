// approve and deny.
import readline from 'node:readline';
import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { note, say, sayOutcome } from '../../shared/host/terminal.ts';
import { visible } from '../../shared/text.ts';
import type { Answer } from '../../swordsman/gate/consent.ts';
import type { Request } from '../../swordsman/kinds/consent/requests.ts';
import {
  approveById,
  askAboutEach,
  denyById,
  listWaiting,
  type OwnerReply,
} from '../../swordsman/owner/commands/consent.ts';
import type { PassphraseFlag } from '../../swordsman/owner/open.ts';

type Flags = JsonFlag & PassphraseFlag;

const GUTTER = 28;

/** Wraps a value behind a rule, so that an agent's text can never pass for a further fact. */
function sayFact(label: string, value: unknown): void {
  const text = visible(String(value));
  const room = Math.max(20, (process.stdout.columns ?? 120) - GUTTER - 3);
  // A letter outside ASCII may be two columns wide.
  const row = new RegExp(`.{1,${/^[ -~]*$/.test(text) ? room : room >> 1}}`, 'gu');
  const lines = text.split(/(?<=\\u000a)/).flatMap((line) => line.match(row) ?? ['']);
  for (const [i, line] of lines.entries()) say(`${(i === 0 ? `  ${label}` : '').padEnd(GUTTER)}│ ${line}`);
}

function sayRequest({ id, at, tool, action, facts, details }: Request): void {
  say('');
  say(`Request ${id}, for ${tool}, made at ${at}`);
  say(`${action}.`);
  for (const [label, value] of [...Object.entries(facts), ...(details ?? [])]) sayFact(label, value);
  if (details === null) say('The call itself is encrypted, and is shown once the seed is unlocked.');
}

function sayAnswer({ request, verdict, expiresAt }: Answer): void {
  const until = verdict === 'approved' ? ` The agent can make that call once, until ${expiresAt}.` : '';
  sayOutcome(true, `Request ${request} is ${verdict}.${until}`);
}

/** Only the whole word approves, so that a stray key cannot. Ctrl-C and Ctrl-D quit. */
async function askOwner(request: Request): Promise<OwnerReply> {
  sayRequest(request);
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  try {
    terminal.setPrompt('Approve? Type yes or no, or nothing to leave it waiting: ');
    terminal.prompt();
    for await (const line of terminal) {
      const typed = line.trim().toLowerCase();
      if (typed === 'yes' || typed === 'no' || typed === '') return typed;
      terminal.prompt();
    }
    note('');
    return 'quit';
  } finally {
    terminal.close();
  }
}

const NONE_WAITING = 'No request is waiting.';

function sayWaiting({ requests }: { requests: Request[] }): void {
  requests.forEach(sayRequest);
  say(requests.length > 0 ? 'Nothing was approved. Run this in a terminal, or give an ID and --yes.' : NONE_WAITING);
}

async function approveRequests(id: string | undefined, flags: Flags & { yes?: boolean }): Promise<void> {
  if (flags.yes) {
    if (id === undefined) throw new CodedError('bad_usage', '--yes needs the ID of a request that you have read.');
    return report(flags, await approveById(id, flags, flags.json ? undefined : sayRequest), sayAnswer);
  }
  if (flags.json || !process.stdin.isTTY) return report(flags, await listWaiting(id, flags), sayWaiting);
  const waiting = await askAboutEach(id, flags, {
    ask: askOwner,
    tell: (answer) => (answer ? sayAnswer(answer) : say('It is still waiting.')),
  });
  if (waiting === 0) say(NONE_WAITING);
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
    .action(async (id: string, flags: Flags) => report(flags, await denyById(id, flags), sayAnswer));
}
