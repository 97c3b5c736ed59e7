// Finds a secret by the fixed text around it in an address, a header, a query, a library call or a file of logins.
import type { Span } from '../../shared/secrets.ts';
import { isGenerated, isMadeUp, isStandIn, isUuid } from './looks.ts';

const Q = String.raw`\\?["']`;
const TEXT = String.raw`[^"'\\\n]{1,200}`;
const IN_QUOTES = `${Q}(${TEXT})${Q}`;

const isDrawn = (value: string): boolean => isGenerated(value) || isUuid(value);

/** In each pattern, the first group captures the secret. If the row has a test, the value must also pass it. */
// biome-ignore format: a table reads best with a row to a line
const PHRASES: [source: string, flags: string, test?: (value: string) => boolean][] = [
  // `postgres://app:X@db`. People often leave an `@` in a password unescaped, so the password runs to the last `@`.
  [String.raw`://[^\s/:"'?#]{0,100}:(?!\d{1,5}[/?,])([^\s"'\x60]{1,300}?)@(?=[\w-]{1,60}[.:][^\s@/"']{1,200}/|[^\s@"']{1,300}(?:[\s"']|$))`, ''],
  [String.raw`://([\w.~%-]{16,500})(?::[\w-]{0,20})?@`, '', isDrawn],
  // Go's MySQL driver, Oracle's, and a line of `.pgpass`.
  [String.raw`\w:([^\s"'@:]{1,200})@(?:tcp|unix)\(`, ''],
  [String.raw`jdbc:oracle:\w{1,8}:\w{1,60}/([^\s"'@]{1,200})@`, ''],
  [String.raw`(?<![\w.*:/-])[\w.*-]{1,200}:(?:\d{4,5}|\*):[A-Za-z_*][\w*-]{0,60}:[A-Za-z_*][\w.@*-]{0,60}:([^\s"']{4,200})(?=[\r\n\v"']|$)`, ''],
  [String.raw`authorization(?:(?:${Q})?\]? ?[:=] ?|${Q}, ?| (?=${Q}))(?:${Q})?(?!AWS4|Digest|OAuth )[A-Za-z][\w-]{1,20} ([\w.~+/=:|!@#%*-]{6,8000})`, 'i', (value) => isMadeUp(value) || value.length >= 10 && !/^(required|credentials)|(ed|ing|ion)$/.test(value)],
  [String.raw`\b(?:Bearer|Basic) ([\w.~+/=|-]{12,8000})`, '', (value) => /\d.*[a-z]|[a-z].*\d|=$/i.test(value.slice(0, 200)) || isDrawn(value)],
  [String.raw`\bidentified (?:with \w{1,40} )?(?:by|as) (?:password )?${IN_QUOTES}`, 'i'],
  [String.raw`\bidentified by ([\w#$!]{4,100})(?=[;\s"]|$)`, 'i', isMadeUp],
  [String.raw`\b(?:with|login|encrypted|superuser|createdb|(?:user|role) \S{1,60}) password ${IN_QUOTES}`, 'i'],
  [String.raw`\bset password for \S{1,100} ?= ?${IN_QUOTES}`, 'i'],
  // A user's name and then a password: `auth=("ann", "X")`, `smtp.login("ann", "X")`.
  [String.raw`(?:auth ?= ?|(?:auth|login|credentials?|authenticate|signin|basic|AuthWithPassword)\]?(?:::new)?)\((?:${Q}${TEXT}${Q}|[\w.]{1,40}), ?${IN_QUOTES}`, 'i'],
  [String.raw`getConnection\((?:${Q}${TEXT}${Q}|\w{1,40}), ?${Q}${TEXT}${Q}, ?${IN_QUOTES}`, ''],
  [String.raw`(?:mysqli(?:_connect)?|PDO)\((?:${Q}${TEXT}${Q}, ?){2}${IN_QUOTES}`, ''],
  [String.raw`\bjwt\.(?:sign|verify|encode|decode)\((?:\{[^{}\n]{0,200}\}|\w{1,40}), ?${IN_QUOTES}`, ''],
  [String.raw`\b(?:createHmac\(${Q}\w{1,10}${Q}, ?|(?:bcrypt\.hash(?:Sync|pw)?|btoa)\(b?)${IN_QUOTES}`, '', isMadeUp],
  [`ConvertTo-SecureString (?:-(?:String|AsPlainText|Force) ){0,3}${IN_QUOTES}`, 'i'],
  [String.raw`ConvertTo-SecureString (?:-String )?([^\s"'$(-]\S{3,200}) -AsPlainText`, 'i'],
  [String.raw`${IN_QUOTES} ?\| ?ConvertTo-SecureString`, 'i'],
  [String.raw`\bexpect ${Q}[^"'\n]{0,40}assword[^"'\n]{0,20}${Q}[\s;{]{1,20}send (?:-- )?${Q}([^"'\v\n]{1,200})`, ''],
  [String.raw`\bAUTH (?:[a-z]{1,30} )?([^\s"']{6,200})`, '', isMadeUp],
  // Whatever the program, `-p` after a user's name is a password unless it is a port or a path.
  [String.raw` (?:-[uU]|--user(?:name)?)[ =]\S{1,100} -[pP] ["']?([^\s"';|&]{6,200})`, '', (value) => isMadeUp(value) && !/[/:]/.test(value)],
  [String.raw`\b(?:log ?in|sign in|credentials)\b[a-z :]{0,20} [\w.@-]{1,60} / ([^\s"']{6,200})`, 'i', isMadeUp],
  // Password hashes are masked too, because they can be cracked.
  [String.raw`(\$(?:2[abxy]|[156y]|apr1|argon2i?d?)\$[\w./+=,$]{20,200})`, ''],
  [String.raw`(?<!\d)(\d{8,10}:AA[\w-]{30,40})`, ''],
  [String.raw`(?<![\w.])([a-z\d]{6}\.[a-z\d]{16})(?![\w.])`, '', (value) => isGenerated(value)],
];
const PATTERNS = PHRASES.map(([source, flags, test]) => ({ pattern: new RegExp(source, `dg${flags}`), test }));

