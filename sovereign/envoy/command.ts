// `sovereign envoy`: the owner logs in and out. The key is never an argument, where `ps` and the shell's history see it.
import type { Command } from 'commander';
import { DEFAULT_ENDPOINT, endpointUrl, isLoopback } from '../../shared/decisions/endpoint.ts';
import { failure } from '../../shared/decisions/failure.ts';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { type EnvoySettings, SUBJECTS, type Subject } from '../../shared/host/envoy-settings.ts';
import { askSecret } from '../../shared/host/secret-input.ts';
import { type Environment, readSettings } from '../../shared/host/settings.ts';
import { note, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { cacheFile, cacheState, removeCache } from './cache.ts';
import { KEY_FORM, readLogin, removeLogin, writeLogin } from './login-files.ts';

const TYPESAFE_HOSTS = ['api.typesafe.ai', 'typesafe.ai'];
const DEFAULT_TTL_SECONDS = 3600;

interface LoginFlags extends JsonFlag {
  endpoint?: string;
  secondOpinion?: string;
  cacheTtl?: string;
}

const listIn = (written = ''): string[] =>
  written
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);

/** A variable may be one that the owner has forgotten, so unlike the flag it cannot name just any host. */
function endpointFromEnvironment(env: Environment): string {
  const base = env.TYPESAFE_BASE_URL?.trim();
  const fromBase = base && `${base.replace(/\/$/, '')}/v1/systemone`;
  const endpoint = env.TYPESAFE_ENDPOINT?.trim() || env.JEVGUARD_ENDPOINT?.trim() || fromBase || DEFAULT_ENDPOINT;
  const url = endpointUrl(endpoint);
  const allowed = [...TYPESAFE_HOSTS, ...listIn(env.JEVGUARD_ALLOWED_ENDPOINTS)];
  if (isLoopback(url) || allowed.includes(url.hostname)) return endpoint;
  const next = 'If you mean to send the key there, give the address to --endpoint.';
  throw failure('bad_endpoint', `The environment names ${url.hostname}, which is not TypeSafe's. ${next}`);
}

function subjectsFrom(written?: string): Subject[] {
  const names = listIn(written);
  const subjects = SUBJECTS.filter((subject) => names.includes(subject));
  if (subjects.length === new Set(names).size) return subjects;
  throw new CodedError('bad_usage', `--second-opinion takes ${SUBJECTS.join(', ')} or both. Leave it out for neither.`);
}

function lifetimeFrom(written: string | undefined): number {
  if (!written) return DEFAULT_TTL_SECONDS;
  if (/^-?\d{1,9}$/.test(written.trim())) return Math.max(0, Number(written));
  throw new CodedError('bad_usage', '--cache-ttl and JEVGUARD_CACHE_TTL take whole seconds, or 0 for no cache.');
}

function status(flags: JsonFlag): void {
  const folder = readSettings().envoy;
  const { endpoint, secondOpinion, cacheTtlSeconds } = readLogin(folder);
  const cacheUsable = cacheState(folder) !== 'foreign';
  report(flags, { ok: true, folder, endpoint, secondOpinion, cacheTtlSeconds, cacheUsable }, () => {
    sayOutcome(true, 'The envoy has an API key. Whether it is valid shows at the first call.');
    sayFields({
      folder,
      endpoint,
      'second opinion': secondOpinion.join(', ') || 'off',
      cache: cacheTtlSeconds > 0 ? `answers are kept for ${cacheTtlSeconds} s` : 'off',
      warning: cacheUsable ? null : `${cacheFile(folder)} is damaged or not ours, and is not used. Move it away.`,
    });
  });
}

async function login(flags: LoginFlags): Promise<void> {
  const settings: EnvoySettings = {
    version: 1,
    endpoint: flags.endpoint?.trim() ?? endpointFromEnvironment(process.env),
    secondOpinion: subjectsFrom(flags.secondOpinion),
    cacheTtlSeconds: lifetimeFrom(flags.cacheTtl ?? process.env.JEVGUARD_CACHE_TTL),
  };
  const { host } = endpointUrl(settings.endpoint);
  const key = (await askSecret(`API key for ${host}`)).trim();
  if (!KEY_FORM.test(key)) {
    throw new CodedError('bad_key', 'An API key is 8 to 512 ASCII characters, with no space or quote. Give it alone.');
  }
  writeLogin(readSettings().envoy, { ...settings, key });
  status(flags);
}

function logout(flags: JsonFlag): void {
  const folder = readSettings().envoy;
  const removed = removeLogin(folder);
  removeCache(folder);
  report(flags, { ok: true, removed }, () => {
    sayOutcome(true, removed ? 'Logged out.' : 'Nobody was logged in.');
    if (removed) note('The key is gone from this machine, and stays valid until you revoke it at TypeSafe.');
  });
}

async function serveMage(): Promise<void> {
  if (!process.send) throw new CodedError('bad_usage', 'The Mage starts the envoy when it needs it. Just log in.');
  const { serve } = await import('./serve.ts');
  serve(readSettings().envoy);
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
  envoy.command('serve', { hidden: true }).action(serveMage);
}
