// Reads the public store. It accepts only files that the owner's key signed, and reports any others.

import { isHex } from '../../crypto.ts';
import { CodedError } from '../../errors.ts';
import { objectIn, tryJson } from '../../json.ts';
import { didOf, pinnedKey, publicKeyFrom } from '../../signer.ts';
import { isoToMs } from '../../time.ts';
import { openHistory } from '../keys/history.ts';
import { firstKey, type IdentityKey, type Keys, placeOf, soleKey } from '../keys/keys.ts';
import { entrySigner, parseEntry } from '../ledger/entry.ts';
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
  /** Its signer's did:key. The owner goes by their first, whichever of their keys signed. */
  signer: string;
  /** True if it is another signer's, which the owner has imported. */
  imported: boolean;
}

/** One look at the store as it now is. */
export interface StoreReader {
  /** The owner's did:key, or null if the store is empty. */
  owner: string | null;
  /** True if the caller named the owner. If false, the store itself says who its owner is. */
  pinned: boolean;
  /** The files met so far that were not counted. */
  ignored: Ignored[];
  /**
   * The files that were counted although their key was stolen. An entry's number does not date it, since a thief can
   * write any.
   */
  unproved: string[];
  /** The key by which `activities` names this key's holder. For any of the owner's keys, that is the first one. */
  nameOf(publicKeyHex: string): string;
  receipt(receiptHash: string): Held | undefined;
  canon(canonId: string): Held | undefined;
  latestOfClaim(claimId: string): RunEntry | undefined;
  latestOfBundle(bundleId: string): RunEntry | undefined;
  /** This is the only method that reads the whole store. */
  activities(): Activity[];
}

export const badRecord = (why: string): CodedError => new CodedError('bad_record', why);

/** The owner's keys. Those of a store whose owner has changed keys come from the history that it holds. */
function keysIn(manifest: string): Keys {
  const value = objectIn(tryJson(manifest));
  const owner = value.format === STORE_FORMAT && publicKeyFrom(String(value.owner));
  if (owner && value.keys === undefined) return soleKey(owner);
  const opened = openHistory(value.keys);
  if (!opened.fault && firstKey(opened.keys) === owner) return opened.keys;
  throw badRecord('It is damaged, or from a newer release.');
}

/** A pinned reader needs no manifest, and takes from one only the other keys of the pinned identity. */
function pinnedKeys(pin: string, files: StoreFiles): Keys {
  try {
    const keys = keysIn(files.read(MANIFEST) ?? '');
    if (placeOf(keys, pin) >= 0) return keys;
  } catch (error) {
    if (!(error instanceof CodedError)) throw error;
  }
  return soleKey(pin);
}

const signerOf = (entry: PublicEntry, owner: string): string => (entry.kind === IMPORT ? entry.notes.signer : owner);

function checkEntry(file: string, line: string, keys: Keys | undefined): { entry: PublicEntry; key: IdentityKey } {
  if (!keys) throw badRecord(`There is no usable ${MANIFEST} to say whose store this is.`);
  const parsed = parseEntry(line, 0);
  if (!parsed || !Object.hasOwn(FOLDERS, parsed.kind)) throw badRecord('It is damaged, or is not a published entry.');
  const key = entrySigner(line, parsed, keys);
  if (!key) throw badRecord("It was changed, or is not signed by the store's owner.");
  const entry = parsed as PublicEntry;
  const signers = entry.kind === IMPORT ? soleKey(entry.notes.signer) : keys;
  const { why } = verifyReceipt(entry.record, {
    trust: { signers: signers.map(({ publicKeyHex: key }) => ({ key })) },
  });
  if (why) throw badRecord(why);
  if (fileOf(entry) !== file) throw badRecord("It is a good record under another's name.");
  return { entry, key };
}

function activityOf(entry: PublicEntry, owner: string): Activity {
  const [{ record, seq: order }, signer] = [entry, signerOf(entry, owner)];
  if (!isNetwork(record)) return { kind: 'canonizing', signer, receiptHash: record.receipt_id };
  const { receiptHash, claim, occurredAt } = record;
  const time = isoToMs(occurredAt) as number;
  return { kind: 'scoring', signer, receiptHash, claimId: claim.id, vScore: taggedScore(record), time, order };
}

/** Returns a function that reads the store afresh on each call, so that a long-running server sees new records. */
export function openStore(files: StoreFiles, signer?: string): () => StoreReader {
  const pin = signer === undefined ? undefined : pinnedKey(signer);
  let checked = new Map<string, { stamp: string; activity: Activity; isUnproved: boolean }>();

  return () => {
    const ignored: Ignored[] = [];
    const unproved: string[] = [];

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

    const keys = pin ? pinnedKeys(pin, files) : open(MANIFEST, keysIn);
    const owner = keys && firstKey(keys);

    function entryAt(file: string): PublicEntry | undefined {
      const found = open(file, (line) => checkEntry(file, line, keys));
      if (found?.key.stolen) unproved.push(file);
      return found?.entry;
    }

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
        const stamp = `${owner} ${keys?.length} ${state}`;
        const known = earlier.get(file);
        if (known?.stamp === stamp) {
          checked.set(file, known);
          if (known.isUnproved) unproved.push(file);
          return known.activity;
        }
        const entry = entryAt(file);
        if (!entry) return [];
        const activity = activityOf(entry, owner as string);
        if (state !== undefined) checked.set(file, { stamp, activity, isUnproved: unproved.at(-1) === file });
        return activity;
      });
    }

    return {
      owner: owner ? didOf(owner) : null,
      pinned: pin !== undefined,
      ignored,
      unproved,
      nameOf: (key) => (owner && placeOf(keys, key) >= 0 ? owner : key),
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
