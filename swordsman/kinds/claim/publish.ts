// Copies public entries from the ledger to the public store, under the lock. If the store falls behind, as after a
// crash, the next Swordsman that starts or signs a receipt brings it up to date.

import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../../../shared/errors.ts';
import {
  fileOf,
  IMPORT,
  MANIFEST,
  nameOf,
  type PublicEntry,
  pointersTo,
  RECEIPT,
  STORE_FORMAT,
} from '../../../shared/formats/delta/layout.ts';
import type { KeyHistory } from '../../../shared/formats/keys/history.ts';
import { writeAll, writeAtomically } from '../../../shared/host/disk.ts';
import { asCodedError } from '../../../shared/host/failure.ts';
import { storeFilesAt } from '../../../shared/host/public-store.ts';
import { type JsonObject, objectIn, sameJson, tryJson } from '../../../shared/json.ts';
import type { BaseContext } from '../../../shared/mcp/call.ts';
import type { Gate } from '../../gate/gate.ts';
import { carriedKeys, historyOrEmpty, resultKeys } from '../../gate/key-changes.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { writeUnderLock } from '../../keystore/keystore.ts';
import { PUBLIC } from './kind.ts';

const DRAFT = '.draft';

type Host = Pick<BaseContext, 'settings' | 'log'>;

function contentOf(root: string, file: string): string | undefined {
  try {
    return storeFilesAt(root).read(file);
  } catch (error) {
    if (error instanceof CodedError) return undefined;
    throw error;
  }
}

/**
 * Folders are readable by everyone whatever the umask, since the Mage may be another user. The owner can restrict the
 * root.
 */
function makeFolders(root: string, file: string): void {
  if (fs.mkdirSync(root, { recursive: true })) fs.chmodSync(root, 0o755);
  let folder = root;
  for (const name of file.split('/').slice(0, -1)) {
    folder = path.join(folder, name);
    if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    // A link here would lead our writes out of the store.
    fs.rmSync(folder, { force: true });
    fs.mkdirSync(folder);
    fs.chmodSync(folder, 0o755);
  }
}

/** A reader finds the old file or the new one, and never a part. */
function put(root: string, file: string, line: string): void {
  const text = `${line}\n`;
  if (contentOf(root, file) === text) return;
  makeFolders(root, file);
  const [draft, target] = [path.join(root, DRAFT), path.join(root, file)];
  fs.rmSync(draft, { force: true, recursive: true });
  function write(fd: number): void {
    writeAll(fd, Buffer.from(text));
    fs.fchmodSync(fd, 0o644);
  }
  // The folder is not synced: a name that a crash loses is published again from the ledger.
  function install(): void {
    if (fs.lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) fs.rmSync(target, { recursive: true });
    fs.renameSync(draft, target);
  }
  writeAtomically(target, write, { draft, install });
}

/** Stringifying an entry reproduces its signed line, because that line was written by `JSON.stringify` too. */
const putEntry = (root: string, entry: PublicEntry): void => put(root, fileOf(entry), JSON.stringify(entry));

/** The did of the identity's first key, which a rotation does not change. */
const ownerOf = (view: View): string => historyOrEmpty(view).did;

/** Publishes entries, given newest first, and only then notes how far the store has got. */
function putAll(root: string, view: View, entries: Iterable<PublicEntry>, newest?: PublicEntry): void {
  const pointed = new Set<string>();
  for (const entry of entries) {
    putEntry(root, entry);
    for (const pointer of pointersTo(entry)) {
      if (!pointed.has(pointer)) put(root, pointer, nameOf(entry.record));
      pointed.add(pointer);
    }
  }
  put(
    root,
    MANIFEST,
    JSON.stringify({
      format: STORE_FORMAT,
      owner: ownerOf(view),
      through: newest && markOf(newest),
      ...carriedKeys(view),
    }),
  );
}

/**
 * Identifies an entry by the Merkle root too, so that it cannot be confused with one from before a repair or a restore.
 */
