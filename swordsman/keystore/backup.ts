// Moves a keystore as one encrypted file. Inside, a line of JSON with the identity and policy is followed by a gzipped
// archive of the ledger and the other files. In version 1 it is followed by the ledger's bytes alone.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { hex } from '@scure/base';
import * as z from 'zod';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { moveDurably, moveToNewName } from '../../shared/host/disk.ts';
import { RESTORE, raiseAlarm, readWitnesses } from '../../shared/host/witness-files.ts';
import { tryJson } from '../../shared/json.ts';
import { type Gate, originIn } from '../gate/gate.ts';
import type { View } from '../gate/kind.ts';
import { type AuditOptions, auditLedger } from '../ledger/audit.ts';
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
  /** From version 2. */
  origin: z.string().optional(),
});

type Header = z.output<typeof headerSchema>;

/** Names are from the home. The envoy's folder stays behind, since its API key is not the Swordsman's to copy. */
const FOLDERS = ['swordsman', 'proxy'];
const LEDGER = 'swordsman/ledger.jsonl';
/** What stands in the header, is rebuilt, or belongs to running processes. Any other file is carried. */
const LEFT_OUT = /^swordsman\/(identity\.json|policy\.json|derived|locks?|run|requests|probe-\w+)(\/|$)|\.draft(\/|$)/;

const isCarried = (name: string): boolean => FOLDERS.includes(name.split('/')[0] as string) && !LEFT_OUT.test(name);
const draftName = (file: string): string => `${file}.${randomBytes(4).toString('hex')}.draft`;

/** Unlike `Readable.toWeb`, this reads no further ahead than it is asked. */
function webStream(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  return (ReadableStream as unknown as typeof import('node:stream/web').ReadableStream).from(chunks) as ReadableStream;
}

/** An error in `chunks` comes out of the result. */
const through = (chunks: AsyncIterable<Uint8Array>, filter: Duplex): Duplex => {
  pipeline(chunks, filter).catch(() => {});
  return filter;
};

/** A backup that would not restore is worse than none, so both ends check the whole ledger. */
function checkLedger(file: string, { identity, entries, root }: Header, onEntry: AuditOptions['onEntry']): number {
  const { chain, damage, rootThen } = auditLedger(file, ownKeys(parseIdentity(identity)).keys, {
    rootAt: entries,
    onEntry,
  });
  if (damage) throw damage;
  if (rootThen && hex.encode(rootThen) === root) return chain.tree.size;
  throw new CodedError(
    'bad_backup',
    `${file} is not the ledger that the backup describes. Move it away, or export again.`,
  );
}

function snapshotOf(view: View): { header: Header; ledgerBytes: number } {
  const { files, history } = view;
  const [identity = '', policy = ''] = [readText(files.identity), readText(files.policy)];
  const ledger = { entries: history.size(), root: hex.encode(history.root()), origin: originIn(view) };
  return { header: { format: FORMAT, identity, policy, ...ledger }, ledgerBytes: fs.statSync(files.ledger).size };
}

/** Returns the number of entries that it holds. */
export async function exportKeystore(
  gate: Gate,
  file: string,
  passphrase: string,
  onEntry: AuditOptions['onEntry'],
): Promise<number> {
  const { files } = gate.keystore;
  const { header, ledgerBytes } = await gate.read(snapshotOf).catch((error) => {
    // A disk that has gone read-only, or is full, is just when a backup is wanted. Nothing can be signing there.
    if (['EROFS', 'EACCES', 'EPERM', 'ENOSPC'].includes(errnoOf(error) ?? '')) return gate.peek(snapshotOf);
    throw error;
  });
  checkLedger(files.ledger, header, onEntry);
  // Signers may go on appending. A call's details are written before its entry, so these entries have theirs.
  const home = path.dirname(files.folder);
  const names = FOLDERS.flatMap((folder) => filesBelow(home, folder, (name) => !isCarried(name)));
  async function* content(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`${JSON.stringify(header)}\n`);
    yield* through(pack(home, names, new Map([[LEDGER, ledgerBytes]])), createGzip());
  }
  const draft = draftName(file);
  try {
    const encrypted = await encrypter(passphrase).encrypt(webStream(content()));
    await pipeline(encrypted, fs.createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true }));
    moveToNewName(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  return header.entries;
}

/** Writes a backup's files below `draft`. The header holds the seed, so it stays in memory: a kill must leave no copy. */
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

/** Restores into a keystore that has no identity, and returns the number of entries. */
export async function restoreKeystore(
  files: KeystoreFiles,
  file: string,
  passphrase: string,
  onEntry: AuditOptions['onEntry'],
): Promise<number> {
  makeKeystoreFolder(files);
  const draft = draftName(path.join(files.folder, 'restore'));
  try {
    const { header, names } = await open(file, passphrase, draft);
    const identity = parseIdentity(header.identity);
    if (identity.seedHex) keyOf(identity, identity.seedHex);
    checkLedger(path.join(draft, LEDGER), header, onEntry);
    return await withLock(files.folder, () => {
      checkVacant(files);
      // A ledger may have outlived its identity, or a restore that was cut short. It stays if it extends the backup's.
      const ledgerStays = orphanedLine(files) !== undefined;
      const entries = ledgerStays ? checkLedger(files.ledger, header, onEntry) : header.entries;
      writeUnderLock(files.policy, header.policy);
      if (!ledgerStays) moveDurably(path.join(draft, LEDGER), files.ledger);
      moveInto(draft, path.dirname(files.folder), names);
      if (header.origin && readWitnesses(files.folder).length > 0) {
        raiseAlarm(files.folder, { source: RESTORE, code: 'unchecked', why: UNCHECKED, origin: header.origin });
      }
      // Last, so that nothing can sign before all the rest is in place.
      writeUnderLock(files.identity, header.identity);
      return entries;
    });
  } finally {
    fs.rmSync(draft, { force: true, recursive: true });
  }
}
