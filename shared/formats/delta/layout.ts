// The public store's layout, which its writer and its reader share. docs/reference/formats.md describes it.
//
// Each file there is a signed entry of the owner's ledger. Its signature shows that the owner signed or imported the
// receipt, and also covers the bundle and the streak, for which the receipt's own format has no members.
import { sha256Hex } from '../../crypto.ts';
import { MIB } from '../../limits.ts';
import type { Entry } from '../ledger/entry.ts';
import type { CanonReceipt } from './canon.ts';
import type { Components } from './drift.ts';
import type { Bundle } from './engine.ts';
import type { MasterReceipt } from './master.ts';
import type { NetworkReceipt } from './network.ts';

export const STORE_FORMAT = 'sovereign-suite.public-store/1';
export const MANIFEST = 'store.json';

/** The most JSON that an entry's record and notes may come to. A file is given room for the rest of the entry. */
export const MAX_RECORD_BYTES = 2 * MIB;
export const MAX_FILE_BYTES = MAX_RECORD_BYTES + 4096;

/** The kinds of entry. A receipt and a canon receipt share the lane `receipt`, and imports have their own. */
export const RECEIPT = 'receipt';
export const CANON = 'canon';
export const IMPORT = 'import';

export type RunNotes = { bundle: Bundle; components: Components; streak: string[] };

type Numbered = Exclude<Entry, { bare: true }>;
export type RunEntry = Numbered & { kind: typeof RECEIPT; record: NetworkReceipt<MasterReceipt>; notes: RunNotes };
export type CanonEntry = Numbered & { kind: typeof CANON; record: CanonReceipt };
export type ImportEntry = Numbered & {
  kind: typeof IMPORT;
  record: NetworkReceipt | CanonReceipt;
  /** The key that the owner pinned, in hex. */
  notes: { signer: string };
};
export type PublicEntry = RunEntry | CanonEntry | ImportEntry;

export const isNetwork = (receipt: NetworkReceipt | CanonReceipt): receipt is NetworkReceipt =>
  receipt.receiptHash !== undefined;

/** A receipt's id as a file name: the digits of its `receiptHash`, or its `canon_id`. */
export function nameOf(receipt: NetworkReceipt | CanonReceipt): string {
  return isNetwork(receipt) ? receipt.receiptHash.slice('sha256:'.length) : receipt.canon_id;
}

export const FOLDERS = { [RECEIPT]: 'receipts', [CANON]: 'canon', [IMPORT]: 'imports' };

export const ownFile = (kind: typeof RECEIPT | typeof CANON, name: string): string => `${FOLDERS[kind]}/${name}.json`;

/** Several signers can sign one `receiptHash`, so each imported id has a folder. */
export const importFolder = (name: string): string => `${FOLDERS[IMPORT]}/${name}`;

export function fileOf(entry: PublicEntry): string {
  const name = nameOf(entry.record);
  return entry.kind === IMPORT ? `${importFolder(name)}/${entry.notes.signer}.json` : ownFile(entry.kind, name);
}

/** A pointer holds the name of the latest receipt for an id. */
export const claimPointer = (claimId: string): string => `claims/${sha256Hex(JSON.stringify(claimId))}`;
export const bundlePointer = (bundleId: string): string => `bundles/${sha256Hex(JSON.stringify(bundleId))}`;

export function pointersTo(entry: PublicEntry): string[] {
  return entry.kind === RECEIPT
    ? [claimPointer(entry.record.claim.id), bundlePointer(entry.notes.bundle.bundleId)]
    : [];
}
