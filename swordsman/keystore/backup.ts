// Exports and restores a keystore as one encrypted file. Inside, a line of JSON with the identity and policy is
// followed by a gzipped archive of the ledger and the other files. In version 1 only the ledger's bytes follow.

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { hex } from '@scure/base';
import * as z from 'zod';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import type { Keys } from '../../shared/formats/keys/keys.ts';
import type { Checkpoint } from '../../shared/formats/ledger/checkpoint.ts';
import { moveDurably, moveToNewName } from '../../shared/host/disk.ts';
import { asCaller } from '../../shared/host/sudo.ts';
import { RESTORE, raiseAlarm, readWitnesses } from '../../shared/host/witness-files.ts';
import { tryJson } from '../../shared/json.ts';
import type { Gate } from '../gate/gate.ts';
import type { View } from '../gate/kind.ts';
import { type Audit, type AuditOptions, auditLedger } from '../ledger/audit.ts';
import { compareWithCheckpoint, type Mismatch } from '../ledger/kept.ts';
import { byteReader, filesBelow, moveInto, notABackup, pack, unpack, writeStream } from './archive.ts';
import { keyOf, ownKeys, parseIdentity } from './identity.ts';
import { checkVacant, makeKeystoreFolder, orphanedLine } from './init.ts';
import { type KeystoreFiles, readText, writeUnderLock } from './keystore.ts';
import { withLock } from './lock.ts';
import { decrypter, encrypter, wrongPassphrase } from './passphrase.ts';

const [VERSION_1, FORMAT] = ['sovereign-suite.backup/1', 'sovereign-suite.backup/2'] as const;

const headerSchema = z.object({
  format: z.enum([VERSION_1, FORMAT]),
  identity: z.string(),
  policy: z.string(),
  entries: z.int(),
  root: z.string(),
});

type Header = z.output<typeof headerSchema>;

/** These folders are relative to the home. The envoy's is left out, because the Swordsman must not copy its API key. */
const FOLDERS = ['swordsman', 'proxy'];
const LEDGER = 'swordsman/ledger.jsonl';
/**
 * A backup leaves out files that are in its header, that can be rebuilt, that belong to running processes, or that
 * `forget` must be able to erase. It includes every other file.
 */
const LEFT_OUT =
  /^swordsman\/(identity\.json|policy\.json|derived|changes\/(pool-[\w-]+|tally)|lock|run|origins|requests|erasable|secrets|probe-\w+)(\/|$)|\.draft(\/|$)/;

const isCarried = (name: string): boolean => FOLDERS.includes(name.split('/')[0] as string) && !LEFT_OUT.test(name);
const draftName = (file: string): string => `${file}.${randomBytes(4).toString('hex')}.draft`;

/** Unlike `Readable.toWeb`, this reads no further ahead than it is asked. */
function webStream(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  return (ReadableStream as unknown as typeof import('node:stream/web').ReadableStream).from(chunks) as ReadableStream;
}

/**
 * Pipes `chunks` through `filter`. An error is ignored here because it also reaches whoever reads the returned stream.
 */
const through = (chunks: AsyncIterable<Uint8Array>, filter: Duplex): Duplex => {
  pipeline(chunks, filter).catch(() => {});
  return filter;
};

/** Export and restore both check the whole ledger, so that nobody relies on a backup that would not restore. */
function checkLedger(
  file: string,
  { identity, entries, root }: Header,
  { rootsAt = [], onEntry }: AuditOptions,
): Audit {
  const audit = auditLedger(file, ownKeys(parseIdentity(identity)).keys, { rootsAt: [entries, ...rootsAt], onEntry });
  if (audit.damage) throw audit.damage;
  const rootThen = audit.roots.get(entries);
  if (rootThen && hex.encode(rootThen) === root) return audit;
  throw new CodedError(
    'bad_backup',
    `${file} is not the ledger that the backup describes. Move it away, or export again.`,
  );
}

function snapshotOf(view: View): { header: Header; ledgerBytes: number } {
  const { files, history } = view;
  const [identity = '', policy = ''] = [readText(files.identity), readText(files.policy)];
  const ledger = { entries: history.size(), root: hex.encode(history.root()) };
  return { header: { format: FORMAT, identity, policy, ...ledger }, ledgerBytes: fs.statSync(files.ledger).size };
}

