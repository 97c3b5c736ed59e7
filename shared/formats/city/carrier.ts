// A sigil carries its key, and a sealed sigil its record too, in PNG text chunks.
import { base64 } from '@scure/base';
import { parseJson, sameJson } from '../../json.ts';
import { badPng, readTexts, writeText } from '../../png.ts';
import { tryBase64 } from '../../signer.ts';
import { bytesToText, textToBytes } from '../../text.ts';
import type { StampedKey } from './key.ts';

const KEY = 'cityKey';
const RECORD = 'cityKeySig';
/** The signer's key history, once they have changed keys. */
const KEYS = 'cityKeyHistory';
/** Who sent the sigil to whom, in one that travelled encrypted. */
const NOTE = 'cityKeyNote';
/** Other tools write the key's JSON as it is. */
const PLAIN_KEY = 'iTXt:citykey';

export interface Carried {
  key: unknown;
  record: unknown;
  keys?: unknown;
}

function decoded(texts: Map<string, string>, keyword: string): unknown {
  const text = texts.get(`tEXt:${keyword}`);
  if (text === undefined) return undefined;
  const bytes = tryBase64(text.replace(/\s/g, ''));
  if (!bytes) throw badPng(`its ${keyword} chunk is not base64`);
  return parseJson(bytesToText(bytes), `The PNG's ${keyword} chunk`);
}

/** What a PNG carries. A member is undefined if its chunk is absent. */
export function readCarrier(png: Uint8Array): Carried {
  const texts = readTexts(png, [`tEXt:${KEY}`, `tEXt:${RECORD}`, `tEXt:${KEYS}`, PLAIN_KEY]);
  const plainText = texts.get(PLAIN_KEY);
  const plain = plainText === undefined ? undefined : parseJson(plainText, "The PNG's citykey chunk");
  const key = decoded(texts, KEY) ?? plain;
  if (plain !== undefined && !sameJson(key, plain)) throw badPng('it carries two different keys');
  return { key, record: decoded(texts, RECORD), keys: decoded(texts, KEYS) };
}

export function readNote(png: Uint8Array): unknown {
  return decoded(readTexts(png, [`tEXt:${NOTE}`]), NOTE);
}

const encoded = (value: unknown): string => base64.encode(textToBytes(JSON.stringify(value)));

export function carryKey(png: Uint8Array, key: StampedKey): Uint8Array {
  return writeText(png, KEY, encoded(key));
}

export function carryRecord(png: Uint8Array, record: unknown, keys?: unknown): Uint8Array {
  const sealed = writeText(png, RECORD, encoded(record));
  return keys === undefined ? sealed : writeText(sealed, KEYS, encoded(keys));
}

export function carryNote(png: Uint8Array, note: unknown): Uint8Array {
  return writeText(png, NOTE, encoded(note));
}
