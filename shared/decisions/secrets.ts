// Looks through a request for a secret before it leaves the machine.
import { findSecret } from '../secrets/issuers.ts';
import { assignsSecret, isPlaceholder } from '../secrets.ts';
import type { WirePayload } from './request.ts';

const AUTHORIZATION = /\b(?:Bearer|Basic) (?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{16}/;
/** A password on a command line, or in any URL. The guard lets a local one pass, but this text leaves the machine. */
const PASSWORDS = [
  /(?:^|\s)--[a-z-]{0,30}(?:password|passwd|passphrase|token|secret|api-key)[ =]["']?([^\s"'-][^\s"']{3,200})/g,
  /\bcurl\b[^\n|;]{0,500} (?:-u ?|--user[ =])["']?[^\s:]{1,100}:([^\s"']{1,200})/g,
  /\b(?:mysql|mariadb)[^\n|;]{0,500} -p["']?([^\s"']{1,200})/g,
  /:\/\/[^\s/:@]{0,100}:([^\s/@]{1,200})@/g,
];
const NAMED = 'value with the name of a secret';

function holdsPassword(text: string): boolean {
  for (const pattern of PASSWORDS) {
    for (const [, value = ''] of text.matchAll(pattern)) if (!isPlaceholder(value)) return true;
  }
  return false;
}

function inText(text: string): string | undefined {
  if (AUTHORIZATION.test(text)) return 'credential for an Authorization header';
  return (
    findSecret(text) ?? (assignsSecret(text) ? NAMED : undefined) ?? (holdsPassword(text) ? 'password' : undefined)
  );
}

function namesSecret(name: string, value: unknown): boolean {
  if (typeof value !== 'string') return false;
  if (/(pass(word|wd|phrase)|cookie|authorization)$/i.test(name)) return value.length >= 6 && !isPlaceholder(value);
  return assignsSecret(`${name}="${value.slice(0, 200)}"`);
}

function search(value: unknown, namesCount: boolean): string | undefined {
  if (typeof value === 'string') return inText(value);
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [name, child] of Object.entries(value)) {
    const found = inText(name) ?? (namesCount && namesSecret(name, child) ? NAMED : search(child, namesCount));
    if (found) return found;
  }
  return undefined;
}

/** The kind of the first secret. In a question, a member called `password` is only a label. */
export function secretIn({ state, questions, model }: WirePayload): string | undefined {
  return search(state, true) ?? search(questions, false) ?? inText(model);
}
