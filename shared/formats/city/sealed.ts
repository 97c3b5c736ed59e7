import { type Document, isResultWith } from '../document.ts';
import { type KeyRecordOptions, type KeyRecordVerdict, verifyKeyRecord } from './record.ts';

/** The key record in a document, with the key that came with it, if any. */
export function recordIn({ value, png }: Document): { record: unknown; keys: unknown[] } {
  if (png) return { record: png.record, keys: [value] };
  // A saved result of key_sign or key_head.
  if (isResultWith('vta', value)) {
    return { record: value.vta, keys: value.key == null ? [] : [value.key] };
  }
  return { record: value, keys: [] };
}

/** Checks a key record or a sealed sigil. A key that travels with the record must be the signed one. */
export function verifySealed(document: Document, options: KeyRecordOptions = {}): KeyRecordVerdict {
  const { record, keys } = recordIn(document);
  const result = verifyKeyRecord(record, { ...options, keys: [...keys, ...(options.keys ?? [])] });
  const unsealed = document.png && record === undefined;
  return unsealed ? { ...result, why: 'The PNG carries no record. Seal it with sigil_seal.' } : result;
}