/** The places of a pattern's first group, within a part of a text that starts at `offset`. */
function* groupsOf(pattern: RegExp, text: string, offset = 0): Generator<Span & { value: string }> {
  for (const match of text.matchAll(pattern)) {
    const [start, end] = match.indices?.[1] ?? [0, 0];
    yield { start: start + offset, end: end + offset, value: match[1] as string };
  }
}

const COOKIES = new RegExp(String.raw`\bcookie(?:${Q})?\]?(?: ?[:=,] ?| )(?:${Q})?([^\n"']{1,8000})`, 'dgi');
// Matches `sid=a1b2c3d4e5`, not `domain=example.com`.
const COOKIE = /(?:^|; ?)(?!(?:path|domain|expires|max-age|samesite)=)[\w.%-]{1,100}=([^\s;\\]{8,})/dgi;

export function cookiesIn(text: string, offset = 0): (Span & { value: string })[] {
  return [...groupsOf(COOKIE, text, offset)].filter(({ value }) => isMadeUp(value) && !isStandIn(value));
}

const ADDRESS = /\b((?:https?|wss?):\/\/[^\s"'`<>?#\\)]{1,2000})/dg;
/**
 * Recognises URLs that give access to anyone who has them, such as webhooks, RPC endpoints and password reset links.
 */
// Matches `https://example.com/invite/a1`, not `https://example.com/docs/a1`.
const OPENS =
  /hook|rpc|mainnet|testnet|sepolia|infura|alchemy|quiknode|[/.-]ping\b|\/(triggers?|reset[\w-]*|invite|magic[\w-]*|verify|confirm|token|key|secret)\//i;
const SEGMENT = /\/([\w@.:~-]{16,})(?=\/|$)/dg;

function* inAddresses(text: string): Generator<Span> {
  for (const { start, value: address } of groupsOf(ADDRESS, text)) {
    const path = address.indexOf('/', 8);
    if (path < 0 || !OPENS.test(address) || /\/(commits?|blob|tree|tx|address|block)\//.test(address)) continue;
    const segments = [...groupsOf(SEGMENT, address.slice(path), start + path)];
    yield* segments.filter(({ value }) => isDrawn(value) && !/\.[a-z]{2,5}$/.test(value));
  }
}

const INSERT = /\binsert into \S{1,100} ?\(([^()]{1,1000})\)\s{1,20}values ?\(([^\n]{1,2000})/dgi;

/** Finds the value of a column such as `password` in the first row of an SQL `INSERT`. */
function* inInserts(text: string): Generator<Span> {
  for (const { 1: columns = '', 2: row = '', indices } of text.matchAll(INSERT)) {
    const names = columns.split(',');
    const fields = [...groupsOf(/\s{0,9}('[^']*'|[^,)]+)[,)]?/dg, row, indices?.[2]?.[0])];
    for (const [index, { start, end, value }] of fields.entries()) {
      const isSecret = /(password|secret|token|api_key)\W*$/i.test(names[index] ?? '');
      if (isSecret && /^'.+'$/.test(value) && !isStandIn(value.slice(1, -1))) yield { start: start + 1, end: end - 1 };
    }
  }
}

export function phrasedSecrets(text: string): Span[] {
  const found = PATTERNS.flatMap(({ pattern, test }) =>
    [...groupsOf(pattern, text)].filter(({ value }) => !isStandIn(value) && (test?.(value) ?? true)),
  );
  const cookies = [...groupsOf(COOKIES, text)].flatMap(({ value, start }) => cookiesIn(value, start));
  return [...found, ...cookies, ...inAddresses(text), ...inInserts(text)];
}
