import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { SOCKET_FLAG } from '../../shared/host/command.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { say, sayOutcome } from '../../shared/host/terminal.ts';
import { canonical } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';
import { type Change, changesIn, folderFor } from '../../sovereign/proxy/pins.ts';
import { serveProxy } from '../../sovereign/proxy/serve.ts';
import { canAsk, confirm } from './confirm.ts';

/** Characters that a model reads and a terminal does not show. */
const reveal = (text: string): string =>
  text.replace(/\p{Default_Ignorable_Code_Point}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);

function sayChange({ pinned, offered }: Change): void {
  say(`The tool ${quoted(offered.name)} ${pinned ? 'has changed' : 'has a damaged pin'}:`);
  const [before, after] = [new Map(Object.entries(pinned ?? {})), new Map(Object.entries(offered))];
  for (const member of new Set([...before.keys(), ...after.keys()])) {
    const [old, fresh] = [before, after].map((tool) => tool.has(member) && canonical(tool.get(member)));
    if (old === fresh) continue;
    if (old) say(reveal(`  - ${member}: ${old}`));
    if (fresh) say(reveal(`  + ${member}: ${fresh}`));
  }
}

async function acceptChanges(folder: string): Promise<void> {
  const changes = changesIn(folder);
  if (changes.length === 0)
    say('No changed tool is waiting. The proxy notes a change when a client next lists the tools.');
  for (const change of changes) {
    sayChange(change);
    const accepted = !canAsk() || (await confirm('Accept it?'));
    if (accepted) change.accept();
    sayOutcome(accepted, accepted ? 'Accepted.' : 'It stays blocked.');
  }
}

async function run(command: string[], { accept, socket }: { accept?: boolean; socket?: string }): Promise<void> {
  if (accept) {
    const { pins } = readSettings();
    return acceptChanges(command.length > 0 ? folderFor(pins, command) : pins);
  }
  if (!command[0]) throw new CodedError('bad_usage', "Give the server's command after --.");
  if (socket === '') throw new CodedError('bad_usage', '--socket must not be empty. Give its path.');
  process.exit(await serveProxy(command, socket));
}

export function register(program: Command): void {
  program
    .command('proxy')
    .description('run a stdio MCP server, and check and record each call before it gets there')
    .usage('[options] -- COMMAND...')
    .argument('[COMMAND...]', 'the server and its arguments')
    .option(...SOCKET_FLAG)
    .option('--accept', 'review and accept changed tools, of this server or with no COMMAND of all')
    .passThroughOptions()
    .action(run);
}
