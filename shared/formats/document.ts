// A document is a key, record, card or image as people hand it over: JSON, plain text, a PNG or a report's page.

import { CodedError } from '../errors.ts';
import { isObject, type JsonObject, parseJson, repeatsMember } from '../json.ts';
import { checkSize } from '../limits.ts';
import { isPng } from '../png.ts';
import { bytesToText } from '../text.ts';
import { readCarrier } from './city/carrier.ts';
import { reportTextIn } from './ledger/report-page.ts';

export interface Document {
  /** The parsed JSON, or the text itself if it is not JSON. Of a PNG, the key that it carries. */
  value: unknown;
  /** Present if the document is a PNG. */
  png?: { bytes: Uint8Array; record: unknown };
  /** Present if it is a picture of another type, which can hold no record. */
  otherPicture?: string;
  /** True if its JSON names a member twice. */
  repeatsMember?: true;
}

const RECORD_MEMBERS = ['kind', 'version', 'signature', 'sig', 'evidence_type', 'receipt_version'];

/**
 * Whether a value is a saved tool result with this member. A key, card or record never is one: otherwise a forgery could
 * pass by having a real record pasted into it.
 */
export function isResultWith(member: string, value: unknown): value is JsonObject {
  return isObject(value) && member in value && !RECORD_MEMBERS.some((name) => name in value);
}

export function looksLikeJson(text: string): boolean {
  return /^\s*[[{]/.test(text);
}

function jsonDocument(text: string, what: string): Document {
  const value = parseJson(text, what);
  return repeatsMember(text, value) ? { value, repeatsMember: true } : { value };
}

/** The value of a file that a verdict rests on, such as a trust file. With a member twice, one of the two would be lost. */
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
  const report = reportTextIn(text);
  if (report === undefined) return { value: text };
  if (report.trim()) return jsonDocument(report, `The report in ${what}`);
  throw new CodedError('no_report', `${what} is an empty verifier. Give a page that holds a report.`);
}

/** What a chat app or a phone may turn a sigil into, by the text that the file starts with. */
const OTHER_PICTURES = {
  JPEG: /^\xff\xd8\xff/,
  WebP: /^RIFF.{4}WEBP/s,
  GIF: /^GIF8/,
  'HEIF or AVIF': /^.{4}ftyp(hei|mif|avif)/s,
};

/** Reads a file's bytes. `what` names the file in errors, which never quote its content. */
export function documentFromBytes(bytes: Uint8Array, what: string): Document {
  checkSize(bytes.length, what);
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  const [otherPicture] = Object.entries(OTHER_PICTURES).find(([, mark]) => mark.test(start)) ?? [];
  if (otherPicture) return { value: undefined, otherPicture };
  if (!isPng(bytes)) return documentFromText(bytesToText(bytes), what);
  const { key, record } = readCarrier(bytes);
  return { value: key, png: { bytes, record } };
}
