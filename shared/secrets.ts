// Recognises secrets in text. It says what kind it found, and never returns the secret.
// Every repetition is bounded or starts only at the edge of a run, so the time is linear.

/** Formats that their issuers made recognisable, so that a match needs no context. */
const FORMATS: [kind: string, source: string][] = [
  ['private key', '-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\s|\\\\[rn]){0,40}[\\w+/]{4}'],
  ['private key', 'AGE-SECRET-KEY-1[0-9A-Z]{58}'],
  ['AWS access key', '(?:AKIA|ASIA)[0-9A-Z]{16}\\b'],
  ['GitHub token', 'gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\\w{40,255}'],
  ['GitLab token', 'glpat-[\\w-]{20,255}'],
  ['Slack token', 'xox[abeprs]-\\d[\\w-]{10,255}|hooks\\.slack\\.com/services/T\\w{6,20}/B\\w{6,20}/\\w{20,40}'],
  ['Stripe key', '[sr]k_live_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9]{32,255}'],
  ['model API key', 'sk-(?:ant|proj|svcacct|admin|or)-[\\w-]{20,255}|(?:sk-|gsk_|hf_|xai-)[A-Za-z0-9]{32,255}'],
  ['Google key', 'AIza[\\w-]{35}|GOCSPX-[\\w-]{28}|ya29\\.[\\w-]{30,255}'],
  ['registry token', 'npm_[A-Za-z0-9]{36}|pypi-AgE[\\w-]{50,255}|dckr_pat_[\\w-]{27,64}'],
  [
    'service token',
    'SG\\.[\\w-]{22}\\.[\\w-]{43}|(?:dop_v1_|shpat_|sbp_|lin_api_|ntn_)[A-Za-z0-9]{32,64}|hvs\\.[\\w-]{24,255}',
  ],
  ['signed web token', 'eyJ[\\w-]{10,2000}\\.eyJ[\\w-]{10,8000}\\.[\\w-]{20,2000}'],
];
/** Not within a word. The `n` of a line break that is written as JSON writes it is no part of one. */
const WORD_START = String.raw`(?<![\w-](?<!\\[nrt]))`;
const KNOWN = new RegExp(`${WORD_START}(?:${FORMATS.map(([, source]) => `(${source})`).join('|')})`, 'g');
const URL_PASSWORD = /:\/\/[^\s/:@]{0,100}:([^\s/@]{1,200})@([^\s/:]{1,100})/g;
const ASSIGNMENT = /(?<![\w.-])([\w.-]{3,80})["']? {0,3}(?::=|=>|[:=]) {0,3}(["'`]?)([^\s"'`]{8,200})/g;

/** The lowercase words of a name in any style: `apiKey`, `API_KEY` and `x-api-key` all end in `api`, `key`. */
export function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z\d])(?=[A-Z])/g, '$1 ');
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

/** Whether a variable, header or flag of this name holds a secret. `KEYMAP` and `TOKEN_FILE` do not. */
export function isSecretName(name: string): boolean {
  const words = wordsOf(name).join(' ');
  if (/\b(public|publishable|sort|partition|primary|foreign|cache|project|page|next|idempotency) \w+$/.test(words))
    return false;
  return /(token|secret|password|passwd|passphrase|apikey|\b(key|pass|pat|credentials?|authorization|cookie))$/.test(
    words,
  );
}

/** A reference to a secret that is kept elsewhere, or a gap for the reader to fill. */
export function isPlaceholder(value: string): boolean {
  return /^$|\$\{|\{\{|^\$\w|^%\w+%$|^<.*>$|^op:\/\/|^\*+$|\.\.\.|^your[-_ ]|[-_]here$|change-?me|placeholder|redacted|^x+$/i.test(
    value.slice(0, 300),
  );
}

function isRealPassword(password: string, host: string): boolean {
  // A password for a database on this machine, or in its compose file, opens nothing elsewhere.
  const isLocal = !host.includes('.') || host.startsWith('127.');
  return !isLocal && !isPlaceholder(password) && !/^(pass(word)?|pwd|secret|\{\w+\}|%s)$/i.test(password);
}

/** The kind of the first secret that shows itself by its form, such as `GitHub token`. */
export function findSecret(text: string): string | undefined {
  const match = KNOWN.exec(text);
  KNOWN.lastIndex = 0;
  if (match) return FORMATS.find((_, index) => match[index + 1] !== undefined)?.[0];
  if (!text.includes('://')) return undefined;
  for (const [, password = '', host = ''] of text.matchAll(URL_PASSWORD)) {
    if (isRealPassword(password, host)) return 'password in a URL';
  }
  return undefined;
}

/** Whether a literal that looks made up by a machine or a person is given to a secret's name. This is a guess. */
export function assignsSecret(text: string): boolean {
  if (!/key|token|secret|pass/i.test(text)) return false;
  for (const [, name = '', quote, value = ''] of text.matchAll(ASSIGNMENT)) {
    const isLiteral = quote
      ? !/^[./~]|:\/\//.test(value)
      : /^[\w+/=!@#-]+$/.test(value) && !/^[a-z_]+\d*$/i.test(value);
    // Code has many kinds of key, and few are secret.
    const isOtherKey =
      /key$/i.test(name) && !/(api|access|secret|private|signing|encryption|auth)[_.-]?key$/i.test(name);
    const isMixed = /\d/.test(value) && /[a-z]/i.test(value);
    if (isLiteral && isMixed && !isOtherKey && isSecretName(name) && !isPlaceholder(value)) return true;
  }
  return false;
}

export const MASK = '[secret]';

/** The text with each secret of a known form taken out. From a private key on, all of it goes. */
export function redact(text: string): string {
  const key = text.search(/-----BEGIN [A-Z ]{0,20}PRIVATE KEY/);
  const kept = key < 0 ? text : `${text.slice(0, key)}${MASK}`;
  return kept.replace(KNOWN, MASK).replace(URL_PASSWORD, `://${MASK}@$2`);
}

