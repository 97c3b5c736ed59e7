import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { SOCKET_FLAG } from '../../shared/host/command.ts';
import { canAsk, confirm } from '../../shared/host/confirm.ts';
import { say, sayOutcome } from '../../shared/host/terminal.ts';
import { quoted } from '../../shared/text.ts';
import { type ChangedTool, type Reviewer, reviewChanges } from '../../sovereign/proxy/review.ts';
import { serveProxy } from '../../sovereign/proxy/serve.ts';

/** Characters that a model reads and a terminal does not show. */
const reveal = (text: string): string =>
  text.replace(/\p{Default_Ignorable_Code_Point}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);

function sayChange({ name, isPinDamaged, members }: ChangedTool): void {
  say(`The tool ${quoted(name)} ${isPinDamaged ? 'has a damaged pin' : 'has changed'}:`);
  for (const { name: member, pinned, offered } of members) {
    if (pinned) say(reveal(`  - ${member}: ${pinned}`));
    if (offered) say(reveal(`  + ${member}: ${offered}`));
  }
}

const IN_TERMINAL: Reviewer = {
  async accepts(tool) {
    sayChange(tool);
    return !canAsk() || confirm('Accept it?');
  },
  decided: (accepted) => sayOutcome(accepted, accepted ? 'Accepted.' : 'It stays blocked.'),
};

async function review(command: string[]): Promise<void> {
  const changed = await reviewChanges(command, IN_TERMINAL);
  if (changed === 0) say('No changed tool is waiting. The proxy notes a change when a client next lists the tools.');
}

async function run(command: string[], { accept, socket }: { accept?: boolean; socket?: string }): Promise<void> {
  if (accept) return review(command);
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
