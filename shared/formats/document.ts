// A document is a key, record, card or image as people hand it over: JSON, plain text, a PNG or a report's page.

import { CodedError } from '../errors.ts';
import { isObject, type JsonObject, parseJson, repeatsMember } from '../json.ts';
import { checkSize, tooLarge } from '../limits.ts';
import { isPng } from '../png.ts';
import { bytesToText, withCommas } from '../text.ts';
import { readCarrier } from './city/carrier.ts';
import { readPage } from './ledger/page-reader.ts';

export interface Document {
  /** The parsed JSON, or the text itself if it is not JSON. Of a PNG, the key that it carries. */
  value: unknown;
  /** Present if the document is a PNG. */
  png?: { bytes: Uint8Array; record: unknown; keys?: unknown };
  /** Present if it is a picture of another type, which can hold no record. */
  otherPicture?: string;
  /** True if it is a zip archive, which must be unpacked first. */
  isZip?: true;
  /**
   * Present if it is a verifier page. `ambiguous` means that a browser might show a different report from the one that
   * we read.
   */
  page?: 'plain' | 'ambiguous';
  /** True if its JSON names a member twice. */
  repeatsMember?: true;
}

const RECORD_MEMBERS = ['kind', 'version', 'signature', 'sig', 'evidence_type', 'receipt_version'];

/**
 * Whether a value is a saved tool result with this member. Anything that looks like a key, card or record is not one,
 * because a forged record could otherwise pass by having a real one pasted into it.
 */
export function isResultWith(member: string, value: unknown): value is JsonObject {
  return isObject(value) && member in value && !RECORD_MEMBERS.some((name) => name in value);
}

export function looksLikeJson(text: string): boolean {
  return /^\s*[[{]/.test(text);
}

/**
 * A limit on objects and arrays, far above any real document. They are counted before parsing, since each two-byte `{}`
 * takes about 100 bytes of memory.
 */
const MAX_CONTAINERS = 500_000;

function checkContainers(text: string, what: string): void {
  let [count, inString] = [0, false];
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (character === '\\') i++;
    else if (character === '"') inString = !inString;
    else if (!inString && (character === '{' || character === '[') && ++count > MAX_CONTAINERS) {
      throw tooLarge(what, `${withCommas(MAX_CONTAINERS)} objects and lists`);
    }
  }
}

function jsonDocument(text: string, what: string): Document {
  checkContainers(text, what);
  const value = parseJson(text, what);
  return repeatsMember(text, value) ? { value, repeatsMember: true } : { value };
}

/**
 * The value of a file that a verdict depends on, such as a trust file. A repeated member is refused, since parsing
 * would drop one.
 */
export function soleValue({ value, repeatsMember }: Document, what: string): unknown {
  if (repeatsMember) throw new CodedError('bad_json', `${what} gives a member twice. Remove one of the two.`);
  return value ?? null;
}

/** The text inside a Markdown code fence, as a chat or an issue hands it over, or else the text as it is. */
function unfenced(text: string): string {
  const lines = /^\s*(```|~~~)/.test(text) ? text.trim().split('\n') : [];
  return lines.length > 2 && /^\s*(```|~~~)/.test(lines.at(-1) as string) ? lines.slice(1, -1).join('\n') : text;
}

export function documentFromText(given: string, what: string): Document {
  const text = unfenced(given);
  if (looksLikeJson(text)) return jsonDocument(text.trimStart(), what);
  const page = readPage(text, what);
  if (!page) return { value: text };
  if (page.isAmbiguous) return { value: undefined, page: 'ambiguous' };
  if (page.report.trim()) return { ...jsonDocument(page.report, `The report in ${what}`), page: 'plain' };
  throw new CodedError('no_report', `${what} is an empty verifier. Give a page that holds a report.`);
}

/** What a chat app or a phone may turn a sigil into, by the text that the file starts with. */
const OTHER_PICTURES = {
  JPEG: /^\xff\xd8\xff/,
  WebP: /^RIFF.{4}WEBP/s,
  GIF: /^GIF8/,
  'HEIF or AVIF': /^.{4}ftyp(hei|mif|avif)/s,
};

/**
 * Refuses UTF-16 and does not decode it. When Windows PowerShell's `>` writes such a file, it also corrupts non-ASCII
 * characters, such as the dash in a checkpoint, so a real document would look forged.
 */
function checkNotUtf16(start: string, what: string): void {
  if (!/^(\xff\xfe|\xfe\xff)/.test(start)) return;
  throw new CodedError(
    'bad_text',
    `${what} is saved as UTF-16, as ">" does in Windows PowerShell, and must be UTF-8. If a command printed it, run that ` +
      'again with --out FILE. Otherwise save it as UTF-8.',
  );
}

/** Reads a file's bytes. `what` names the file in errors, which never quote its content. */
export function documentFromBytes(bytes: Uint8Array, what: string): Document {
  checkSize(bytes.length, what);
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  checkNotUtf16(start, what);
  const [otherPicture] = Object.entries(OTHER_PICTURES).find(([, mark]) => mark.test(start)) ?? [];
  if (otherPicture) return { value: undefined, otherPicture };
  if (start.startsWith('PK\x03\x04')) return { value: undefined, isZip: true };
  if (!isPng(bytes)) return documentFromText(bytesToText(bytes), what);
  const { key, record, keys } = readCarrier(bytes);
  return { value: key, png: { bytes, record, keys } };
}
