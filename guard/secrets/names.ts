// Grades a name by how surely its value is a secret. `DB_PASSWORD` is enough alone, but `key` depends on the value.
import { wordsOf } from '../../shared/secrets.ts';
import { setOf } from '../rules/rule.ts';
import { isGenerated, isMadeUp, isPath, isRandom, isStandIn, isUuid } from './looks.ts';

/**
 * Under a `password` name, any word is a secret. Under a `token` name only a long value is, since lexers and models
 * have tokens too. Under a `maybe` name, such as `key`, `auth` or `signature`, only a random-looking value is.
 */
export type Grade = 'password' | 'token' | 'maybe';

/** The last words of names whose values are not secret, however odd they look. */
const ORDINARY = setOf(`
  host hosts hostname server domain port url uri endpoint origin origins address addr email from to name names user
  username login id ids uid uuid guid region zone location env environment stage mode level path dir directory folder file
  filename home root model bucket table queue topic channel index database db schema namespace project org organization
  team repo repository branch image tag version release sha commit revision rev ref prefix suffix format type driver
  provider engine locale lang language tz timezone timeout ttl interval size length count limit options opts flags args
  scope scopes audience issuer title label arn algorithm deployment cluster instance profile module class service app
  collection group role platform target date at hash digest checksum sum md5 sha1 sha256 sha384 sha512 integrity etag
  fingerprint thumbprint cursor nonce cid kid oid boundary pubkey certificate cert challenge state`);
/** Kinds of key and token that are not credentials. */
// Matches `sort key`, not `api key`.
const HARMLESS =
  /\b(public|pub|publishable|site|sort|partition|primary|foreign|cache|project|issue|object|s3|row|page|next|continuation|pagination|sync|idempotency|host|gpg|websocket|existing|pull|tls) (key|token|secret)$/;
/** Suffixes to ignore when grading a name, as in `API_KEY_PROD` and `client-key-data`. */
// Matches `api key prod`, not `prod api key`.
const TRAILING =
  /( (\d+|v\d|prod|production|live|dev|test|staging|old|new|base|b64|base64|hex|value|string|data|plain|text|confirm(ation)?))+$/;
// Matches `db password`, not `password file`.
const PASSWORD =
  /(pass(word|wd|phrase|code)|secret|mnemonic|pwd|(require|store|key|ssh|db|admin|root|smtp|user)pass|masterauth|(root|bind)pw|\b(pass|pw|psk|pswd|(seed|recovery) phrase))\d?$/;
// Matches `api key`, not `sort key`.
const TOKEN =
  /(token|(api|access|secret|private|priv|signing|encryption|auth|master|license|licence|account|app|application|client|subscription|shared|service|role|admin|write|deploy|session|hmac|jwt|unseal|recovery|functions) ?key|\b(pat|credentials?|creds|authorization|bearer|jwt|pepper))$/;
// Matches `signature`, not `signature method`.
const MAYBE =
  /(key|api keys|auth|secrets?|tokens?|password|cookie|session|sessid|sessionid)\b|\b(sig|signature|salt|sid|seed|dsn|code|pin|otp|sas|appid|dockerconfigjson)$/;

/** Every name that has a grade matches this, so it is a quick way to skip most of a text. */
// Matches `DB_PASSWORD`, not `DB_HOST`.
export const NAME_HINT =
  /pass|pw|psk|pswd|secret|token|key|auth|cred|cookie|sess|sig|salt|sid|seed|dsn|code|pat\b|jwt|bearer|pepper|mnemonic|phrase|appid|pin\b|dockerconfigjson/gi;

export function isOrdinaryName(name: string): boolean {
  const words = wordsOf(name);
  const isPublic = words.includes('public') || words.includes('publishable');
  return isPublic || ORDINARY.has(words.at(-1) ?? '') || HARMLESS.test(words.join(' '));
}

export function gradeOf(name: string): Grade | undefined {
  if (name.length > 100) return undefined;
  const words = wordsOf(name).join(' ').replace(TRAILING, '');
  if (HARMLESS.test(words) || /\b(bypass|compass|oldpwd)$/.test(words)) return undefined;
  if (PASSWORD.test(words)) return 'password';
  if (TOKEN.test(words)) return /\b(public|publishable)\b/.test(words) ? undefined : 'token';
  if (/\b(session|secret) id$/.test(words) && !/^session_?id$/i.test(name)) return 'maybe';
  if (!MAYBE.test(words) || isOrdinaryName(words)) return undefined;
  // In an environment variable's name, unlike in code, `KEY` seldom means the key of a map.
  return /^[A-Z\d_]+_(KEY|AUTH|SALT)$/.test(name) ? 'token' : 'maybe';
}

/** Words that often appear in place of a password, such as a status (`missing`) or a type (`string`). */
const REMARKS =
  setOf(`true false yes no on off null nil none undefined empty unset set missing required optional invalid
  incorrect hidden string str text bytes number boolean bool any unknown object include omit same-origin inherit read write
  await new this self password token secret`);
/** Words that are common in a sentence about a password, but rare in a passphrase. */
const PROSE =
  setOf(`a an the is are was be not no must to of for or and your in with at if please enter new invalid wrong
  reset forgot confirm password token secret required failed`);

export const isProse = (text: string): boolean => text.split(/\s/).some((word) => PROSE.has(word.toLowerCase()));

/** Whether a value is a secret under this name, given that it is a literal and not a piece of code. */
export function isSecretValue(name: string, grade: Grade, value: string): boolean {
  if (value.length < 4 || REMARKS.has(value.toLowerCase()) || isStandIn(value) || isPath(value)) return false;
  if (/^[a-z][\w+.-]{1,30}:\/\/|^-----BEGIN|^--?[a-z][a-z-]*$|^pk_/i.test(value)) return false;
  if (grade === 'maybe') {
    if (/(^|[_-])pin$/i.test(name) && /^\d+$/.test(value)) return true;
    // A few words followed by a hash are a cache key, which is not secret.
    if (/^([A-Za-z]+\d{0,2}[-:]){2}.*[\da-f]{32}$/.test(value.slice(0, 200))) return false;
    if (/(code|sig|signature|seed)$/i.test(name)) return value.length >= 20 && isGenerated(value) && !isUuid(value);
    return isUuid(value) ? /key$|secret/i.test(name) && !/^key$/i.test(name) : isGenerated(value);
  }
  // The value is only the name of another variable, or of a secret that is kept in a vault or a cluster.
  if (/^[A-Z]+(_[A-Z]+)+$/.test(value) || wordsOf(value).join() === wordsOf(name).join()) return false;
  if (/^-*secret$/i.test(name) && /^[a-z]+([-_][a-z]+){1,2}(-v?\d)?$/.test(value)) return false;
  if (/\s/.test(value) && isProse(value) && !isMadeUp(value.split(/\s/, 1)[0] as string)) return false;
  if (grade === 'password') return value.length >= 6 || !/secret$/i.test(name);
  // A constant such as `STORAGE_KEY = 'shop-cart-v2'`.
  const isWords = /^[a-z]+([-_:.][a-z]+)*([-_:.]?v\d)?$/i.test(value.slice(0, 100)) && !isRandom(value);
  if (isWords && !TOKEN.test(wordsOf(name).join(' '))) return false;
  if (/^[A-Z]{2,10}-\d+$|^\d+(\.\d+)+$|^[a-z_]+([.:/][a-z_]+)+\d*$/.test(value)) return false;
  return value.length >= 8 && (isMadeUp(value) || isRandom(value) || /^[A-Z\d_]+$|^-/.test(name) || value.length >= 20);
}
