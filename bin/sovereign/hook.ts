// The hook's page in --help. It is run by run-hook.ts, without commander.
import type { Command } from 'commander';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { HOME_FLAG, SOCKET_FLAG } from '../../shared/host/command.ts';

export function register(program: Command): void {
  program
    .command('hook')
    .description('judge the call that a client gives on standard input; exit 2 denies it')
    .requiredOption('--client <NAME>', `the client that runs it: ${HOOK_CLIENTS.map(({ name }) => name).join(', ')}`)
    .option('--notice', 'only record the event, such as how a call ended; print nothing, and exit 0')
    .option('--system', "ask only this user's system install, and pass the calls of a user who has none")
    .option('--on-demand', 'start a Swordsman that stays for later calls, and exits when idle')
    .option(...SOCKET_FLAG)
    .option(...HOME_FLAG);
}
