// A bake is served to an agent and may be published, so a secret of a known form is masked before anything is indexed.
import { isObject } from '../../shared/json.ts';
import { maskKnownForms } from '../../shared/secrets/issuers.ts';
import type { Story } from '../story.ts';

const WORDED = new Set(['story', 'title', 'aliases', 'tags', 'description']);

/** Undefined if the page holds no such secret. */
export function withSecretsMasked<Page extends Story>(page: Page): Page | undefined {
  let hasSecret = false;
  function mask(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(mask);
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, mask(inner)]));
    if (typeof value !== 'string') return value;
    const safe = maskKnownForms(value);
    hasSecret ||= safe !== value;
    return safe;
  }
  const members = Object.entries(page).map(([name, value]) => [name, WORDED.has(name) ? mask(value) : value]);
  return hasSecret ? Object.fromEntries(members) : undefined;
}
