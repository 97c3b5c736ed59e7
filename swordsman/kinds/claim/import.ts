// Imports another signer's receipts. Only the owner's command does this, and no tool can.

import { Refusal } from '../../../shared/errors.ts';
import { type ImportEntry, nameOf } from '../../../shared/formats/delta/layout.ts';
import { hashedMembers, type NetworkReceipt } from '../../../shared/formats/delta/network.ts';
import { receiptIn, receiptKind } from '../../../shared/formats/delta/saved.ts';
import { placeOf } from '../../../shared/formats/keys/keys.ts';
import type { VerifyOptions } from '../../../shared/formats/trust.ts';
import { verifyReceipt } from '../../../shared/formats/verifiers.ts';
import { type JsonObject, without } from '../../../shared/json.ts';
import { pinnedKey } from '../../../shared/signer.ts';
import type { Transaction } from '../../gate/kind.ts';
import { importKind, PUBLIC } from './kind.ts';
import { checkRecordSize } from './receipt.ts';

export interface Imported {
  receipt: ImportEntry['record'];
  /**
   * The key that signed it, in hex. If the signer has rotated keys, this may differ from the key that the owner pinned.
   */
  signer: string;
}

/** Drops whatever the signature does not cover, which anyone who handled the file could have written. */
function signedPart(receipt: JsonObject): JsonObject {
  if (receiptKind(receipt) === 'canon') return { ...without(receipt, 'reviewer_attestation'), storage_proofs: [] };
  const { receiptHash, signature } = receipt as Required<NetworkReceipt>;
  const { alg, publicKeyRef, signedAt, sig } = signature;
  return { ...hashedMembers(receipt), receiptHash, signature: { alg, publicKeyRef, signedAt, sig } };
}

/** The receipts in a file: one, a saved result, or an array of those. Unless all are the pinned signer's, none is taken. */
export function checkImports(content: unknown, trusted: VerifyOptions & { signer: string }): Imported[] {
  const items = Array.isArray(content) ? content : [content];
  if (items.length === 0) throw new Refusal('bad_receipt', 'The file is an empty array. Name one that holds receipts.');
  return items.map((item, i) => {
    const what = Array.isArray(content) ? `Receipt ${i + 1} of ${items.length}` : 'The receipt';
    const { why, signer } = verifyReceipt(item, trusted);
    if (why) throw new Refusal('bad_receipt', `${what} does not verify, so nothing was imported. ${why}`);
    const receipt = signedPart(receiptIn(item) as JsonObject);
    checkRecordSize(receipt, what);
    return { receipt, signer: pinnedKey(signer ?? trusted.signer) } as Imported;
  });
}

/** Enters a receipt that passed `checkImports`, or finds the entry that already did. */
export function appendImport(tx: Transaction, { receipt, signer }: Imported): ImportEntry {
  if (placeOf(tx.keys, signer) >= 0) {
    throw new Refusal('own_receipt', "--signer is this keystore's own key, whose receipts come from its ledger.");
  }
  const tag = importKind.tags.receipt(signer, nameOf(receipt));
  const proposal = { record: receipt, tags: [PUBLIC, tag], notes: { signer } };
  return tx.history.newest(tag) ?? (tx.append(importKind, proposal) as ImportEntry);
}