/** Writes an encrypted backup to `file`, and returns the number of ledger entries in it. */
export async function exportKeystore(
  gate: Gate,
  file: string,
  passphrase: string,
  onEntry: AuditOptions['onEntry'],
): Promise<number> {
  const { files } = gate.keystore;
  const { header, ledgerBytes } = await gate.read(snapshotOf).catch((error) => {
    // A backup matters most when the disk is full or read-only. Nothing can be signing then, so skip the lock.
    if (['EROFS', 'EACCES', 'EPERM', 'ENOSPC'].includes(errnoOf(error) ?? '')) return gate.peek(snapshotOf);
    throw error;
  });
  checkLedger(files.ledger, header, { onEntry });
  // Other processes may go on signing. Details are written before their entry, so every entry in the snapshot has them.
  const home = path.dirname(files.folder);
  const names = FOLDERS.flatMap((folder) => filesBelow(home, folder, (name) => !isCarried(name)));
  async function* content(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`${JSON.stringify(header)}\n`);
    yield* through(pack(home, names, new Map([[LEDGER, ledgerBytes]])), createGzip());
  }
  const draft = draftName(file);
  try {
    const encrypted = await encrypter(passphrase).encrypt(webStream(content()));
    const fd = asCaller(() => fs.openSync(draft, 'wx', 0o600));
    await pipeline(encrypted, fs.createWriteStream(draft, { fd, flush: true }));
    asCaller(() => moveToNewName(draft, file));
  } finally {
    asCaller(() => fs.rmSync(draft, { force: true }));
  }
  return header.entries;
}

/**
 * Unpacks a backup's files below `draft`. The header holds the seed, so it stays in memory, where a killed process
 * leaves no copy of it.
 */
async function open(file: string, passphrase: string, draft: string): Promise<{ header: Header; names: string[] }> {
  try {
    const plain = byteReader(await decrypter(passphrase).decrypt(webStream(fs.createReadStream(file))));
    const { data: header } = headerSchema.safeParse(tryJson((await plain.line()) ?? ''));
    if (!header) throw notABackup();
    if (header.format === VERSION_1) {
      await writeStream(path.join(draft, LEDGER), plain.bytes());
      return { header, names: [LEDGER] };
    }
    const names = await unpack(byteReader(through(plain.bytes(), createGunzip())), draft);
    if (!names.every(isCarried)) throw notABackup();
    return { header, names };
  } catch (error) {
    throw errnoOf(error) || error instanceof CodedError ? error : wrongPassphrase(file);
  }
}

const UNCHECKED = 'This keystore was restored from a backup, and a later copy may have signed more.';

export interface RestoreOptions extends Pick<AuditOptions, 'onEntry'> {
  /**
   * Returns a checkpoint that the restored ledger must extend, given the backup's keys. A throw cancels the restore.
   */
  checkpoint?: ((keys: Keys) => Checkpoint) | undefined;
}

/** Restores into a keystore that has no identity. */
export async function restoreKeystore(
  files: KeystoreFiles,
  file: string,
  passphrase: string,
  { checkpoint, onEntry }: RestoreOptions,
): Promise<{ entries: number; mismatch: Mismatch | undefined }> {
  makeKeystoreFolder(files);
  const draft = draftName(path.join(files.folder, 'restore'));
  try {
    const { header, names } = await open(file, passphrase, draft);
    const identity = parseIdentity(header.identity);
    if (identity.seedHex) keyOf(identity, identity.seedHex);
    const kept = checkpoint?.(ownKeys(identity).keys);
    const options = { rootsAt: kept && [kept.size], onEntry };
    const unpacked = checkLedger(path.join(draft, LEDGER), header, options);
    return await withLock(files.folder, () => {
      checkVacant(files);
      // A ledger may be here without its identity, for example after an interrupted restore. It is kept if it extends
      // the backup's ledger, and so is its policy, which may also be newer.
      const ledgerStays = orphanedLine(files) !== undefined;
      const audit = ledgerStays ? checkLedger(files.ledger, header, options) : unpacked;
      if (!ledgerStays || !fs.existsSync(files.policy)) writeUnderLock(files.policy, header.policy);
      if (!ledgerStays) moveDurably(path.join(draft, LEDGER), files.ledger);
      moveInto(draft, path.dirname(files.folder), names);
      if (readWitnesses(files.folder).length > 0) {
        raiseAlarm(files.folder, { source: RESTORE, code: 'unchecked', why: UNCHECKED, origin: audit.origin });
      }
      const mismatch = kept && compareWithCheckpoint(files.folder, kept, audit);
      // The identity is written last, so that nothing can sign before the other files are in place.
      writeUnderLock(files.identity, header.identity);
      return { entries: audit.chain.tree.size, mismatch };
    });
  } finally {
    fs.rmSync(draft, { force: true, recursive: true });
  }
}
