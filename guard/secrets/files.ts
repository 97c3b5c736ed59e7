// Picks the secret values out of `.env` and similar files. Ordinary values such as `PORT=8080` are left out, because
// masking every 8080 would make the account hard to read.
import { isObject, tryJson } from '../../shared/json.ts';
import { type KnownSecret, type SecretFile, secretFileKind } from '../../shared/secrets/known.ts';
import { wordsOf } from '../../shared/secrets.ts';
import { setOf } from '../rules/rule.ts';
import { isGenerated, isPath, isStandIn } from './looks.ts';
import { namedSecrets } from './named.ts';
import { gradeOf, isOrdinaryName } from './names.ts';
import { phrasedSecrets } from './phrases.ts';
import { SHORTEST_VALUE } from './values.ts';

type Variable = [name: string, value: string];

const LONGEST = 8192;
const QUOTED = String.raw`"((?:[^"\\]|\\[^]){0,${LONGEST}})"|'([^']{0,${LONGEST}})'|\x60([^\x60]{0,${LONGEST}})\x60`;
/**
 * A line of dotenv, shell, INI, YAML, TOML or Java properties. Commented lines count, as they may still hold secrets.
 */
const LINE = new RegExp(
  String.raw`^[ \t#;-]{0,40}(?:export |set |\$env:)?["']?(?://\S{1,200}:)?([\w.-]{1,100})["']?[ \t]{0,40}(?:=|:(?=[ \t]))[ \t]{0,40}(?:${QUOTED}|(.*))`,
  'gm',
);
/** Placeholder passwords from local set-ups. They are also everyday words, so masking them would spoil the record. */
const DEFAULTS =
  setOf(`postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio minioadmin elastic admin guest
  root password secret example default test testing dummy local localhost dev development production staging docker true
  false null none undefined disabled enabled required optional`);

function variablesInJson(value: unknown, name: string, depth = 0): Variable[] {
  if (typeof value === 'string') return [[name, value]];
  if (depth > 20) return [];
  if (Array.isArray(value)) return value.flatMap((item) => variablesInJson(item, name, depth + 1));
  return isObject(value) ? Object.entries(value).flatMap(([key, item]) => variablesInJson(item, key, depth + 1)) : [];
}

function variablesIn(text: string): Variable[] {
  const json = tryJson(text);
  if (isObject(json)) return variablesInJson(json, '');
  return [...text.matchAll(LINE)].flatMap(([, name = '', double, single, back, bare = '']): Variable[] => {
    if (double === undefined) return [[name, single ?? back ?? (bare.split(/[ \t]#/, 1)[0] as string).trim()]];
    // Keep both spellings: a program sees the value with its escapes decoded, but `cat` shows it as written.
    const meant = double.replace(/\\([n"\\$])/g, (_, letter) => (letter === 'n' ? '\n' : letter));
    return [...new Set([double, meant])].map((value) => [name, value]);
  });
}

/** Reads `.netrc`, `.pgpass` and git's credentials file, which hold logins instead of variables. */
function loginsIn(file: string, text: string): Variable[] {
  const pattern = /netrc$/i.test(file)
    ? /\bpassword\s{1,40}"?([^\s"]+)/g
    : /pgpass$/i.test(file)
      ? /^(?:[^:\n]{0,200}:){4}(.+)/gm
      : /credentials$/i.test(file) && /^(https?:\S+)/gm;
  return pattern ? [...text.matchAll(pattern)].map(([, value = '']) => ['password', value]) : [];
}

function urlIn(value: string): URL | undefined {
  return /^[a-z][\w+.-]{1,30}:\/\//i.test(value) && URL.canParse(value) ? new URL(value) : undefined;
}

const isMixed = (text: string): boolean => /\d/.test(text) && /[a-z]/i.test(text);

function isSecret(name: string, value: string): boolean {
  const grade = gradeOf(name);
  return grade !== undefined && !isPath(value) && (grade !== 'maybe' || isGenerated(value));
}

/** Returns a URL's password, any key in its query, and any random-looking part of its path, as in a webhook. */
function secretsOfUrl({ username, password, searchParams, pathname }: URL): string[] {
  const query = [...searchParams].filter(([name, value]) => isSecret(name, value)).map(([, value]) => value);
  const parts = [username, ...pathname.split('/')].filter((part) => isGenerated(part));
  return [password, new URLSearchParams(`p=${password.replaceAll('+', '%2B')}`).get('p') ?? '', ...query, ...parts];
}

/** Whether a value is likely a secret though its name does not say so, as in `SHOP_SIGNING=fern-lantern-41`. */
function looksMadeUp(name: string, value: string): boolean {
  if (isOrdinaryName(name) || isPath(value)) return false;
  // Rule out short values, sentences, lists, paths, addresses and hosts.
  if (value.length < 10 || /\s|,|^[.~]{0,2}\/|^[a-z]:\\|^[\w.+@/-]+\.[a-z]{2,6}(:\d+)?$/i.test(value)) return false;
  return isMixed(value) || /^[a-z]+([-_.][a-z]+){3,}$/i.test(value) || /^(?=.*[a-z])(?=.*[A-Z])\w{20,}$/.test(value);
}

const stemOf = (name: string): string | undefined => wordsOf(name).find((word) => !/^(next|public|vite)$/.test(word));

function secretsOfFile({ file, text }: SecretFile): KnownSecret[] {
  const kind = secretFileKind(file);
  if (kind === 'value') return [{ value: text.trim(), name: file.split(/[\\/]/).at(-1) as string, file, hosts: [] }];
  const variables = [...variablesIn(text), ...loginsIn(file, text)].filter(([, value]) => value.length <= LONGEST);
  const hostsByStem = new Map<string | undefined, string[]>();
  // With `DB_USER=shopper` and `DB_PASSWORD=shopper`, the word appears all over the session. Masking it everywhere
  // would reveal that it is the password, so such values are skipped.
  const everyday = new Set<string>();
  for (const [name, value] of variables) {
    const host = urlIn(value)?.hostname ?? (/host(name)?$|domain$|server$/i.test(name) ? value : undefined);
    const hosts = hostsByStem.get(stemOf(name)) ?? [];
    if (host && hosts.length < 8) hostsByStem.set(stemOf(name), [...hosts, host.toLowerCase()]);
    if (/(user|name|db|database|host)$/i.test(name)) everyday.add(value);
  }
  return variables.flatMap(([name, value]) => {
    const url = urlIn(value);
    if (url) {
      const values = secretsOfUrl(url).filter((part) => part !== url.username || !url.password);
      return values.map((part) => ({ value: part, name, file, hosts: [url.hostname.toLowerCase()] }));
    }
    const hosts = hostsByStem.get(stemOf(name)) ?? [];
    // A connection string, or a whole file of JSON, holds its secret among other things.
    const inner = /[;{@]/.test(value) ? [...namedSecrets(value), ...phrasedSecrets(value)] : [];
    const isWhole = isSecret(name, value) || (kind === 'secrets' && inner.length === 0 && looksMadeUp(name, value));
    const values = [...(isWhole ? [value] : []), ...inner.map(({ start, end }) => value.slice(start, end))];
    return values.filter((one) => !everyday.has(one)).map((one) => ({ value: one, name, file, hosts }));
  });
}

const isWorthKnowing = ({ value }: KnownSecret): boolean =>
  value.length >= SHORTEST_VALUE && value.length <= LONGEST && !DEFAULTS.has(value.toLowerCase()) && !isStandIn(value);

export const secretsInFiles = (files: SecretFile[]): KnownSecret[] =>
  files.flatMap(secretsOfFile).filter(isWorthKnowing);
