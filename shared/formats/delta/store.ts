// Reads the public store, and believes only what its owner's key has signed. Whatever else is there is reported.
import { isHex } from '../../crypto.ts';
import { CodedError } from '../../errors.ts';
import { isObject, tryJson } from '../../json.ts';
import { didOf, pinnedKey, publicKeyFrom } from '../../signer.ts';
import { isoToMs } from '../../time.ts';
import { entrySigned, parseEntry } from '../ledger/entry.ts';
import { verifyReceipt } from '../verifiers.ts';
import {
  bundlePointer,
  CANON,
  claimPointer,
  FOLDERS,
  fileOf,
  IMPORT,
  importFolder,
  isNetwork,
  MANIFEST,
  ownFile,
  type PublicEntry,
  pointersTo,
  RECEIPT,
  type RunEntry,
  STORE_FORMAT,
} from './layout.ts';
import { taggedScore } from './network.ts';
import type { Activity } from './reputation.ts';

/** Where a store's files are kept. It need not be trusted. A `CodedError` marks a file as unusable, and says why. */
export interface StoreFiles {
  /** Undefined if there is no such file. */
  read(file: string): string | undefined;
  /** The names in a folder, and none if there is no such folder. */
  list(folder: string): string[];
  /** Changes whenever the file does. With it, a file that was checked once is not read again for reputation. */
  stamp?(file: string): string | undefined;
}

export interface Ignored {
  file: string;
  why: string;
}

export interface Held {
  receipt: PublicEntry['record'];
  /** Its signer's did:key. */
  signer: string;
  /** True if it is another signer's, which the owner has imported. */
  imported: boolean;
}

/** One look at the store as it now is. */
export interface StoreReader {
  /** The owner's did:key, or null if the store is empty. */
  owner: string | null;
  /** True if the owner was named from outside. If false, it is the store's own word. */
  pinned: boolean;
  /** The files met so far that were not counted. */
  ignored: Ignored[];
  receipt(receiptHash: string): Held | undefined;
  canon(canonId: string): Held | undefined;
  latestOfClaim(claimId: string): RunEntry | undefined;
  latestOfBundle(bundleId: string): RunEntry | undefined;
  /** The one question that reads the whole store. */
  activities(): Activity[];
}

export const badRecord = (why: string): CodedError => new CodedError('bad_record', why);

function ownerIn(manifest: string): string {
  const value = tryJson(manifest);
  const owner = isObject(value) && value.format === STORE_FORMAT && publicKeyFrom(String(value.owner));
  if (owner) return owner;
  throw badRecord('It is damaged, or from a newer release.');
}

const signerOf = (entry: PublicEntry, owner: string): string => (entry.kind === IMPORT ? entry.notes.signer : owner);

function checkEntry(file: string, line: string, owner: string | undefined): PublicEntry {
  if (!owner) throw badRecord(`There is no usable ${MANIFEST} to say whose store this is.`);
  const parsed = parseEntry(line, 0);
  if (!parsed || !Object.hasOwn(FOLDERS, parsed.kind)) throw badRecord('It is damaged, or is not a published entry.');
  if (!entrySigned(line, parsed, owner)) throw badRecord("It was changed, or is not signed by the store's owner.");
  const entry = parsed as PublicEntry;
  const { why } = verifyReceipt(entry.record, { signer: signerOf(entry, owner) });
  if (why) throw badRecord(why);
  if (fileOf(entry) !== file) throw badRecord("It is a good record under another's name.");
  return entry;
}

function activityOf(entry: PublicEntry, owner: string): Activity {
  const [{ record, seq: order }, signer] = [entry, signerOf(entry, owner)];
  if (!isNetwork(record)) return { kind: 'canonizing', signer, receiptHash: record.receipt_id };
  const { receiptHash, claim, occurredAt } = record;
  const time = isoToMs(occurredAt) as number;
  return { kind: 'scoring', signer, receiptHash, claimId: claim.id, vScore: taggedScore(record), time, order };
}

/** Each call of the result takes a new look, so a reader that is running sees new records. */
export function openStore(files: StoreFiles, signer?: string): () => StoreReader {
  const pin = signer === undefined ? undefined : pinnedKey(signer);
  let checked = new Map<string, { stamp: string; activity: Activity }>();

  return () => {
    const ignored: Ignored[] = [];

    function attempt<T>(file: string, action: () => T): T | undefined {
      try {
        return action();
      } catch (error) {
        if (!(error instanceof CodedError)) throw error;
        ignored.push({ file, why: error.message });
        return undefined;
      }
    }

    const open = <T>(file: string, use: (text: string) => T): T | undefined =>
      attempt(file, () => {
        const text = files.read(file);
        return text === undefined ? undefined : use(text.trim());
      });
    const filesIn = (folder: string): string[] =>
      (attempt(folder, () => files.list(folder)) ?? []).map((name) => `${folder}/${name}`).sort();

    const owner = pin ?? open(MANIFEST, ownerIn);
    const entryAt = (file: string): PublicEntry | undefined => open(file, (line) => checkEntry(file, line, owner));

    function held(kind: typeof RECEIPT | typeof CANON, name: string): Held | undefined {
      const entry = entryAt(ownFile(kind, name)) ?? filesIn(importFolder(name)).map(entryAt).find(Boolean);
      if (!entry || !owner) return undefined;
      return { receipt: entry.record, signer: didOf(signerOf(entry, owner)), imported: entry.kind === IMPORT };
    }

    function follow(pointer: string): RunEntry | undefined {
      return open(pointer, (name) => {
        const entry = isHex(name, 32) ? entryAt(ownFile(RECEIPT, name)) : undefined;
        if (entry?.kind === RECEIPT && pointersTo(entry).includes(pointer)) return entry;
        throw badRecord('It does not lead to a good receipt for this id.');
      });
    }

    function activities(): Activity[] {
      const all = [
        ...filesIn(FOLDERS[RECEIPT]),
        ...filesIn(FOLDERS[CANON]),
        ...filesIn(FOLDERS[IMPORT]).flatMap(filesIn),
      ];
      const earlier = checked;
      checked = new Map();
      return all.flatMap((file) => {
        const state = attempt(file, () => files.stamp?.(file));
        const stamp = `${owner} ${state}`;
        const known = earlier.get(file);
        const entry = known?.stamp === stamp ? undefined : entryAt(file);
        const activity = known?.stamp === stamp ? known.activity : entry && activityOf(entry, owner as string);
        if (activity && state !== undefined) checked.set(file, { stamp, activity });
        return activity ?? [];
      });
    }

    return {
      owner: owner ? didOf(owner) : null,
      pinned: pin !== undefined,
      ignored,
      receipt(receiptHash) {
        const name = receiptHash.replace(/^sha256:/, '');
        return isHex(name, 32) ? held(RECEIPT, name) : undefined;
      },
      canon: (canonId) => (/^canon_[0-9a-f]{16}$/.test(canonId) ? held(CANON, canonId) : undefined),
      latestOfClaim: (claimId) => follow(claimPointer(claimId)),
      latestOfBundle: (bundleId) => follow(bundlePointer(bundleId)),
      activities,
    };
  };
}
