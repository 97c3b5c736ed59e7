// Finds known values in a text, as they are written or in a common encoding, in one pass however many there are.
import { base64nopad, hex } from '@scure/base';
import { textToBytes } from '../../shared/text.ts';

export interface Found<Secret> {
  start: number;
  end: number;
  secret: Secret;
}

/** No shorter value is looked for. */
export const SHORTEST_VALUE = 6;
/** Only this much of each spelling is compared in the search, so that a step takes a bounded time. */
const COMPARED = 64;

/** The base64 characters that depend only on the value, for each of its three possible alignments. */
function inBase64(bytes: Uint8Array): string[] {
  return [0, 1, 2].flatMap((shift) => {
    const shifted = new Uint8Array(shift + bytes.length);
    shifted.set(bytes, shift);
    const text = base64nopad.encode(shifted).slice(shift && shift + 1, Math.floor((shifted.length * 4) / 3));
    return [text, text.replaceAll('+', '-').replaceAll('/', '_')];
  });
}

const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

function spellingsOf(value: string): string[] {
  const bytes = textToBytes(value);
  const inHex = hex.encode(bytes);
  const encoded = [...inBase64(bytes), inHex, inHex.toUpperCase()].filter(({ length }) => length >= 8);
  if (/^[\w.~-]+$/.test(value)) return [value, ...encoded];
  const inUrl = encodeURIComponent(value.replace(/\p{Cs}/gu, '\ufffd'));
  const inForm = inUrl.replace(/[!'()*]/g, percent);
  const inJson = JSON.stringify(value).slice(1, -1);
  return [
    value,
    ...[inUrl, inUrl.replaceAll('%2F', '/'), inForm, inForm.replaceAll('%20', '+')],
    inUrl.replace(/%[\dA-F]{2}/g, (code) => code.toLowerCase()),
    ...[inJson, inJson.replaceAll('/', '\\/')],
    ...[value.replace(/[$`"\\]/g, '\\$&'), value.replace(/[^\w@%+=:,./-]/g, '\\$&'), value.replaceAll("'", "'\\''")],
    value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;'),
    ...encoded,
  ];
}

function keyAt(text: string, at: number): number {
  let key = 0;
  for (let i = 0; i < SHORTEST_VALUE; i++) key = (key * 31 + text.charCodeAt(at + i)) & 0x3fffffff;
  return key;
}

const isLetter = (character: string | undefined): boolean => character !== undefined && /[a-z\d]/i.test(character);

/** A short word or number counts as a secret only if it stands alone, so `482193` is not found in `1704821930`. */
function standsAlone(text: string, start: number, end: number): boolean {
  const isPlain = end - start < 12 && /^([a-z]+|\d+)$/.test(text.slice(start, end));
  return !isPlain || !(isLetter(text[end]) || (isLetter(text[start - 1]) && !/[\\-]/.test(text[start - 2] ?? '')));
}

/**
 * Spellings that share their first characters, indexed by the length of the compared prefix and then by that prefix.
 */
type Alike<Secret> = Map<number, Map<string, [spelling: string, secret: Secret][]>>;

/**
 * Returns a search for these secrets: plain, escaped for a shell, JSON, HTML or a URL, in hex, or anywhere inside
 * base64. Building it is the slow part, so keep it for all the texts of a call.
 */
export function valueFinder<Secret extends { value: string }>(secrets: Secret[]): (text: string) => Found<Secret>[] {
  const index = new Map<number, Alike<Secret>>();
  for (const secret of secrets.filter(({ value }) => value.length >= SHORTEST_VALUE)) {
    for (const spelling of new Set(spellingsOf(secret.value))) {
      const start = spelling.slice(0, COMPARED);
      const alike: Alike<Secret> = index.get(keyAt(spelling, 0)) ?? new Map();
      const byStart = alike.get(start.length) ?? new Map();
      byStart.set(start, [...(byStart.get(start) ?? []).slice(0, 15), [spelling, secret]]);
      index.set(keyAt(spelling, 0), alike.set(start.length, byStart));
    }
  }

  /** The start of a long value is matched even without its end, because output is often cut short. */
  function longestAt(text: string, start: number, alike: Alike<Secret>): Found<Secret> | undefined {
    let best: Found<Secret> | undefined;
    for (const [length, byStart] of alike) {
      for (const [spelling, secret] of byStart.get(text.slice(start, start + length)) ?? []) {
        let end = start + length;
        while (end - start < spelling.length && text[end] === spelling[end - start]) end++;
        if (end > (best?.end ?? 0) && standsAlone(text, start, end)) best = { start, end, secret };
      }
    }
    return best;
  }

  return (text) => {
    const found: Found<Secret>[] = [];
    for (let at = 0; index.size > 0 && at + SHORTEST_VALUE <= text.length; at++) {
      const alike = index.get(keyAt(text, at));
      const next = alike && longestAt(text, at, alike);
      if (!next) continue;
      found.push(next);
      at = next.end - 1;
    }
    return found;
  };
}