const markOf = (entry: PublicEntry): string => `${entry.root}:${nameOf(entry.record)}`;

/** The store's manifest, or an empty object if the store belongs to another identity. */
function manifestIn(root: string, view: View): JsonObject {
  const manifest = objectIn(tryJson(contentOf(root, MANIFEST) ?? ''));
  return manifest.format === STORE_FORMAT && manifest.owner === ownerOf(view) ? manifest : {};
}

function* entriesAfter(mark: unknown, { history }: View): Generator<PublicEntry> {
  for (const entry of history.tagged(PUBLIC)) {
    if (markOf(entry) === mark) return;
    yield entry;
  }
}

function catchUp(root: string, view: View): void {
  const heads = [RECEIPT, IMPORT].flatMap((lane) => view.history.head(lane) ?? []) as PublicEntry[];
  const [newest] = heads.sort((a, b) => b.seq - a.seq);
  if (!newest && view.keys.length === 1) return;
  const { through, keys = null } = manifestIn(root, view);
  if (newest && through !== markOf(newest)) putAll(root, view, entriesAfter(through, view), newest);
  // The manifest is up to date but the newest record is missing. Others may be missing too, so publish them all.
  else if (newest && !fs.existsSync(path.join(root, fileOf(newest))))
    putAll(root, view, entriesAfter(undefined, view), newest);
  // The key history has changed. Publish it, since it is how the store's readers learn that a key was stolen.
  else if (!sameJson(keys, carriedKeys(view).keys ?? null)) putAll(root, view, [], newest);
}

/** Logs a failed write instead of throwing, since a signature that is in the ledger must still be returned. */
function tryTo({ settings, log }: Host, write: (root: string) => void): boolean {
  try {
    write(settings.publicStore);
    return true;
  } catch (error) {
    const errno = errnoOf(error);
    if (!errno) throw error;
    log('warn', `${settings.publicStore} cannot be written (${errno}). It is filled from the ledger once it can be.`);
    return false;
  }
}

/** An empty marker file, which is created in the keystore before its first public entry. */
const flagIn = ({ settings }: Host): string => path.join(settings.keystore, 'publishes');

/** Publishes whatever the store lacks. When it lacks nothing, this reads one small file. */
export function updateStore(view: View, host: Host): boolean {
  return tryTo(host, (root) => {
    if (!fs.existsSync(flagIn(host))) writeUnderLock(flagIn(host), '');
    catchUp(root, view);
  });
}

function hasChangedKeys({ keystore }: Gate): boolean {
  try {
    return keystore.keys().keys.length > 1;
  } catch {
    // A damaged identity is reported by each tool when it is called.
    return false;
  }
}

/** A Swordsman that has never published or changed keys starts without taking the lock or opening the ledger. */
export async function updateStoreAtStart(gate: Gate, host: Host): Promise<void> {
  if (!fs.existsSync(flagIn(host)) && !hasChangedKeys(gate)) return;
  await gate
    .read((view) => updateStore(view, host))
    .catch((error) => host.log('warn', `The public store was not checked. ${asCodedError(error).message}`));
}

export interface Published<Entry> {
  entry: Entry;
  /** Its file in the store. Undefined if that could not be written. */
  file?: string;
  keyHistory?: KeyHistory;
}

/** Runs `enter`, which signs one entry or finds an earlier one, and leaves that entry in the store. */
export function publishing<Entry extends PublicEntry>(
  tx: Transaction,
  host: Host,
  enter: () => Entry,
): Published<Entry> {
  const upToDate = updateStore(tx, host);
  const before = tx.history.size();
  const entry = enter();
  const isNew = entry.seq > before;
  const published =
    upToDate && tryTo(host, (root) => (isNew ? putAll(root, tx, [entry], entry) : putEntry(root, entry)));
  return {
    entry,
    file: published ? path.join(host.settings.publicStore, fileOf(entry)) : undefined,
    ...resultKeys(tx),
  };
}
