// A final check for secrets in data that is about to be shared. It guesses more freely than masking does, because a
// wrong guess here only withholds a call until the owner includes it, whereas a wrong mask destroys text for good.
import { isObject } from '../../shared/json.ts';
import { withoutColours } from './colours.ts';
import { isGenerated, isPath, isStandIn } from './looks.ts';
import { MASKS, type Mask } from './mask.ts';
import { maskMembers } from './members.ts';

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(textsIn) : [];
}

/** A word for a secret, and the rest of its line. `tokenizer` and `passed` are other words. */
// Matches `the token is a1`, not `the tokenizer is slow`.
const MENTION =
  /(?<![a-z])(?:password|passwd|passphrase|secret|token|api[ _-]?key|credentials?|log ?in)s?(?![a-z])([^\n]{1,80})/gi;
const SHORT_FLAG = /(?<!\S)(?:-[pPwka]|-pw|\/p:) ?["']?([^\s"']{8,64})/g;

/** Whether a word has both cases and a digit, and is not an identifier such as `parseBase64Url` or `OAuth2Client`. */
function looksLikePassword(word: string): boolean {
  if (
    word.length < 8 ||
    word.length > 64 ||
    isPath(word) ||
    isStandIn(word) ||
    /[/\\([<]|\.[a-z]|^-|^\d+-\d/.test(word)
  )
    return false;
  const isName = /^[A-Za-z_-]+(\d|16|32|64|128|256|512)([A-Z_-][A-Za-z_-]{2,})?$/.test(word);
  return /[a-z]/.test(word) && /[A-Z]/.test(word) && /\d/.test(word) && !isName;
}

function suspicionIn(given: string): string | undefined {
  // Treat a mask as the end of its line, because the secret that the line mentions has already been removed.
  const text = withoutColours(given).replace(MASKS, '\n');
  for (const [, rest = ''] of text.matchAll(MENTION)) {
    const words = rest.split(/[\s"'`=:,;]+/).slice(0, 7);
    const isKey = (word: string): boolean => /^[a-z\d]{24,}$/i.test(word) && word.length !== 40 && isGenerated(word);
    if (words.some((word) => looksLikePassword(word) || isKey(word))) return 'a value beside a word such as "password"';
  }
  const isGiven = [...text.matchAll(SHORT_FLAG)].some(([, value = '']) => looksLikePassword(value));
  return isGiven ? 'a password after a short flag' : undefined;
}

/** Describes any secret that still seems to be in a value that was masked when recorded. It never quotes the value. */
export function suspicionOf(value: unknown, mask: Mask): string | undefined {
  // Mask it again, since it may have been recorded by an older release, or before the secret was added to `.env`.
  if (JSON.stringify(maskMembers(value, mask)) !== JSON.stringify(value)) return 'a secret that was not masked';
  return textsIn(value).map(suspicionIn).find(Boolean);
}
