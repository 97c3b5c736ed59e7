// A receipt as people keep it: alone, in a saved tool result, or in a file of the public store.
import { isObject, type JsonObject, objectIn } from '../../json.ts';
import { isResultWith } from '../document.ts';
import { fault, type Reading, under, withinResult } from '../format.ts';
import { placeOf } from '../keys/keys.ts';
import { ENTRY_FORMAT, entrySigned, hasWrittenOrder, parseEntry } from '../ledger/entry.ts';
import type { Pins } from '../trust.ts';
import type { ReceiptKind } from './hashes.ts';

/**
 * The two members by which each kind is recognised. The hash's name alone is not enough, since other formats use some
 * of them.
 */
const MARKS: Record<ReceiptKind, [hash: string, beside: string]> = {
  network: ['receiptHash', 'schemaVersion'],
  canon: ['content_hash', 'canon_id'],
  master: ['masterHash', 'base'],
  delta: ['hash', 'bundleId'],
};
const KINDS = Object.keys(MARKS) as ReceiptKind[];

/** UVRN's rule, for a caller that says that it holds a receipt: the first hash that is present gives the kind. */
export function receiptKind(value: unknown): ReceiptKind | undefined {
  return isObject(value) ? KINDS.find((kind) => value[MARKS[kind][0]] !== undefined) : undefined;
}

/** The member of a saved result or a store's file that holds a receipt. */
function holderIn(value: unknown): string | undefined {
  if (!isObject(value) || receiptKind(value)) return undefined;
  const inResult = ['networkReceipt', 'receipt'].find((name) => isResultWith(name, value));
  const member = value.format === ENTRY_FORMAT ? 'record' : inResult;
  return member && receiptKind(value[member]) ? member : undefined;
}

/** The receipt in a saved tool result or a file of the public store. Anything else is returned as it is. */
export function receiptIn(value: unknown): unknown {
  const member = holderIn(value);
  return member ? (value as JsonObject)[member] : value;
}

export function looksLikeReceipt(value: unknown, kind: ReceiptKind): boolean {
  const receipt = receiptIn(value);
  return isObject(receipt) && MARKS[kind].every((name) => receipt[name] !== undefined);
}

const UNCHECKED = 'The receipt was checked, but not the ledger entry around it,';

/**
 * Checks the ledger entry around a receipt in the public store. The receipt's signer signed it, unless it is an import.
 */
function withinEntry<Facts extends object>(file: JsonObject, reading: Reading<Facts>, pins: Pins): Reading<Facts> {
  const [line, signer = ''] = [JSON.stringify(file), reading.signers?.[0]];
  const entry = parseEntry(line, 0);
  // A repair signs the entry again with the key of that time, so any later key is accepted too.
  const keys = pins.keysOf(signer);
  const isSigned = entry && keys.slice(placeOf(keys, signer)).some((key) => entrySigned(line, entry, key.publicKeyHex));
  if (isSigned) return { ...reading, unsigned: under('record', reading.unsigned) };
  const isImport = entry?.kind === 'import' && objectIn(entry.notes).signer === signer;
  // An entry is signed as it was written, so one whose members were put in another order cannot be checked.
  if (!isImport && hasWrittenOrder(file)) {
    const why =
      'The entry around the receipt was changed. If instead its signer has changed keys, give their key history.';
    return { ...reading, fault: fault('changed', why) };
  }
  const why = isImport ? "which is the importer's." : 'whose members were put in another order.';
  return { ...withinResult(file, 'record', reading, {}), notices: [`${UNCHECKED} ${why}`] };
}

/** Extends a receipt's reading to whatever holds it. `copies` is what a saved result repeats of it. */
export function withinHolder<Facts extends object>(
  given: unknown,
  reading: Reading<Facts>,
  copies: JsonObject,
  pins: Pins,
): Reading<Facts> {
  const member = holderIn(given);
  if (!member || reading.fault) return reading;
  const holder = given as JsonObject;
  return member === 'record' ? withinEntry(holder, reading, pins) : withinResult(holder, member, reading, copies);
}
