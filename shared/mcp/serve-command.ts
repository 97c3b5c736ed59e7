// The flags that both servers have.
import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../host/command.ts';
import { note, sayFields } from '../host/terminal.ts';
import type { SuiteServer } from './server.ts';

export interface ServeFlags extends JsonFlag {
  toolsets?: string[];
  list?: boolean;
}

const commaList = (text: string): string[] => text.toLowerCase().match(/[^\s,]+/g) ?? [];

export const TOOLSETS_FLAG = ['--toolsets <a,b>', 'offer only these toolsets (default: all)', commaList] as const;

export function withServeFlags(program: Command): Command {
  return program
    .helpCommand(true)
    .option(...TOOLSETS_FLAG)
    .option('--list', 'list the tools and exit')
    .option(...JSON_FLAG);
}

export async function serveOrList(server: SuiteServer, flags: ServeFlags): Promise<void> {
  if (!flags.list && process.stdin.isTTY)
    note('This is an MCP server, now waiting for a client. For commands, add --help.');
  if (!flags.list) return server.connect();
  report(flags, { tools: server.list() }, ({ tools }) =>
    sayFields(Object.fromEntries(tools.map(({ name, description }) => [name, description.split(/(?<=\.) /)[0]]))),
  );
}
