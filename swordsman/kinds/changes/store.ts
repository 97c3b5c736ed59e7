// The store of saved file contents, with one encrypted file for each content. It is divided into folders, called
// shelves.
//
// Before a call runs, the hook sends contents to the project's shelf, which is called its pool. When a call changes a
// file, that content is hard-linked into the session's shelf. So each content is stored once however many calls refer
// to it, and a pool can be deleted at any time.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { sha256Hex } from '../../../shared/crypto.ts';
import { errnoOf } from '../../../shared/errors.ts';
import { writeAll, writeAtomically } from '../../../shared/host/disk.ts';
import { ifPresent } from '../../../shared/host/files.ts';
import type { DataKey } from '../../keystore/data-key.ts';
import type { KeystoreFiles } from '../../keystore/keystore.ts';

const SAVED_FILE = 'sovereign-suite.saved-file/1';

export interface Store {
  files: KeystoreFiles;
  key: DataKey;
}

/** A folder of the store: a session's name in the ledger, a pool, or `UNDO_SHELF`. */
export type Shelf = string;
export const UNDO_SHELF = 'undo';
export const poolOf = ({ key }: Store, root: string): Shelf => `pool-${key.hash(`pool\n${root}`).slice(0, 24)}`;
export const isPool = (shelf: Shelf): boolean => shelf.startsWith('pool-');

export const storeFolder = ({ folder }: KeystoreFiles): string => path.join(folder, 'changes');
export const shelfFolder = ({ files }: Pick<Store, 'files'>, shelf: Shelf): string =>
  path.join(storeFolder(files), shelf);

/**
 * The name under which a content is stored. It depends on the project, so one project's record cannot refer to
 * another's file.
 */
export const contentName = ({ key }: Store, root: string, hash: string): string =>
  key.hash(`content\n${root}\n${hash}`).slice(0, 32);

const randomName = (): string => randomBytes(8).toString('hex');

function madeShelf(store: Store, shelf: Shelf): string {
  const folder = shelfFolder(store, shelf);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export const EPOCH_FILE = 'epoch';

/** Undefined if the project has no pool. */
export const knownEpoch = (store: Store, root: string): string | undefined =>
  ifPresent(() => fs.readFileSync(path.join(shelfFolder(store, poolOf(store, root)), EPOCH_FILE), 'utf8'));

/**
 * A pool's epoch is a random id that lasts as long as the pool. While it is unchanged, the hook knows that what it sent
 * is still there. So no tool need say whether a given content is stored, which would let an agent test guesses.
 */
export const epochOf = (store: Store, root: string): string => shelfEpoch(store, poolOf(store, root));

/** A shelf's random id. It is created at first use, and deleted with the shelf. */
export function shelfEpoch(store: Store, shelf: Shelf): string {
  const file = path.join(madeShelf(store, shelf), EPOCH_FILE);
  const known = ifPresent(() => fs.readFileSync(file, 'utf8'));
  if (known) return known;
  const epoch = randomName();
  fs.writeFileSync(file, epoch, { mode: 0o600 });
  return epoch;
}

/**
 * Saves a content and returns its name. It is synced only with `isDurable`, so that calls do not wait for the disk.
 * `readContent` detects a file that a crash damaged.
 */
export function writeContent(
  store: Store,
  shelf: Shelf,
  root: string,
  bytes: Uint8Array,
  { isDurable = false } = {},
): string {
  const name = contentName(store, root, sha256Hex(bytes));
  const file = path.join(madeShelf(store, shelf), name);
  const sealed = store.key.encrypt(deflateRawSync(bytes, { level: 1 }), `${SAVED_FILE}\n${name}`);
  if (isDurable) {
    writeAtomically(file, (fd) => writeAll(fd, sealed));
    return name;
  }
  // Do not replace a complete copy, because sessions share it through hard links.
  if (fs.statSync(file, { throwIfNoEntry: false })?.size === sealed.length) return name;
  const draft = `${file}.${randomName()}.draft`;
  fs.writeFileSync(draft, sealed, { mode: 0o600 });
  fs.renameSync(draft, file);
  return name;
}

/** Links a content from the pool into a session's shelf. Returns false if neither has it. */
export function keepContent(store: Store, session: Shelf, root: string, name: string): boolean {
  const from = path.join(shelfFolder(store, poolOf(store, root)), name);
  const to = path.join(madeShelf(store, session), name);
  try {
    fs.linkSync(from, to);
  } catch (error) {
    if (errnoOf(error) === 'EEXIST' || errnoOf(error) === 'ENOENT') return fs.existsSync(to);
    // Some disks have no hard links.
    fs.copyFileSync(from, to);
  }
  return true;
}

/** Decrypts a content without inflating it. Decryption fails if the file was saved under another name. */
export function readPacked(store: Store, shelf: Shelf, name: string): Buffer | undefined {
  if (!/^[0-9a-f]{32}$/.test(name)) return undefined;
  const sealed = ifPresent(() => fs.readFileSync(path.join(shelfFolder(store, shelf), name)));
  return sealed && store.key.decrypt(sealed, `${SAVED_FILE}\n${name}`);
}

/** Reads a content and checks it against its name. Undefined if it was erased, has expired or is damaged. */
export function readContent(store: Store, shelf: Shelf, root: string, name: string): Buffer | undefined {
  const packed = readPacked(store, shelf, name);
  const bytes = packed && inflateRawSync(packed);
  return bytes && contentName(store, root, sha256Hex(bytes)) === name ? bytes : undefined;
}

export const shelvesOf = ({ files }: Pick<Store, 'files'>): Shelf[] =>
  (ifPresent(() => fs.readdirSync(storeFolder(files), { withFileTypes: true })) ?? []).flatMap((entry) =>
    entry.isDirectory() ? entry.name : [],
  );

/**
 * Deletes a shelf. It is renamed first, so that no process finds a pool that has its epoch but only some of its
 * contents.
 */
export async function dropShelf(store: Pick<Store, 'files'>, shelf: Shelf): Promise<void> {
  const gone = shelfFolder(store, `pool-dropped-${randomName()}`);
  ifPresent(() => fs.renameSync(shelfFolder(store, shelf), gone));
  await fs.promises.rm(gone, { recursive: true, force: true });
}
