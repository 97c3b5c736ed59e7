// A document is a key, record, card or image as people hand it over: JSON, plain text, a PNG or a report's page.

import { CodedError } from '../errors.ts';
import { isObject, type JsonObject, parseJson } from '../json.ts';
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

export function documentFromText(text: string, what: string): Document {
  if (looksLikeJson(text)) return { value: parseJson(text.trimStart(), what) };
  const report = reportTextIn(text);
  if (report === undefined) return { value: text };
  if (report.trim()) return { value: parseJson(report, `The report in ${what}`) };
  throw new CodedError('no_report', `${what} is an empty verifier. Give a page that holds a report.`);
}

/** Reads a file's bytes. `what` names the file in errors, which never quote its content. */
export function documentFromBytes(bytes: Uint8Array, what: string): Document {
  checkSize(bytes.length, what);
  if (!isPng(bytes)) return documentFromText(bytesToText(bytes), what);
  const { key, record } = readCarrier(bytes);
  return { value: key, png: { bytes, record } };
}
