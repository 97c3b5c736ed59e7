// A pin is the signer that a person expects. This finds the pin in pasted text, and explains why it may not match.
import { isDigest } from '../crypto.ts';
import { didFrom, publicKeyFrom } from '../signer.ts';

/** Evidence may also be pinned by a key's fingerprint. */
export const isPin = (text: string): boolean => publicKeyFrom(text) !== undefined || isDigest(text.toLowerCase());

const MAX_SENTENCE = 200;

/**
 * Finds the pin in a short text such as `My did is "did:key:z6Mk…".`, even if it is mistyped. A did after a slash is
 * ignored: that is a checkpoint's first line, and the pin must never come from the document being checked.
 */
export function pinIn(written: string): string | undefined {
  const text = written.trim();
  if (text.length > MAX_SENTENCE) return undefined;
  const bare = text.replace(/^["'`“‘«<([]+|["'`”’»>)\].,;:!]+$/g, '');
  if (isPin(bare)) return bare;
  const [did, another] = text.match(/(?<![\w/])did:key:\w+/g) ?? [];
  return another || /[\n{]/.test(text) ? undefined : did;
}

/** The places at which two texts differ. */
export const differences = (a: string, b: string): number[] =>
  [...a].flatMap((letter, i) => (letter === b[i] ? [] : i));

const MAX_SLIPS = 4;

/** The likely reason that a document's signer is not the pinned one. `giveHistory` says how to give a key history here. */
export function whyOtherSigner(pin: string, signer: string, giveHistory: string): string {
  // One wrong digit in hex changes most of a did, so both spellings are compared.
  const counts = [didFrom, publicKeyFrom].map((spell) => differences(spell(signer) ?? '', spell(pin) ?? '').length);
  const slips = Math.min(...counts);
  return slips <= MAX_SLIPS
    ? `The two differ in only ${slips === 1 ? 'one character' : `${slips} characters`}, so the pin was probably mistyped. Get it from the signer again, and do not copy it from here.`
    : `They are different keys. Either someone else signed this, or the signer has changed keys. In that case, ask them for their key history, and ${giveHistory}.`;
}
