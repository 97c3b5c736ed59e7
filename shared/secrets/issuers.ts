// Finds tokens that have a recognisable form, such as `ghp_…`, and so need no context. Most of the forms come from
// secretlint.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { isPlaceholder, MASK, masked, type Span } from '../secrets.ts';
import { privateKeys } from './private-keys.ts';

interface Token extends Span {
  /** Such as `GitHub token`. */
  kind: string;
}

interface Report {
  message: { id: string; data: Record<string, string> };
  range: [number, number];
}

/**
 * The secretlint rules that are left out. `filter-comments` lets the scanned text turn other rules off, and `gcp` opens
 * files. The others report a whole URL or key, where we mask only the secret part.
 */
const UNUSED = /filter-comments|gcp|basicauth|database-connection-string|privatekey/;
const ISSUERS: Record<string, string> = { aws: 'AWS', github: 'GitHub', openai: 'OpenAI', slack: 'Slack' };

let reports: (Report & { kind: string })[] = [];

// The rules are run directly. secretlint's own runner is asynchronous, and its profiler keeps an entry for every run,
// and searches them all at the next.
const scanners = rules
  .filter(({ meta }) => !UNUSED.test(meta.id))
  .map((rule) => {
    const issuer = rule.meta.id.replace('@secretlint/secretlint-rule-', '');
    const context = {
      createTranslator: () => (id: string, data: unknown) => ({ id, data }),
      report: (report: Report) => reports.push({ ...report, kind: `${ISSUERS[issuer] ?? issuer} token` }),
    };
    return rule.create(context as never, { enableIDScanRule: true });
  });

function fromSecretlint(content: string): Token[] {
  for (const scanner of scanners) void scanner.file?.({ content, filePath: '', ext: '' } as never);
  const found = reports;
  reports = [];
  return found.flatMap(({ kind, message: { id, data }, range: [from, to] }) => {
    // An AWS access key's id is part of a credential. Other AWS ids are not secret.
    if (id === 'AWSAccountID' || (id === 'AWSAccessKeyID' && !/^A[KS]IA/.test(data.ID ?? ''))) return [];
    // This range starts at the key's name.
    const start = id === 'AWSSecretAccessKey' ? content.indexOf(data.KEY ?? '', from) : from;
    const end = start + to - from;
    // A token may have grown longer than its rule expects.
    return [{ kind, start, end: end + (/^[\w-]*/.exec(content.slice(end, end + 200))?.[0].length ?? 0) }];
  });
}

/**
 * Forms that secretlint 11 lacks. That is the last version that runs on Node 20. Masking also finds unknown tokens by
 * their randomness.
 */
const OTHERS: [kind: string, source: string][] = [
  ['private key', 'AGE-SECRET-KEY-1[0-9A-Z]{58}'],
  ['GitLab token', 'glpat-[\\w-]{20,255}'],
  ['Stripe key', '[sr]k_live_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9]{32,255}'],
  ['model API key', 'sk-(?:ant|proj|or)-[\\w-]{20,255}|(?:sk-|gsk_|hf_|xai-)[A-Za-z0-9]{32,255}'],
  ['Google key', 'AIza[\\w-]{35}|GOCSPX-[\\w-]{28}|ya29\\.[\\w-]{30,2000}'],
  ['registry token', 'pypi-AgE[\\w-]{50,500}|dckr_pat_[\\w-]{27,64}'],
  ['service token', '(?:dop_v1_|sbp_|ntn_)[A-Za-z0-9]{32,64}|hvs\\.[\\w-]{24,255}'],
  ['signed web token', 'eyJ[\\w-]{10,2000}\\.eyJ[\\w-]{10,8000}\\.[\\w-]{20,2000}'],
];
/**
 * Forms that secretlint matches too narrowly, such as at one exact length. Issuers change lengths, and a truncated
 * token is still a leak.
 */
const WIDER: typeof OTHERS = [
  ['AWS token', '(?:AKIA|ASIA)[0-9A-Z]{16}\\b'],
  ['GitHub token', 'gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\\w{40,255}'],
  ['Slack token', 'xox[abeprs]-\\d[\\w-]{10,255}|hooks\\.slack\\.com/services/T\\w{6,20}/B\\w{6,20}/\\w{20,40}'],
  ['model API key', 'sk-(?:svcacct|admin)-[\\w-]{20,255}'],
  ['registry token', 'npm_[A-Za-z0-9]{36,255}'],
  ['service token', 'SG\\.[\\w-]{22}\\.[\\w-]{43,255}|(?:shpat_|lin_api_)[A-Za-z0-9]{32,255}'],
];
const FORMS = [...OTHERS, ...WIDER];
const OTHER = new RegExp(`(?<![\\w-])(?:${FORMS.map(([, source]) => `(${source})`).join('|')})`, 'g');
const KEY_START = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){0,40}[\w+/]{4}/;
const URL_PASSWORD = /:\/\/[^\s/:@]{0,100}:([^\s/@]{1,200})@([^\s/:]{1,100})/g;

export function issuedTokens(given: string): Token[] {
  // Blank out escapes such as `\n`, so that their letter is not read as the start of the next word.
  const text = given.replace(/\\[nrt]/g, '  ');
  if (!/[\w-]{16}/.test(text)) return [];
  const others = [...text.matchAll(OTHER)].map((match) => ({
    kind: FORMS.find((_, index) => match[index + 1] !== undefined)?.[0] ?? '',
    start: match.index,
    end: match.index + match[0].length,
  }));
  return [...fromSecretlint(text), ...others];
}

function isRealPassword(password: string, host: string): boolean {
  // A password for a database on this machine, or in its compose file, opens nothing elsewhere.
  const isLocal = !host.includes('.') || host.startsWith('127.');
  return !isLocal && !isPlaceholder(password) && !/^(pass(word)?|pwd|secret|\{\w+\}|%s)$/i.test(password);
}

function urlPasswords(text: string): Span[] {
  if (!text.includes('://')) return [];
  return [...text.matchAll(URL_PASSWORD)].flatMap(({ 0: whole, 1: password = '', 2: host = '', index }) => {
    const end = index + whole.length - host.length - 1;
    return isRealPassword(password, host) ? { start: end - password.length, end } : [];
  });
}

/** For prose: masks only what its form shows to be secret, and guesses nothing from a name. */
export const maskKnownForms = (text: string): string =>
  masked(text, [...issuedTokens(text), ...privateKeys(text), ...urlPasswords(text)]);

/** The kind of a secret that shows itself by its form, such as `GitHub token`. It never returns the secret. */
export function findSecret(text: string): string | undefined {
  const kind = KEY_START.test(text) ? 'private key' : issuedTokens(text)[0]?.kind;
  return kind ?? (urlPasswords(text).length > 0 ? 'password in a URL' : undefined);
}

/** Removes secrets of a known form from a message. If a private key starts, everything after that point is removed. */
export function redact(text: string): string {
  const key = text.search(/-----BEGIN [A-Z ]{0,20}PRIVATE KEY/);
  const kept = key < 0 ? text : `${text.slice(0, key)}${MASK}`;
  return masked(kept, issuedTokens(kept)).replace(URL_PASSWORD, `://${MASK}@$2`);
}
