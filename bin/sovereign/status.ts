import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { say, sayCaution, sayFields } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import { type ClientStatus, type Overview, readOverview } from '../../sovereign/status.ts';

function clientLine({ error, servers, hook, hookFault, unguarded }: ClientStatus): string {
  if (error) return error;
  if (hookFault) return `do not rely on its hook. ${hookFault === unguarded ? 'See above.' : hookFault}`;
  if (!servers) return hook ? 'has the hook, but not both servers' : 'not set up';
  return hook ? 'set up, with the hook' : 'set up, but no hook judges its calls';
}

function sayOverview({ key, clients, next }: Overview): void {
  for (const { unguarded } of clients) if (unguarded) sayCaution(unguarded);
  say('How things stand:');
  sayFields({
    key: key ? key.did && `${key.did}${key.locked ? ' (locked)' : ''}` : 'none here',
    problem: key?.error,
    ledger: key?.entries === undefined ? null : counted(key.entries, 'entry', 'entries'),
    recording: key && !key.error ? (key.recording ? 'on' : 'off') : null,
    waiting: key?.waiting ? counted(key.waiting, 'request') : null,
    'witnesses behind':
      key?.witnessesBehind.map(({ name, at }) => `${name} (last shown: ${at ?? 'never'})`).join(', ') || null,
    clients: clients.length === 0 ? 'none found' : null,
    ...Object.fromEntries(clients.map((client) => [client.title, clientLine(client)])),
  });
  say('');
  say('What to do next:');
  sayFields(
    Object.fromEntries([...next.map(({ command, why }) => [command, why]), ['sovereign --help', 'list every command']]),
  );
}

export function register(program: Command): void {
  program
    .command('status')
    .description('say how things stand, and what to do next (the default)')
    .option(...JSON_FLAG)
    .action(async (flags: JsonFlag) => report(flags, await readOverview(), sayOverview));
}
