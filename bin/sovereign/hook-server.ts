import { type Command, Option } from 'commander';
import { HOOK_CLIENTS, type HookClient } from '../../shared/clients/index.ts';
import { HOME_FLAG, SOCKET_FLAG } from '../../shared/host/command.ts';

interface Flags {
  client: string;
  socket?: string;
  home?: string;
  check?: string;
}

async function run({ client: name, check, ...place }: Flags): Promise<void> {
  const client = HOOK_CLIENTS.find((known) => known.name === name) as HookClient;
  if (check) return (await import('../../sovereign/hook/impostor.ts')).checkNoImpostor(client, check, process.cwd());
  return (await import('../../sovereign/hook/server.ts')).serveHook({ ...place, client, onDemand: true });
}

export function register(program: Command): void {
  const names = HOOK_CLIENTS.filter(({ hook }) => hook.viaTool).map(({ name }) => name);
  program
    .command('hook-server')
    .description('answer the hook over MCP, for a client that can then do without a process for each call')
    .addOption(new Option('--client <NAME>', 'the client that runs it').choices(names).makeOptionMandatory())
    .option(...SOCKET_FLAG)
    .option(...HOME_FLAG)
    .option('--check <SERVER>', "do not serve: fail if this folder's project gives that name to a server of its own")
    .action(run);
}
