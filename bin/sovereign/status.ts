import os from 'node:os';
import type { Command } from 'commander';
import { lastTestWords } from '../../shared/formats/account/last-test.ts';
import { clockOf, dayOf, pathFrom } from '../../shared/formats/account/words.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { say, sayCaution, sayFields } from '../../shared/host/terminal.ts';
import { counted, someLines } from '../../shared/text.ts';
import type { LastSession, Unread } from '../../sovereign/status/last-session.ts';
import { type ClientStatus, type Overview, readOverview } from '../../sovereign/status/overview.ts';

const MOST_FILES = 8;

const UNREAD: Record<Unread, string> = {
  locked: 'Your sessions are encrypted with your passphrase. "sovereign sessions" asks for it, and shows them.',
  slow: 'The search for this project\'s last session was cut short. "sovereign sessions --project ." finishes it.',
  failed: 'Your sessions could not be read. "sovereign sessions" says why.',
};

/** The label stands beside the first line only. */
function sayRow(label: string, lines: (string | false | null | undefined)[]): void {
  for (const [index, line] of lines.filter(Boolean).entries())
    say(`  ${(index === 0 ? label : '').padEnd(9)}  ${line}`);
}

function guardWords({ asked, denied }: LastSession): string {
  const acts = [denied > 0 && `denied ${denied}`, asked > 0 && `asked about ${asked}`].filter(Boolean);
  return acts.length > 0 ? ` The guard ${acts.join(' and ')}.` : '';
}

function saySession(session: LastSession, where: string, clients: ClientStatus[]): void {
  const { client, to, task, calls, changed, unwatched, gaps, lastTest, forgotten, altered } = session;
  const title = clients.find(({ name }) => name === client)?.title ?? client ?? 'An agent';
  say(`${title} last worked in ${where} on ${dayOf(to)} at ${clockOf(to).slice(0, 5)}.`);
  sayRow('Task', [task]);
  const files = [...changed.map(({ path, change }) => `${path} (${change})`), ...unwatched];
  sayRow('Changed', [
    ...someLines(files, MOST_FILES),
    gaps > 0
      ? `${counted(gaps, 'call')} may have changed files that are not listed.`
      : files.length === 0 && 'No files.',
  ]);
  sayRow('Last test', [lastTest ? `${lastTest.command}: ${lastTestWords(lastTest)}.` : 'None was seen.']);
  sayRow('Calls', [
    `It made ${counted(calls, 'call')}.${guardWords(session)}`,
    forgotten > 0 && `You erased the details of ${forgotten}.`,
    altered > 0 && `The details of ${altered} are ALTERED or MISSING.`,
  ]);
  sayRow(
    'Stopped',
    session.stopped.flatMap(({ decision, call, reason }) => [`${call} (${decision})`, reason && `  ${reason}`]),
  );
  sayRow('Last said', [session.lastMessage]);
  // The client's reason is a code, such as "other", so it is left to --json and "sovereign sessions".
  sayRow('End', [session.ended ? 'The session has ended.' : 'No end was recorded, so the session may still be open.']);
}

function sayClients({ key, clients }: Overview): void {
  const titles = (test: (client: ClientStatus) => unknown): string =>
    clients.flatMap((client) => (test(client) ? client.title : [])).join(', ');
  const guarded = titles(({ hook }) => hook);
  const untouched = titles(({ servers, hook, hookFault, error }) => !(servers || hook || hookFault || error));
  if (!key) say('You have no key here yet.');
  if (clients.length === 0) say('No client, such as a coding agent or an editor, was found.');
  if (guarded) say(`The hook is on in ${guarded}.`);
  if (untouched) say(`Not set up: ${untouched}.`);
}

function sayOverview(overview: Overview): void {
  const { key, clients, project, session, sessionUnread, problems, exposure, next } = overview;
  problems.forEach(sayCaution);
  if (problems.length > 0) say('');
  const where = pathFrom(project, undefined, os.homedir());
  if (session) saySession(session, where, clients);
  else if (key) say(sessionUnread ? UNREAD[sessionUnread] : `No session has been recorded in ${where}.`);
  // These are counted over all projects, so they stand apart from the session.
  if (key?.waiting) sayCaution(`${counted(key.waiting, 'request is', 'requests are')} waiting for your answer.`);
  if (key?.lapsed) sayCaution(`${counted(key.lapsed, 'request')} lapsed with no answer.`);
  if (key) say('');
  sayClients(overview);
  for (const { name, at } of key?.witnessesBehind ?? [])
    say(`The witness ${name} is behind (last shown: ${at ?? 'never'}).`);
  if (exposure) say(exposure);
  say('');
  sayFields(
    Object.fromEntries([...next.map(({ command, why }) => [command, why]), ['sovereign --help', 'list every command']]),
  );
}

export function register(program: Command): void {
  program
    .command('status')
    .description('say what happened in this project while you were away (the default)')
    .option(...JSON_FLAG)
    .action(async (flags: JsonFlag) => report(flags, await readOverview(), sayOverview));
}
