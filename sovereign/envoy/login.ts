// The owner logs the envoy in and out.
import { DEFAULT_ENDPOINT, endpointUrl, isLoopback } from '../../shared/decisions/endpoint.ts';
import { SUBJECTS, type Subject } from '../../shared/decisions/envoy-protocol.ts';
import { failure } from '../../shared/decisions/failure.ts';
import { CodedError } from '../../shared/errors.ts';
import type { EnvoySettings } from '../../shared/host/envoy-settings.ts';
import { type Environment, readSettings } from '../../shared/host/settings.ts';
import { cacheState, removeCache } from './cache.ts';
import { KEY_FORM, readLogin, removeLogin, writeLogin } from './login-files.ts';

const TYPESAFE_HOSTS = ['api.typesafe.ai', 'typesafe.ai'];
export const DEFAULT_TTL_SECONDS = 3600;

export interface LoginOptions {
  endpoint?: string;
  secondOpinion?: string;
  cacheTtl?: string;
}

const listIn = (written = ''): string[] =>
  written
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);

/**
 * The owner may have forgotten that a variable is set, so it can name only an allowed host. `--endpoint` can name any.
 */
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

export interface LoginStatus extends Omit<EnvoySettings, 'version'> {
  ok: true;
  folder: string;
  cacheUsable: boolean;
}

export function loginStatus(): LoginStatus {
  const folder = readSettings().envoy;
  const { endpoint, secondOpinion, cacheTtlSeconds } = readLogin(folder);
  return { ok: true, folder, endpoint, secondOpinion, cacheTtlSeconds, cacheUsable: cacheState(folder) !== 'foreign' };
}

/** The key is asked for last, once the options are known to be good. */
export async function logIn(options: LoginOptions, askKey: (host: string) => Promise<string>): Promise<LoginStatus> {
  const settings: EnvoySettings = {
    version: 1,
    endpoint: options.endpoint?.trim() ?? endpointFromEnvironment(process.env),
    secondOpinion: subjectsFrom(options.secondOpinion),
    cacheTtlSeconds: lifetimeFrom(options.cacheTtl ?? process.env.JEVGUARD_CACHE_TTL),
  };
  const key = (await askKey(endpointUrl(settings.endpoint).host)).trim();
  if (!KEY_FORM.test(key)) {
    throw new CodedError('bad_key', 'An API key is 8 to 512 ASCII characters, with no space or quote. Give it alone.');
  }
  writeLogin(readSettings().envoy, { ...settings, key });
  return loginStatus();
}

export function logOut(): { ok: true; removed: boolean } {
  const folder = readSettings().envoy;
  const removed = removeLogin(folder);
  removeCache(folder);
  return { ok: true, removed };
}
