// Finds a token of any issuer by its randomness. Hashes, ids and encoded data look just as random, so most of this file
// rules those out by their alphabet, their prefix and the text before them.
import type { Span } from '../../shared/secrets.ts';
import { setOf } from '../rules/rule.ts';
import { isGenerated, isPath, isRandom, isStandIn, isUuid } from './looks.ts';
import { isOrdinaryName } from './names.ts';

const RUN = /[\w+/][\w+/.~-]{19,}={0,2}/g;
/** A run of characters longer than this is taken to be encoded data, and not a token. */
const LONGEST = 1200;
/** A token's prefix, such as `sb_secret_` or `dp.st.prd.` */
const PREFIX = /^(?:[A-Za-z][A-Za-z\d]{0,11}[_.-]){1,4}(?=.{18})/;
/** Prefixes of ids, hashes and keys that are meant to be shown. */
const SHOWN = setOf(`
  sha1 sha224 sha256 sha384 sha512 md5 blake3 pk pub public phc id uid req request resp msg call toolu srvtoolu chatcmpl
  cmpl fc rs ws run step thread asst file batch ftjob vs org user usr proj prj team dpl acct cus pi pm ch py re1 sub si in
  il price prod plan evt txn tr po seti cs card ba we sess session trace span job task build commit rev snap tmp temp
  cache chunk index main test node pr i ic mr r u kw`);
/** Text after which a random value is public, such as `sha256:`, `h1:`, `ssh-ed25519`, `base64,` or `commit`. */
// Matches `sha256:`, not `token:`.
const SHOWN_AFTER =
  /(\b(sha-?\d{1,3}|md5|h1|zh|blake\w{0,3})[:=]\s?|base64,|\b(ssh-[\w-]+|ecdsa-sha2-[\w-]+|sk-[\w@.-]+com|commit|fingerprint is|ipfs) |[\\/%@]|\bp=|W\/")$/i;
// Matches `API_KEY="`, not `API_KEY("`.
const NAME_BEFORE = /([A-Za-z][\w.-]{0,60}(?: [A-Za-z]{2,12})?)\\?["']?\]?(?: ?[:=] {0,30}| )\\?["']?$/;
const BASE64_LINE = /[A-Za-z\d+/=]{40}/;

/** Whether the line above or below is base64 too, as in a certificate or a binary patch. */
function isInBlock(text: string, { start, end }: Span): boolean {
  const above = /([^\n]*)\n[\s\d+→-]*$/.exec(text.slice(Math.max(0, start - 100), start))?.[1];
  const below = /^[\r\v ]*\n([^\n]*)/.exec(text.slice(end, end + 100))?.[1];
  const isBody = (line = ''): boolean => /^[\s\d+→-]*[A-Za-z\d+/=]+\s*$/.test(line) && BASE64_LINE.test(line);
  return above !== undefined && (isBody(above) || isBody(below) || above.includes('-----BEGIN'));
}

function isToken(run: string, before: string): boolean {
  const prefix = PREFIX.exec(run)?.[0] ?? '';
  const body = run.slice(prefix.length);
  const isMixed = isRandom(run) || (prefix !== '' && isRandom(body));
  if (!isMixed && !isGenerated(body) && !(prefix && isUuid(run.slice(-36)) && run.length > 36)) return false;
  if (
    /^\/\/|\.[a-z]{2,6}\//.test(run) ||
    isPath(run) ||
    /\.[a-z][a-z\d]{0,4}$/.test(run) ||
    isStandIn(run) ||
    SHOWN_AFTER.test(before)
  )
    return false;
  // These prefixes begin a C++ symbol, an IPFS address, a certificate and an SSH public key. None is secret.
  if (/^(_+Z|Qm[1-9A-Za-z]{44}$|LS0tLS1CRUdJTiBDRVJU|AAAA[BCE])/.test(run)) return false;
  if (SHOWN.has(prefix.split(/[_.-]/, 1)[0]?.toLowerCase() ?? '')) return false;
  const name = NAME_BEFORE.exec(before)?.[1] ?? '';
  const isAssigned = /[:=]\s*\\?["']?$/.test(before);
  if (isOrdinaryName(name) && (isAssigned || /\b(id|hash|digest|checksum|address|cursor)$/i.test(name))) return false;
  const isVariable = isAssigned && /(^| )[A-Z][A-Z\d_]+$/.test(name);
  if (isMixed) return isVariable || run.length >= (prefix ? 22 : 24);
  if (/^([a-z]{1,5}[g-z]|SK)[\da-f]{32}$|^[A-Z]{3,5}-[A-Za-z\d-]{27,}$/.test(run)) return true;
  // A long value with dots or dashes is a token if it is assigned to a variable, or if one of its parts is random.
  if (
    run.length >= 36 &&
    /[.-]/.test(run) &&
    !isUuid(run) &&
    (isVariable || run.split(/[.-]/).some((part) => part.length >= 16 && isRandom(part)))
  )
    return true;
  // Plain hex is taken to be a hash, unless it has a key's prefix or is assigned to a variable.
  return /^[a-z\d]{32,}$/i.test(body) && (isVariable || /^[a-z][\w-]*_$|^(key|sk|api)-/i.test(prefix));
}

export function randomTokens(text: string): Span[] {
  const spans: Span[] = [];
  for (const match of text.matchAll(RUN)) {
    if (match[0].length > LONGEST || !/\d|[A-Z].*[A-Z]/.test(match[0])) continue;
    const isSigned = match[0].startsWith('+') && (match.index === 0 || text[match.index - 1] === '\n');
    const run = match[0].slice(isSigned ? 1 : 0).replace(/\.{1,3}$/, '');
    const start = match.index + (isSigned ? 1 : 0);
    const span = { start, end: start + run.length };
    // Skip a run next to the place where a text was cut, because it may be half of a hash or of an image.
    if (text.startsWith(' […]', span.end) || text.endsWith('[…] ', start)) continue;
    if (isToken(run, text.slice(Math.max(0, start - 70), start)) && !isInBlock(text, span)) spans.push(span);
  }
  return spans;
}
