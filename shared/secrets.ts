// Recognises secrets' names and placeholders, and writes masks. Token formats are in secrets/issuers.ts, because they
// need a library.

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

/** Guesses whether a text assigns a literal that mixes letters and digits to a name such as `API_KEY`. */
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

/** The place of a secret in a text. */
export interface Span {
  start: number;
  end: number;
  /** The variable that is known to hold it. */
  name?: string | undefined;
}

/** The text with a mask in place of each span. Spans that overlap get one mask, and every line break stays. */
export function masked(text: string, spans: Span[]): string {
  const joined: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = joined.at(-1);
    if (!last || span.start > last.end) joined.push({ ...span });
    else Object.assign(last, { end: Math.max(last.end, span.end), name: last.name ?? span.name });
  }
  const parts = joined.map(({ start, end, name }, index) => {
    const mask = name && /^[\w.-]{1,60}$/.test(name) ? `[secret:${name}]` : MASK;
    return text.slice(joined[index - 1]?.end ?? 0, start) + text.slice(start, end).replace(/[^\r\n]+/g, mask);
  });
  return parts.join('') + text.slice(joined.at(-1)?.end ?? 0);
}
