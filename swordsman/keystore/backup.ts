// Moves identity, policy and history as one encrypted file. Inside, a line of JSON is followed by the ledger's bytes.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { hex } from '@scure/base';
import * as z from 'zod';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { moveDurably } from '../../shared/host/disk.ts';
import { tryJson } from '../../shared/json.ts';
import { MAX_BYTES } from '../../shared/limits.ts';
import type { Gate } from '../gate/gate.ts';
import { type AuditOptions, auditLedger } from '../ledger/audit.ts';
import { keyOf, parseIdentity } from './identity.ts';
import { checkVacant, makeKeystoreFolder, orphanedLine } from './init.ts';
import { type KeystoreFiles, readText, writeUnderLock } from './keystore.ts';
import { withLock } from './lock.ts';
import { decrypter, encrypter, wrongPassphrase } from './passphrase.ts';

const FORMAT = 'sovereign-suite.backup/1';

const headerSchema = z.object({
  format: z.literal(FORMAT),
  identity: z.string(),
  policy: z.string(),
  entries: z.int(),
  root: z.string(),
});

type Header = z.output<typeof headerSchema>;

const draftName = (file: string): string => `${file}.${randomBytes(4).toString('hex')}.draft`;
const webStream = (source: Readable): ReadableStream<Uint8Array> =>
  Readable.toWeb(source) as ReadableStream<Uint8Array>;

export function checkNewFile(file: string): void {
  if (fs.existsSync(file))
    throw new CodedError('out_exists', `${file} exists, and is never replaced. Choose another name.`);
}

/** A backup that would not restore is worse than none, so both ends check the whole ledger. */
function checkLedger(file: string, { identity, entries, root }: Header, onEntry: AuditOptions['onEntry']): number {
  const { chain, damage, rootThen } = auditLedger(file, parseIdentity(identity).publicKeyHex, {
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

/** Returns the number of entries that it holds. */
export async function exportKeystore(
  gate: Gate,
  file: string,
  passphrase: string,
  onEntry: AuditOptions['onEntry'],
): Promise<number> {
  const { files } = gate.keystore;
  const { header, bytes } = await gate.read(({ history }) => {
    const [identity = '', policy = ''] = [readText(files.identity), readText(files.policy)];
    const header: Header = {
      format: FORMAT,
      identity,
      policy,
      entries: history.size(),
      root: hex.encode(history.root()),
    };
    return { header, bytes: fs.statSync(files.ledger).size };
  });
  checkLedger(files.ledger, header, onEntry);
  async function* content(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`${JSON.stringify(header)}\n`);
    // Signers may go on appending. These bytes never change.
    if (bytes > 0) yield* fs.createReadStream(files.ledger, { end: bytes - 1 });
  }
  const draft = draftName(file);
  try {
    const encrypted = await encrypter(passphrase).encrypt(webStream(Readable.from(content(), { objectMode: false })));
    await pipeline(encrypted, fs.createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true }));
    checkNewFile(file);
    moveDurably(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  return header.entries;
}

const NEWLINE = 0x0a;
const notABackup = (): CodedError =>
  new CodedError('bad_backup', 'The file is not a Swordsman backup, or is from a newer release.');

/** Writes a backup's ledger to `draft`. The header holds the seed, so it stays in memory: a kill must leave no copy. */
async function unpack(file: string, passphrase: string, draft: string): Promise<Header> {
  let header = Buffer.alloc(0);
  async function* afterHeader(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      const taken = header.at(-1) === NEWLINE ? 0 : chunk.indexOf(NEWLINE) + 1 || chunk.length;
      if (taken > 0) header = Buffer.concat([header, chunk.subarray(0, taken)]);
      if (header.length > MAX_BYTES) throw notABackup();
      yield chunk.subarray(taken);
    }
  }
  try {
    const plain = await decrypter(passphrase).decrypt(webStream(fs.createReadStream(file)));
    await pipeline(plain, afterHeader, fs.createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true }));
  } catch (error) {
    throw errnoOf(error) || error instanceof CodedError ? error : wrongPassphrase(file);
  }
  const { data } = headerSchema.safeParse(tryJson(header.toString()));
  if (!data) throw notABackup();
  return data;
}

/** Restores into a keystore that has no identity, and returns the number of entries. */
export async function restoreKeystore(
  files: KeystoreFiles,
  file: string,
  passphrase: string,
  onEntry: AuditOptions['onEntry'],
): Promise<number> {
  makeKeystoreFolder(files);
  const draft = draftName(files.ledger);
  try {
    const header = await unpack(file, passphrase, draft);
    const identity = parseIdentity(header.identity);
    if (identity.seedHex) keyOf(identity, identity.seedHex);
    checkLedger(draft, header, onEntry);
    return await withLock(files.folder, () => {
      checkVacant(files);
      // A ledger may have outlived its identity, or a restore that was cut short. It stays if it extends the backup's.
      const ledgerStays = orphanedLine(files) !== undefined;
      const entries = ledgerStays ? checkLedger(files.ledger, header, onEntry) : header.entries;
      writeUnderLock(files.policy, header.policy);
      if (!ledgerStays) moveDurably(draft, files.ledger);
      writeUnderLock(files.identity, header.identity);
      return entries;
    });
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
