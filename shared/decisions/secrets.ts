// Looks through a request for a secret before it leaves the machine.
import { assignsSecret, findSecret, isPlaceholder } from '../guard/secrets.ts';
import type { WirePayload } from './request.ts';

const AUTHORIZATION = /\b(?:Bearer|Basic) (?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{16}/;
const NAMED = 'value with the name of a secret';

function inText(text: string): string | undefined {
  if (AUTHORIZATION.test(text)) return 'credential for an Authorization header';
  return findSecret(text) ?? (assignsSecret(text) ? NAMED : undefined);
}

function namesSecret(name: string, value: unknown): boolean {
  if (typeof value !== 'string') return false;
  if (/pass(word|wd|phrase)$/i.test(name)) return value.length >= 6 && !isPlaceholder(value);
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
