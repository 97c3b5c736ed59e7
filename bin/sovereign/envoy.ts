// `sovereign envoy`: the owner logs in and out. The key is never an argument, where `ps` and the shell's history see it.

import type { Command } from 'commander';
import { DEFAULT_ENDPOINT } from '../../shared/decisions/endpoint.ts';
import { SUBJECTS } from '../../shared/decisions/envoy-protocol.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { askSecret } from '../../shared/host/secret-input.ts';
import { note, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { cacheFile } from '../../sovereign/envoy/cache.ts';
import {
  DEFAULT_TTL_SECONDS,
  type LoginOptions,
  type LoginStatus,
  logIn,
  loginStatus,
  logOut,
} from '../../sovereign/envoy/login.ts';

function sayStatus({ folder, endpoint, secondOpinion, cacheTtlSeconds, cacheUsable }: LoginStatus): void {
  sayOutcome(true, 'The envoy has an API key. Whether it is valid shows at the first call.');
  sayFields({
    folder,
    endpoint,
    'second opinion': secondOpinion.join(', ') || 'off',
    cache: cacheTtlSeconds > 0 ? `answers are kept for ${cacheTtlSeconds} s` : 'off',
    warning: cacheUsable ? null : `${cacheFile(folder)} is damaged or not ours, and is not used. Move it away.`,
  });
}

const status = (flags: JsonFlag): void => report(flags, loginStatus(), sayStatus);

async function login(flags: LoginOptions & JsonFlag): Promise<void> {
  report(flags, await logIn(flags, (host) => askSecret(`API key for ${host}`)), sayStatus);
}

function logout(flags: JsonFlag): void {
  report(flags, logOut(), ({ removed }) => {
    sayOutcome(true, removed ? 'Logged out.' : 'Nobody was logged in.');
    if (removed) note('The key is gone from this machine, and stays valid until you revoke it at TypeSafe.');
  });
}

export function register(program: Command): void {
  const envoy = program.command('envoy').description('keep a TypeSafe API key for the Mage, and out of it');
  envoy
    .command('login')
    .description('store the key, typed or on standard input, in place of any earlier login')
    .option('--endpoint <URL>', `the only address that gets the key (default: ${DEFAULT_ENDPOINT})`)
    .option('--second-opinion <LIST>', `also send these for judging: ${SUBJECTS.join(',')} (default: neither)`)
    .option('--cache-ttl <SECONDS>', `how long an answer is kept, or 0 for no cache (default: ${DEFAULT_TTL_SECONDS})`)
    .option(...JSON_FLAG)
    .action(login);
  envoy
    .command('status')
    .description('show the login, without the key and without sending anything')
    .option(...JSON_FLAG)
    .action(status);
  envoy
    .command('logout')
    .description('remove the key, its settings and the cache')
    .option(...JSON_FLAG)
    .action(logout);
  envoy.command('serve', { hidden: true }).action(async () => (await import('../../sovereign/envoy/serve.ts')).serve());
}