// A mask takes no quote, `$`, `;`, `|` or `&`, so the shape of a command stays. It can still hide a word made to look secret.
const GAP = String.raw`(?:\s|\\[rn]){1,40}`;
/** Such as `Version: GnuPG v2` or `Proc-Type: 4,ENCRYPTED`, to the end of its line. */
const KEY_FIELD = String.raw`${GAP}[A-Z][\w-]{2,20}: [^\r\n\\]{0,200}(?=[\r\n\\])`;
/** A PEM header with its fields, and the lines of base64 after it. */
const KEY_BLOCK = new RegExp(
  `(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:${KEY_FIELD}){0,8})(?:${GAP}[A-Za-z0-9+/=]{40,8000}){1,400}(?:${GAP}[A-Za-z0-9+/=]{1,39}(?=${GAP}-----END))?`,
  'g',
);
/** Such as `postgres://app:hunter2@db`, and not `https://a:$(id)@b`. */
const URL_LOGIN = /(:\/\/[^\s/:@]{0,100}:)[\w.~%+=!*^,-]{1,200}(?=@)/g;
/** Such as `Authorization: Bearer abc123def456`. */
const HEADER_LOGIN = /(authorization(?:\\?["'])?: {0,3}(?:\\?["'])?(?:bearer|basic|token) )[\w.~+/=-]{8,4000}/gi;
/** Such as `API_KEY=abc123def` and `"password": "hunter22"`. The name decides. */
const NAMED_VALUE =
  /(?<![\w.-])([\w.-]{0,80}(?:key|token|secret|pass|password|passwd|passphrase))((?:\\?["'])?(?:=|: | = |:(?=\\?"))(?:\\?["'])?)(\w[\w.~+/=!@#%^*-]{5,4000})/gi;

function maskNamed(all: string, name: string, between: string, value: string): string {
  const isSetting = between.startsWith('=') && /^(--|[A-Z\d_]+$)/.test(name);
  const isCode = /^-*key$/i.test(name) || !(isSetting || /\d/.test(value));
  return isCode || !isSecretName(name) || isPlaceholder(value) ? all : `${name}${between}${MASK}`;
}

/** The text with each secret of a known form replaced. Unlike `redact`, it keeps all that stands around them. */
export function maskSecrets(text: string): string {
  const known = text
    .replace(KEY_BLOCK, `$1\n${MASK}`)
    .replace(KNOWN, (found) => (found.startsWith('-----') ? found : MASK))
    .replace(URL_LOGIN, `$1${MASK}`)
    .replace(HEADER_LOGIN, `$1${MASK}`);
  return /key|token|secret|pass/i.test(known) ? known.replace(NAMED_VALUE, maskNamed) : known;
}
